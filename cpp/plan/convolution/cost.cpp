#include "plan/convolution/cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/convolution/phases.hpp"
#include "plan/convolution/winograd.hpp"

namespace pyinterp::plan::convolution {
namespace {

// In cycles, as fitted on Zen 3.
constexpr double kMultiplyAdd = 0.5;
constexpr double kLoadedProduct = 1.2;  // a multiply-add that shares no load with another
constexpr double kBlockOfSums = 30;     // entering and leaving a micro-kernel
constexpr double kTransfer = 250;       // setting up a copy
// Starting on a new run of an array's memory, if the array fits in L2 and if not.
constexpr double kCachedRun = 16, kRun = 40;
constexpr double kArrayByte = 0.1, kCachedByte = 0.03, kTransformedByte = 0.1;
constexpr double kInPlace = 0.4;  // what is left of a copy's cost if the products touch the array

// What one sweep of a micro-kernel reads again and again should stay in L1.
constexpr double kL1Bytes = 24 << 10;
constexpr double kL2Bytes = 384 << 10;
constexpr double kL1Miss = 1.08;
// Past 32 MB, each call would have to fault in the pages of the transformed weights anew.
constexpr double kMostSharedBytes = 24 << 20;

using ArraySizes = std::array<double, kArrayRank>;

double product(const ArraySizes& sizes) {
  double items = 1;
  for (const double size : sizes) items *= size;
  return items;
}

// The cost of a byte of some memory that is used again and again.
double cycles_per_byte(double footprint) {
  return kCachedByte + (kArrayByte - kCachedByte) * std::max(1 - kL2Bytes / footprint, 0.0);
}

double transfer_cycles(const Operand& array, const ArraySizes& sizes) {
  const int item = item_size(array.dtype);
  double run = 1;
  for (bool grew = true; std::exchange(grew, false);) {
    for (int d = 0; d < kArrayRank; ++d) {
      if (sizes[d] > 1 && std::abs(array.strides[d]) == run * item) run *= sizes[d], grew = true;
    }
  }
  double bytes = item;
  for (const std::int64_t size : array.sizes) bytes *= size;
  return kTransfer +
         product(sizes) * (item * kArrayByte + (bytes > kL2Bytes ? kRun : kCachedRun) / run);
}

class Model {
 public:
  Model(const Shape& shape, const Schedule& schedule) : shape_(shape), schedule_(schedule) {
    for (int l = 0; l < kLoops; ++l) {
      counts_[l] = std::ceil(static_cast<double>(schedule.extents[l]) / schedule.tile[l]);
      tile_[l] = schedule.extents[l] / counts_[l];
      (is_result_loop(shape, l) ? tasks_ : steps_) *= counts_[l];
    }
    coarse_ = {tile_[kBatch], tile_[kGroup], tile_[kCoarseChannel]};
    fine_ = {tile_[kBatch], tile_[kGroup], tile_[kFineChannel]};
    weight_ = {tile_[kGroup], tile_[kCoarseChannel], tile_[kFineChannel],
               tile_[kTap],   tile_[kTap + 1],       tile_[kTap + 2]};
    for (int a = 0; a < kAxes; ++a) {
      const Axis& axis = shape.axes[a];
      const double reach = (tile_[kTap + a] - 1) * axis.dilation;
      const bool is_in_blocks = schedule.method == Method::by_transforms;
      const double positions =
          tile_[kPosition + a] * (is_in_blocks ? WinogradAxis(axis, shape.result).span : 1);
      double coarse = positions, fine = (coarse - 1) * axis.stride + reach + 1;
      if (is_fine_) {
        fine =
            positions * (is_in_blocks || schedule.method == Method::by_positions ? axis.stride : 1);
        coarse = std::max((fine + reach) / axis.stride, 1.0);
      }
      coarse_[kFirstAxis + a] = std::min<double>(coarse, axis.coarse);
      fine_[kFirstAxis + a] = std::min<double>(fine, axis.fine);
    }
  }

