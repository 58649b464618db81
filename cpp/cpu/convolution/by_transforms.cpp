// Winograd's method for wide layers: a matrix product at each point, between transformed tiles in
// which the phases of the fine array are further channels.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "cpu/convolution/methods.hpp"
#include "cpu/convolution/winograd_tiles.hpp"

namespace pyinterp::cpu::convolution {
namespace {

// A sample that is in no term is not read: it would still add its rounding error to its neighbours.
Range used_range(const Axis& axis, Loop channel, bool is_read) {
  const Range coarse{0, axis.coarse}, fine{0, axis.fine}, taps{0, axis.kernel};
  if (!is_read) return channel == kFineChannel ? fine : coarse;
  const Range used =
      channel == kFineChannel ? axis.fine_window(coarse, taps) : axis.coarse_window(fine, taps);
  return used.size() > 0 ? used : Range{0, 0};
}

class Worker : public TileWorker {
 public:
  Worker(const Convolver& method, const WinogradTiles& tiles, const Arrays& arrays,
         std::byte* weights, std::atomic<bool>& is_exact, Scratch& scratch)
      : TileWorker(method, arrays, scratch),
        tiles_(tiles),
        weights_(weights),
        is_exact_(is_exact) {}

  void start(const Box& box, std::byte* sums) override {
    const Matrices result =
        is_weight_ ? tiles_.weights_of(box, sums) : tiles_.rows_of(box, target_, sums);
    if (is_weight_) std::memset(sums, 0, tiles_.points() * result.point_stride);
    for (std::int64_t point = 0; is_fine_ && point < tiles_.points(); ++point) {
      if (phases_at(point) != std::pair(shape_.axes[kY].stride, shape_.axes[kX].stride))
        std::memset(sums + point * result.point_stride, 0, result.point_stride);
    }
    if (!arrays_.bias) return;
    const std::ptrdiff_t channels = box[kFineChannel].size();
    transfer_.copies().copy_rows(
        {.source = arrays_.bias_in(box),
         .target = sums + tiles_.point_one() * result.point_stride,
         .outer = {{tiles_.blocks_in(box), 0, result.stride}},
         .outer_count = 1,
         .across = {tiles_.columns(box, kFineChannel) / channels, 0, channels * item_},
         .along = {channels, item_, item_}});
  }

  void add(const Box& box, const Box& next, bool, std::byte* sums) override {
    if (!is_exact_) return;
    // Tiles that differ only in their target's channels follow one another.
    Box key = box;
    key[target_] = {};
    if (std::exchange(source_box_, key) != key)
      source_rows_ = read(box, source_, Scratch::first_factor);
    const Matrices source = source_rows_;
    const Matrices target = is_weight_ ? read(box, target_, Scratch::second_factor)
                                       : tiles_.rows_of(box, target_, sums);
    const Matrices weights = tiles_.weights_of(box, is_weight_ ? sums : hold_weights(box));
    if (!is_exact_) return;
    terms_.resize(tiles_.blocks_in(box));
    for (std::int32_t b = 0; b < std::ssize(terms_); ++b) {
      terms_[b] = {static_cast<std::int32_t>(b * source.stride),
                   static_cast<std::int32_t>(b * target.stride)};
    }
    // The matrices would push the next tile of data out of L2, if that were fetched early too.
    lines_.clear();
    if (!is_weight_ && !weights_) lines_.add(arrays_.weight_in(next), arrays_.weight);
    if (weights_) {
      // Each point's weights arrive during the product before theirs.
      lines_.add(weights.data + weights.point_stride, (tiles_.points() - 1) * weights.point_stride);
      lines_.add(tiles_.weight_tile(next, weights_), weights.point_stride);
    }
    UpcomingLines upcoming =
        lines_.spread_over(1.0 * tiles_.points() * terms_.size() * tiles_.columns(box, source_) *
                           tiles_.columns(box, target_) / schedule_.lanes);
    const TapTerms all{0, terms_.data(), std::ssize(terms_)};
    const std::int64_t channels = box[kFineChannel].size(), x_stride = shape_.axes[kX].stride;
    for (std::int64_t point = 0; point < tiles_.points(); ++point) {
      const bool has_start =
          box[source_].begin > 0 || (arrays_.bias && point == tiles_.point_one());
      ChannelJob job{.source = source.data + point * source.point_stride,
                     .target = target.data + point * target.point_stride,
                     .weights = weights.data + point * weights.point_stride,
                     .taps = &all,
                     .tap_count = 1,
                     .depth = box[source_].size(),
                     .width = box[target_].size(),
                     .panel_stride = weights.stride,
                     .weight_pitch = schedule_.panel * item_,
                     .target_pitch = target.stride,
                     .start = is_weight_ || has_start ? nullptr : zeros_.data(),
                     .upcoming = &upcoming};
      const auto [y_phases, x_phases] = phases_at(point);
      const std::int64_t runs = x_phases < x_stride ? y_phases : 1;
      (source_ == kFineChannel ? job.depth : job.width) *= y_phases / runs * x_phases;
      for (std::int64_t run = 0; run < runs; ++run) {
        (is_weight_ ? products_.correlate_channels : products_.multiply_channels)(job);
        skip_fine_columns(job, x_stride * channels);
      }
    }
  }

