// Recasts any weight table as byte shuffles of short contiguous windows, so that no load gathers.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/aligned_bytes.hpp"
#include "plan/separable/table_views.hpp"

namespace pyinterp::plan {

// What a shuffle kernel reads and writes.
struct ShuffleForm {
  std::int64_t channels;
  int source_bytes, target_bytes;  // of an item. A narrower source is extended with zeros.
  int vector_bytes;
  int window_bytes;  // a piece, from which any bytes are picked, or a vector of 32-bit words
  bool pairs;        // each lane takes two taps at once, with the table's 16-bit weights
  int picks;         // shuffles of each window: 1 or 2

  bool operator==(const ShuffleForm&) const = default;
  int windows() const { return vector_bytes / window_bytes; }
  int taps_per_step() const { return pairs ? 2 * picks : picks; }  // of a lane, at most
  // Loads and stores stay inside the line, so it must hold one of each.
  std::int64_t fewest_sources() const { return (window_bytes - 1) / (channels * source_bytes) + 1; }
  std::int64_t fewest_targets() const { return (vector_bytes - 1) / (channels * target_bytes) + 1; }
};

// The mean number of steps that a vector takes. Only the table's sources are read.
double count_shuffle_steps(const TableView& table, const ShuffleForm& form);

class ShuffleTable {
 public:
  ShuffleTable() = default;
  // A table with no weights gives shuffles that only copy.
  ShuffleTable(const TableView& table, std::int64_t sources, const ShuffleForm& form);

  ShuffleView view() const;
  std::size_t bytes() const { return bytes_in(begin_, windows_) + picks_.size(); }

 private:
  template <class Slot>
  void write_steps(const TableView& table, std::int64_t sources);

  ShuffleForm form_{};
  bool copies_ = false;
  std::vector<std::int32_t> begin_;
  std::int32_t even_steps_ = 0;
  std::vector<std::int32_t> windows_;
  AlignedBytes picks_;
};

}  // namespace pyinterp::plan
