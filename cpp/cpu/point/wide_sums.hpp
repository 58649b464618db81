// Keeps a float32 splat accurate where points pile up, by moving the sums there into float64.
//
// A cell is a few neighbouring samples along the innermost axis. Points are tallied by the cell in
// which their window starts. When a cell is full, all that its windows cover is spilled: added to
// float64 sums, which exist only for such places, and set to zero. When an item is spilled depends
// on the points alone, and not on how the source is shared among threads.
#pragma once

#include <bit>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/point/kernels.hpp"

namespace pyinterp::cpu {

class WideSums {
 public:
  // Tallying every point would slow every splat, so one is drawn at random from each few.
  static constexpr int kPointsPerDraw = 16;
  // The points between two chances to spill. This many equal addends err by 5e-6 at most.
  static constexpr int kStretch = 256;
  // A power of two that no window is wider than.
  static constexpr int kMaxCellWidth =
      plan::kMaxAxisTaps <= 16 ? 16 : std::bit_ceil(unsigned{plan::kMaxAxisTaps});

  // How to find a window's cell: on each axis, `bytes` further on is `pitch` cells further on.
  struct Cells {
    struct Step {
      double bytes, inverse, pitch;
    } steps[kMaxSampledAxes];
    int last;
  } cells;

  static bool are_needed(const plan::PointSchedule& schedule);
  explicit WideSums(const plan::PointSchedule& schedule);

  // Takes the planes, channels and slab of `job`, until finish() adds the sums back to its source.
  void start(const TileJob& job);
  void finish(const TileJob& job);

  // Tallies those of the cells drawn from a stretch that have a bit in `counted`. Returns whether
  // any is then full.
  bool tally(int stretch, const double* drawn, unsigned counted);
  // For the cells that this stretch of the last tile filled. `source` is that of the first of
  // `count` channels, which is number `first` among those of all the job's planes.
  void spill(int stretch, std::byte* source, std::int64_t first, std::int64_t count);

 private:
  struct Axis {
    std::int64_t size, stride;
    std::int64_t pitch;  // in cells; 1 for the innermost axis
    bool wraps;
  };
  // Neighbouring samples in one cell.
  struct Run {
    int stretch;
    std::int64_t offset, length;
    double* sums;
  };

  void list_runs(int stretch, std::int64_t cell);
  template <class Update>
  void for_each_item(const Run& run, std::byte* source, std::int64_t first, std::int64_t count,
                     Update update) const;

  const plan::PointSchedule& s_;
  const CarriedDim& channels_;
  Axis axes_[kMaxSampledAxes];  // those longer than 1, from the outermost
  int last_ = -1;
  int log2_width_;
  bool interleaves_;  // channels, both in the source and in a cell's sums
  std::int64_t cell_count_;

  Range owned_;  // on axes_[0]
  std::int64_t job_channels_;
  std::int64_t first_cell_;  // of the tallies, which go round at the end
  std::vector<std::uint8_t> tallies_;
  std::vector<Run> runs_;
  std::unordered_map<std::int64_t, std::vector<double>> sums_;  // by cell
};

}  // namespace pyinterp::cpu