  void finish(const Box& box, std::byte* sums) override {
    if (!is_exact_) return;
    if (!is_weight_) {
      const Staged staged = stage(box, target_, false);
      if (!tiles_.transform_data(box, target_, staged.whole, tiles_.rows_of(box, target_, sums),
                                 true))
        is_exact_ = false;
      if (!staged.is_in_place) transfer_.write(staged.inside, staged.array);
      return;
    }
    const PackedWeights packing = tiles_.packing();
    const TileView tile = packing.view(scratch_.bytes(Scratch::untransformed, packing.bytes()));
    if (!tiles_.transform_weights(box, tile, tiles_.weights_of(box, sums), true)) is_exact_ = false;
    transfer_.write(tile, arrays_.weight_in(box));
  }

 private:
  // A tile with channels innermost, and the part of it that lies inside the array.
  struct Staged {
    TileView whole, inside;
    Block array;
    bool is_in_place;
  };

  // The first so many phases of each axis are those that are not idle.
  std::pair<std::int64_t, std::int64_t> phases_at(std::int64_t point) const {
    const auto along = [&](int a, const WinogradAxis& cut, std::int64_t index) {
      return index == tiles_.idle_point() ? cut.long_phases : shape_.axes[a].stride;
    };
    return {along(kY, tiles_.axis(kY), point / tiles_.axis(kX).points),
            along(kX, tiles_.axis(kX), point % tiles_.axis(kX).points)};
  }

  void skip_fine_columns(ChannelJob& job, std::int64_t count) const {
    if (source_ == kFineChannel) {
      job.source += count * item_;
      job.weights += count * job.weight_pitch;
      job.start = nullptr;
    } else {
      job.target += count * item_;
      job.weights += count / schedule_.panel * job.panel_stride;
    }
  }

  std::byte* hold_weights(const Box& box) {
    if (weights_) return tiles_.weight_tile(box, weights_);
    const std::size_t bytes = tiles_.points() * tiles_.weights_of(box, nullptr).point_stride;
    std::byte* const own = scratch_.bytes(Scratch::second_factor, bytes);
    if (!tiles_.read_weights(arrays_, box, transfer_, own)) is_exact_ = false;
    return own;
  }