  Cost by_channels() const {
    double terms = tile_[kBatch], taps = 1;  // in one step
    for (int a = 0; a < kAxes; ++a) {
      const Axis& axis = shape_.axes[a];
      const double pairs = axis.terms_per_tap / counts_[kPosition + a] * tile_[kTap + a];
      terms *= pairs;
      taps *= std::min(tile_[kTap + a], pairs);
    }
    const double width = tile_[target_channel(shape_)];
    const double vectors = std::ceil(width / schedule_.lanes);
    const double weight_bytes = product(weight_) / width * vectors * schedule_.lanes * item_;
    double step = 2 * terms + taps * kBlockOfSums + weight_bytes * 2 * kCachedByte +
                  taps * matrix_product(terms / taps, tile_[source_channel(shape_)], width);

    const bool is_unpacked = has_weights_in_place(shape_, schedule_);
    const double packing = transfer_cycles(shape_.weight, weight_) * (is_unpacked ? kInPlace : 1);
    const double reuses = weight_reuses();
    const bool shares_weights = !is_weight_ && reuses > 2 && !is_unpacked;
    const double fetching =
        weight_bytes * (cycles_per_byte(shape_.weights() * item_) - kCachedByte);
    if (!is_weight_) step += shares_weights ? 2 * packing / reuses + fetching : packing;

    const auto staged = [&](const ArraySizes& sizes) {
      return product(sizes) / sizes[2] * (sizes[2] * item_ + 64);
    };
    const double bytes = staged(coarse_) + staged(fine_) + 8 * terms + 24 * taps +
                         (shares_weights || is_unpacked ? 0 : weight_bytes);
    return total(step, bytes, shares_weights);
  }

  Cost by_positions() const {
    double window[kAxes], phases = 1, classes = 1;
    for (int a = 0; a < kAxes; ++a) {
      const Axis& axis = shape_.axes[a];
      window[a] = tile_[kPosition + a] + halo_of(axis);
      phases *= axis.stride;
      const bool is_even = axis.kernel % axis.stride == 0 && axis.padding % axis.stride == 0;
      const bool is_woven = schedule_.writes_rows && a == kAxes - 1;
      classes *= axis.dilation > 1 || is_woven ? axis.stride : is_even || axis.stride == 1 ? 1 : 2;
    }
    const double lanes = schedule_.lanes, taps = shape_.taps();
    const bool is_direct = schedule_.writes_rows;
    const double vectors =
        is_direct
            ? tile_[kPosition + 1] * std::ceil(schedule_.extents[kPosition + 2] / lanes) /
                  counts_[kPosition + 2]
            : std::ceil(((tile_[kPosition + 1] - 1) * window[2] + tile_[kPosition + 2]) / lanes);
    if (is_direct) window[2] = std::ceil(window[2] / lanes) * lanes;
    const double volumes = tile_[kBatch] * tile_[kGroup], slices = volumes * tile_[kPosition];
    const double plain = is_in_place(shape_, schedule_, target_channel(shape_))
                             ? 0
                             : (slices * vectors + 2 * tile_[kGroup]) * lanes * item_;
    const double haloed =
        (volumes * window[0] * (window[1] * window[2] + lanes) + 2 * lanes * tile_[kGroup]) * item_;
    const double coarse_bytes = tile_[kCoarseChannel] * (is_fine_ ? haloed : plain);
    const double fine_bytes = tile_[kFineChannel] * phases * (is_fine_ ? plain : haloed);

    const double rows = is_fine_ ? tile_[kFineChannel] * phases / classes : tile_[kCoarseChannel];
    const double blocks = std::ceil(rows / kBlockRows);
    const double at_once =
        is_weight_
            ? 1
            : std::min(std::floor(kBlockRows * schedule_.panel / lanes / std::ceil(rows / blocks)),
                       1.0 * kMostSpots);
    const double runs = std::ceil(slices / tile_[kGroup] * vectors / at_once) * tile_[kGroup];
    const double multiplies = runs * at_once * tile_[kCoarseChannel] * tile_[kFineChannel] * taps;
    // With few rows, the unaligned loads are the limit.
    const double per_multiply =
        std::max((is_direct ? 1.04 : 1.1) * kMultiplyAdd, 0.35 + 0.55 / rows);
    const double source_bytes = (is_fine_ ? coarse_bytes : fine_bytes) / tile_[kGroup];
    double step =
        multiplies * per_multiply * (source_bytes <= (is_direct ? 4 : 1) * kL1Bytes ? 1 : kL1Miss);
    // The source tile is cleared whenever it meets the padding differently.
    for (int a = 0; a < kAxes; ++a) {
      const double tiles = counts_[kPosition + a];
      if (tiles == 1 || halo_of(shape_.axes[a]) == 0) continue;
      step += source_bytes * tile_[kGroup] * 2 * kCachedByte * std::min(3 / tiles, 1.0) /
              (is_weight_ ? 1 : steps_);
    }
    if (is_weight_) {
      step += product(weight_) * (6 + slices / tile_[kGroup]);
    } else {
      const double row_sets = is_fine_ ? classes : 1;
      step += row_sets * (tile_[kGroup] * blocks * kBlockOfSums + 2 * rows * runs * at_once) +
              product(weight_) * item_ * kCachedByte;
    }
    Cost cost = total(step + (coarse_bytes + fine_bytes) * kCachedByte / 2,
                      coarse_bytes + fine_bytes + (is_weight_ ? product(weight_) * item_ : 0) +
                          4 * taps * tile_[source_channel(shape_)],
                      true);
    if (!is_weight_) cost.cycles += 1.5 * shape_.weights();
    return cost;
  }

