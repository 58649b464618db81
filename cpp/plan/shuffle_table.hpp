// Recasts any weight table as byte shuffles of short contiguous windows, so that no load gathers.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/aligned_bytes.hpp"
#include "plan/table_views.hpp"

namespace pyinterp::plan {

struct LineShape {
  std::int64_t channels;
  int item_bytes;
  std::int64_t sources;  // positions
  int vector_bytes;
};

class ShuffleTable {
 public:
  // Loads and stores stay inside the line, so it must hold one of each.
  static bool fits(const LineShape& line, std::int64_t targets) {
    const std::int64_t pixel_bytes = line.channels * line.item_bytes;
    return line.sources * pixel_bytes >= kPieceBytes && targets * pixel_bytes >= line.vector_bytes;
  }

  ShuffleTable() = default;
  // A table with no weights gives shuffles that only copy.
  ShuffleTable(const TableView& table, const LineShape& line);

  ShuffleView view() const;

 private:
  template <class Item>
  void build(const TableView& table, const LineShape& line);
  void even_out_steps(int vector_bytes);

  std::vector<std::int32_t> begin_{0};
  std::int32_t even_steps_ = 0;
  std::vector<std::int32_t> windows_;
  AlignedBytes picks_;
  AlignedBytes weights_;
};

}  // namespace pyinterp::plan
