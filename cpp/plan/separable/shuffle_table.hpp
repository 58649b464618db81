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

  int windows() const { return vector_bytes / window_bytes; }
  // Loads and stores stay inside the line, so it must hold one of each.
  std::int64_t fewest_sources() const { return (window_bytes - 1) / (channels * source_bytes) + 1; }
  std::int64_t fewest_targets() const { return (vector_bytes - 1) / (channels * target_bytes) + 1; }
};

class ShuffleTable {
 public:
  ShuffleTable() = default;
  // A table with no weights gives shuffles that only copy.
  ShuffleTable(const TableView& table, std::int64_t sources, const ShuffleForm& form);

  double steps_per_vector() const { return begin_.back() / static_cast<double>(begin_.size() - 1); }
  ShuffleView view() const;

 private:
  struct alignas(kCacheLine) CacheLine {
    std::uint8_t bytes[kCacheLine];
  };

  template <class Slot>
  void build(const TableView& table, std::int64_t sources);
  std::uint8_t* append_idle_step();
  void even_out_steps();

  ShuffleForm form_{};
  bool copies_ = false;
  std::size_t pick_bytes_ = 0;  // a vector of indices, and one of weights unless it copies
  std::vector<std::int32_t> begin_{0};
  std::int32_t even_steps_ = 0;
  std::vector<std::int32_t> windows_;
  std::vector<CacheLine> picks_;
};

}  // namespace pyinterp::plan