  Cost by_groups() const {
    const double vectors = tile_[kGroup] / schedule_.lanes,
                 rows = tile_[kBatch] * tile_[kPosition] * tile_[kPosition + 1];
    double terms = tile_[kBatch], listed = 0;
    for (int a = 0; a < kAxes; ++a) {
      terms *= tile_[kPosition + a] * tile_[kTap + a] / (is_fine_ ? shape_.axes[a].stride : 1);
      listed += tile_[kPosition + a] * tile_[kTap + a];
    }
    const double step = terms * (vectors * kLoadedProduct + 4) + rows * 2 * kBlockOfSums +
                        (is_weight_ ? product(weight_) : 0);
    const double weight_bytes = product(weight_) * item_;
    // Nothing is copied, but the rows that neighbouring positions share must stay in cache.
    const ArraySizes& source = is_fine_ ? coarse_ : fine_;
    Cost cost = total(step, 2 * weight_bytes + 16 * listed + product(source) * item_ / 4, true);
    cost.cycles = tasks_ * steps_ * step + (cost.cycles - tasks_ * steps_ * step) / 2;
    return cost;
  }

  Cost by_transforms() const {
    const WinogradAxis y(shape_.axes[1], shape_.result), x(shape_.axes[2], shape_.result);
    const double points = y.points * x.points;
    double blocks = tile_[kBatch], busy = 1;  // the share of the products that are not idle
    for (const int a : {1, 2}) {
      const Axis& axis = shape_.axes[a];
      blocks *= tile_[kPosition + a] * axis.dilation;
      busy *= 0.75 + 0.25 * (a == 1 ? y : x).long_phases / axis.stride;
    }
    const double coarse = tile_[kCoarseChannel],
                 fine = tile_[kFineChannel] * shape_.axes[1].stride * shape_.axes[2].stride;
    const bool is_coarse = !is_fine_ && !is_weight_;
    const double depth = is_coarse ? fine : coarse, width = is_coarse ? coarse : fine;
    const double source = points * blocks * depth * item_, target = points * blocks * width * item_;
    const double weights = points * depth * width * item_;
    const double all_weights =
        weights * counts_[kGroup] * counts_[kCoarseChannel] * counts_[kFineChannel];
    const double reuses = weight_reuses();
    const bool shares_weights = !is_weight_ && reuses > 2 && all_weights <= kMostSharedBytes;
    const double own_weights = shares_weights ? 0 : weights;
    const double packing = transfer_cycles(shape_.weight, weight_) + weights * kTransformedByte;
    double step = points * busy * matrix_product(blocks, depth, width) +
                  (source + target + weights) * cycles_per_byte(source + target + own_weights) +
                  (source + (is_weight_ ? target : 0)) * kTransformedByte;
    if (!is_weight_) step += shares_weights ? (packing + weights * kArrayByte) / reuses : packing;
    const double staged = std::max(product(coarse_), product(fine_)) * item_;
    // Scratch keeps no buffer of over half of the limit, and fresh pages are slow to touch.
    const double largest = std::max({source, target, own_weights, product(weight_) * item_});
    Cost cost = total(step, std::max(source + target + staged + own_weights, 2.5 * largest),
                      shares_weights);
    cost.weight_bytes = all_weights;
    // Neighbouring tasks share a source that they take in one step.
    const double sharing =
        steps_ == 1 && !is_weight_ ? std::min(counts_[target_channel(shape_)], 4.0) : 1;
    const double reading =
        source * kTransformedByte +
        (is_coarse ? transfer_cycles(shape_.fine, fine_) : transfer_cycles(shape_.coarse, coarse_));
    cost.cycles -= tasks_ * reading * (1 - 1 / sharing);
    cost.cycles += (is_weight_ ? 3 * all_weights : tasks_ * target) * kTransformedByte;
    return cost;
  }