  Staged stage(const Box& box, Loop channel, bool is_read) {
    TileView tile{nullptr, {0, 0, item_}};
    Ranges inside{Range{0, 1}};
    std::ptrdiff_t stride = odd_cache_lines(box[channel].size() * item_), skipped = 0;
    bool is_clipped = false;
    for (const int a : {kX, kY}) {
      const Range covered = cover(box, channel, a);
      const Range used = used_range(shape_.axes[a], channel, is_read);
      inside[a] = {std::clamp(covered.begin, used.begin, used.end),
                   std::clamp(covered.end, used.begin, used.end)};
      is_clipped |= inside[a].size() < covered.size();
      if (inside[a].size() > 0) skipped += (inside[a].begin - covered.begin) * stride;
      tile.strides[kFirstAxis + a] = stride;
      stride *= covered.size();
    }
    const Block array = arrays_.data_in(box, channel, inside);
    if (!is_clipped && is_in_place(shape_, schedule_, channel))
      return {view_of(array), view_of(array), array, true};
    tile.strides[0] = stride;
    tile.data = scratch_.bytes(Scratch::untransformed, stride * box[kBatch].size());
    if (is_read && is_clipped) std::memset(tile.data, 0, stride * box[kBatch].size());
    return {tile, {tile.data + skipped, tile.strides}, array, false};
  }

  // The indices of an array that a box's blocks or windows cover, padding included.
  Range cover(const Box& box, Loop channel, int a) const {
    const WinogradAxis& cut = tiles_.axis(a);
    const Axis& axis = shape_.axes[a];
    const Range spans = box[kPosition + a];
    const std::int64_t begin = cut.first + spans.begin * cut.span,
                       end = cut.first + spans.end * cut.span;
    const std::int64_t halo = is_in_blocks(shape_, channel) ? 0 : (cut.taps - 1) * axis.dilation;
    if (channel == kCoarseChannel) return {begin - halo, end};
    return {begin * axis.stride - axis.padding, (end + halo) * axis.stride - axis.padding};
  }

  Matrices read(const Box& box, Loop channel, Scratch::Slot slot) {
    const Staged staged = stage(box, channel, true);
    if (!staged.is_in_place && staged.array.items() > 0)
      transfer_.read(staged.array, staged.inside);
    Matrices rows = tiles_.rows_of(box, channel, nullptr);
    rows.data = scratch_.bytes(slot, tiles_.points() * rows.point_stride);
    tiles_.transform_data(box, channel, staged.whole, rows, false);
    return rows;
  }

  const WinogradTiles& tiles_;
  const Loop source_ = source_channel(shape_), target_ = target_channel(shape_);
  std::byte* weights_;
  std::atomic<bool>& is_exact_;
  const std::vector<std::byte> zeros_ =
      std::vector<std::byte>(tiles_.rows_of(tiles_.largest_box(), target_, nullptr).stride);
  Box source_box_{};
  Matrices source_rows_{};
  std::vector<Term> terms_;
  LineList lines_;
};

class ByTransforms : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override {
    const Box largest = tiles_.largest_box();
    Matrices sums = tiles_.weights_of(largest, nullptr);
    SharedScratch weights;
    std::atomic<bool> is_exact = true;
    if (schedule_.shares_weights) {
      const TileGrid grid(schedule_, {kGroup, kCoarseChannel, kFineChannel});
      weights.bytes(grid.count() * tiles_.points() * sums.point_stride);
      for_each_weight_tile([&](const Box& box, Transfer& transfer) {
        if (is_exact &&
            !tiles_.read_weights(arrays, box, transfer, tiles_.weight_tile(box, weights.data())))
          is_exact = false;
      });
      if (!is_exact) return false;
    }
    if (shape_.result != ConvolutionResult::weight)
      sums = tiles_.rows_of(largest, target_channel(shape_), nullptr);
    for_each_tile(tiles_.points() * sums.point_stride, [&](Scratch& scratch) {
      return std::make_unique<Worker>(*this, tiles_, arrays, weights.data(), is_exact, scratch);
    });
    return is_exact;
  }

 private:
  WinogradTiles tiles_{kernels_for(kernels_, shape_.compute), shape_, schedule_};
};

}  // namespace

std::unique_ptr<Convolver> by_transforms(const Kernels& kernels, const Shape& shape,
                                         const Schedule& schedule) {
  return std::make_unique<ByTransforms>(kernels, shape, schedule);
}

}  // namespace pyinterp::cpu::convolution