 private:
  double matrix_product(double terms, double depth, double width) const {
    const double vectors = std::ceil(width / schedule_.lanes),
                 panels = std::ceil(width / schedule_.panel);
    // The gradient's blocks have channels for rows, and sum over a tap's terms.
    const double rows = is_weight_ ? depth : terms, sum = is_weight_ ? terms : depth;
    // Eight sums in flight hide the latency of a multiply-add.
    const double multiplies = sum * std::max(rows * vectors, 8 * panels * std::ceil(rows / 6));
    const bool fits_l1 = is_weight_ || sum * schedule_.panel * item_ <= kL1Bytes;
    const double copying = is_weight_ ? terms * vectors * kLoadedProduct : 0;
    return copying + multiplies * kMultiplyAdd * (fits_l1 ? 1 : kL1Miss) +
           panels * (rows / 6 + 0.5) * kBlockOfSums;
  }

  double moving(Loop channel) const {
    const bool is_direct = schedule_.method != Method::by_groups &&
                           schedule_.method != Method::by_transforms &&
                           is_in_place(shape_, schedule_, channel);
    return transfer_cycles(array_with(shape_, channel), channel == kFineChannel ? fine_ : coarse_) *
           (is_direct ? kInPlace : 1);
  }

  double weight_reuses() const {
    return counts_[kBatch] * counts_[kPosition] * counts_[kPosition + 1] * counts_[kPosition + 2];
  }

  // Adds reading the sources in each step, and writing the result of each task.
  Cost total(double step, double bytes, bool shares_weights) const {
    const double coarse = moving(kCoarseChannel), fine = moving(kFineChannel);
    step += is_weight_ ? coarse + fine : is_fine_ ? coarse : fine;
    const double result = is_weight_ ? transfer_cycles(shape_.weight, weight_)
                          : is_fine_ ? fine
                                     : coarse;
    return {tasks_ * (steps_ * step + result), bytes,         tasks_, steps_,
            shape_.weights() * item_,          shares_weights};
  }

  const Shape& shape_;
  const Schedule& schedule_;
  const bool is_fine_ = shape_.result == ConvolutionResult::fine;
  const bool is_weight_ = shape_.result == ConvolutionResult::weight;
  const double item_ = item_size(shape_.compute);
  double counts_[kLoops], tile_[kLoops];  // the tile is the mean one
  double tasks_ = 1, steps_ = 1;
  ArraySizes coarse_, fine_, weight_;  // what one step covers of each
};

}  // namespace

Cost estimate_cost(const Shape& shape, const Schedule& schedule) {
  const Model model(shape, schedule);
  if (schedule.method == Method::by_transforms) return model.by_transforms();
  if (schedule.method == Method::by_groups) return model.by_groups();
  return schedule.method == Method::by_channels ? model.by_channels() : model.by_positions();
}

}  // namespace pyinterp::plan::convolution
