#include "cpu/convolution/by_transforms.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

namespace pyinterp::cpu::convolution {
namespace {

constexpr int kY = 1, kX = 2;

// Whether the array that has `channel` is cut into blocks, rather than read in windows.
bool is_in_blocks(const Shape& shape, Loop channel) {
  return (channel == kFineChannel) == (shape.result == ConvolutionResult::fine);
}

// A sample that is in no term is not read: it would still add its rounding error to its neighbours.
Range used_range(const Axis& axis, Loop channel, bool is_read) {
  const Range coarse{0, axis.coarse}, fine{0, axis.fine}, taps{0, axis.kernel};
  if (!is_read) return channel == kFineChannel ? fine : coarse;
  const Range used =
      channel == kFineChannel ? axis.fine_window(coarse, taps) : axis.coarse_window(fine, taps);
  return used.size() > 0 ? used : Range{0, 0};
}

}  // namespace

class ByTransforms::Worker : public TileWorker {
 public:
  Worker(const ByTransforms& method, const Arrays& arrays, std::byte* weights,
         std::atomic<bool>& is_exact, Scratch& scratch)
      : method_(method),
        arrays_(arrays),
        weights_(weights),
        is_exact_(is_exact),
        scratch_(scratch),
        transfer_(method.kernels_, shape_.compute, scratch) {}

  void start(const Box& box, std::byte* sums) override {
    const Matrices result =
        is_weight_ ? method_.weights_of(box, sums) : method_.rows_of(box, target_, sums);
    if (is_weight_) std::memset(sums, 0, method_.points() * result.point_stride);
    for (std::int64_t point = 0; is_fine_ && point < method_.points(); ++point) {
      if (phases_at(point) != std::pair(shape_.axes[kY].stride, shape_.axes[kX].stride))
        std::memset(sums + point * result.point_stride, 0, result.point_stride);
    }
    if (!arrays_.bias) return;
    const std::ptrdiff_t item = method_.item_, channels = box[kFineChannel].size();
    transfer_.copies().copy_rows(
        {.source = arrays_.bias_in(box),
         .target = sums + method_.point_one() * result.point_stride,
         .outer = {{method_.blocks_in(box), 0, result.stride}},
         .outer_count = 1,
         .across = {method_.columns(box, kFineChannel) / channels, 0, channels * item},
         .along = {channels, item, item}});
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
                                       : method_.rows_of(box, target_, sums);
    const Matrices weights = method_.weights_of(box, is_weight_ ? sums : hold_weights(box));
    if (!is_exact_) return;
    terms_.resize(method_.blocks_in(box));
    for (std::int32_t b = 0; b < std::ssize(terms_); ++b) {
      terms_[b] = {static_cast<std::int32_t>(b * source.stride),
                   static_cast<std::int32_t>(b * target.stride)};
    }
    // The matrices would push the next tile of data out of L2, if that were fetched early too.
    lines_.clear();
    if (!is_weight_ && !weights_) lines_.add(arrays_.weight_in(next), arrays_.weight);
    if (weights_) {
      // Each point's weights arrive during the product before theirs.
      lines_.add(weights.data + weights.point_stride,
                 (method_.points() - 1) * weights.point_stride);
      lines_.add(method_.weight_tile(next, weights_), weights.point_stride);
    }
    UpcomingLines upcoming =
        lines_.spread_over(1.0 * method_.points() * terms_.size() * method_.columns(box, source_) *
                           method_.columns(box, target_) / method_.schedule_.lanes);
    const TapTerms all{0, terms_.data(), std::ssize(terms_)};
    const std::int64_t channels = box[kFineChannel].size(), x_stride = shape_.axes[kX].stride;
    for (std::int64_t point = 0; point < method_.points(); ++point) {
      const bool has_start =
          box[source_].begin > 0 || (arrays_.bias && point == method_.point_one());
      ChannelJob job{.source = source.data + point * source.point_stride,
                     .target = target.data + point * target.point_stride,
                     .weights = weights.data + point * weights.point_stride,
                     .taps = &all,
                     .tap_count = 1,
                     .depth = box[source_].size(),
                     .width = box[target_].size(),
                     .panel_stride = weights.stride,
                     .weight_pitch = method_.schedule_.panel * method_.item_,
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
      if (!method_.transform_data(box, target_, staged.whole, method_.rows_of(box, target_, sums),
                                  true))
        is_exact_ = false;
      if (!staged.is_in_place) transfer_.write(staged.inside, staged.array);
      return;
    }
    const PackedWeights packing = method_.packing();
    const TileView tile = packing.view(scratch_.bytes(Scratch::untransformed, packing.bytes()));
    if (!method_.transform_weights(box, tile, method_.weights_of(box, sums), true))
      is_exact_ = false;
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
      return index == method_.idle_point() ? cut.long_phases : shape_.axes[a].stride;
    };
    return {along(kY, method_.y_, point / method_.x_.points),
            along(kX, method_.x_, point % method_.x_.points)};
  }

  void skip_fine_columns(ChannelJob& job, std::int64_t count) const {
    if (source_ == kFineChannel) {
      job.source += count * method_.item_;
      job.weights += count * job.weight_pitch;
      job.start = nullptr;
    } else {
      job.target += count * method_.item_;
      job.weights += count / method_.schedule_.panel * job.panel_stride;
    }
  }

  std::byte* hold_weights(const Box& box) {
    if (weights_) return method_.weight_tile(box, weights_);
    const std::size_t bytes = method_.points() * method_.weights_of(box, nullptr).point_stride;
    std::byte* const own = scratch_.bytes(Scratch::second_factor, bytes);
    if (!method_.read_weights(arrays_, box, transfer_, own)) is_exact_ = false;
    return own;
  }

  Staged stage(const Box& box, Loop channel, bool is_read) {
    TileView tile{nullptr, {0, 0, method_.item_}};
    std::array<Range, kAxes> inside{Range{0, 1}};
    std::ptrdiff_t stride = odd_cache_lines(box[channel].size() * method_.item_), skipped = 0;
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
    const Block array =
        channel == kFineChannel ? arrays_.fine_in(box, inside) : arrays_.coarse_in(box, inside);
    if (!is_clipped && is_in_place(shape_, method_.schedule_, channel))
      return {view_of(array), view_of(array), array, true};
    tile.strides[0] = stride;
    tile.data = scratch_.bytes(Scratch::untransformed, stride * box[kBatch].size());
    if (is_read && is_clipped) std::memset(tile.data, 0, stride * box[kBatch].size());
    return {tile, {tile.data + skipped, tile.strides}, array, false};
  }

  // The indices of an array that a box's blocks or windows cover, padding included.
  Range cover(const Box& box, Loop channel, int a) const {
    const WinogradAxis& cut = a == kX ? method_.x_ : method_.y_;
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
    Matrices rows = method_.rows_of(box, channel, nullptr);
    rows.data = scratch_.bytes(slot, method_.points() * rows.point_stride);
    method_.transform_data(box, channel, staged.whole, rows, false);
    return rows;
  }

  const ByTransforms& method_;
  const Shape& shape_ = method_.shape_;
  const Loop source_ = source_channel(shape_), target_ = target_channel(shape_);
  const Arrays& arrays_;
  std::byte* weights_;
  const bool is_weight_ = shape_.result == ConvolutionResult::weight;
  const bool is_fine_ = shape_.result == ConvolutionResult::fine;
  std::atomic<bool>& is_exact_;
  Scratch& scratch_;
  Transfer transfer_;
  const ConvolutionKernels& products_ = kernels_for(method_.kernels_, shape_.compute);
  const std::vector<std::byte> zeros_ =
      std::vector<std::byte>(method_.rows_of(method_.largest_box(), target_, nullptr).stride);
  Box source_box_{};
  Matrices source_rows_{};
  std::vector<Term> terms_;
  LineList lines_;
};

std::int64_t ByTransforms::blocks_in(const Box& box) const {
  return box[kBatch].size() * box[kPosition + kY].size() * shape_.axes[kY].dilation *
         box[kPosition + kX].size() * shape_.axes[kX].dilation;
}

std::int64_t ByTransforms::columns(const Box& box, Loop channel) const {
  return box[channel].size() *
         (channel == kFineChannel ? shape_.axes[kY].stride * shape_.axes[kX].stride : 1);
}

ByTransforms::Matrices ByTransforms::rows_of(const Box& box, Loop channel, std::byte* data) const {
  const std::ptrdiff_t row = odd_cache_lines(columns(box, channel) * item_);
  return {data, row, odd_cache_lines(row * blocks_in(box))};
}

ByTransforms::Matrices ByTransforms::weights_of(const Box& box, std::byte* data) const {
  const std::ptrdiff_t panel = columns(box, source_channel(shape_)) * schedule_.panel * item_;
  return {data, panel,
          odd_cache_lines(panel * (columns(box, target_channel(shape_)) / schedule_.panel))};
}

Box ByTransforms::largest_box() const {
  Box box;
  for (int l = 0; l < kLoops; ++l) box[l] = {0, schedule_.tile[l]};
  return box;
}

std::byte* ByTransforms::weight_tile(const Box& box, std::byte* all) const {
  std::int64_t number = box[kGroup].begin;
  for (const Loop l : {kCoarseChannel, kFineChannel}) {
    number = number * divide_up(schedule_.extents[l], schedule_.tile[l]) +
             box[l].begin / schedule_.tile[l];
  }
  return all + number * points() * weights_of(largest_box(), nullptr).point_stride;
}

bool ByTransforms::transform_data(const Box& box, Loop channel, const TileView& tile,
                                  const Matrices& rows, bool is_inverse) const {
  const bool is_fine = channel == kFineChannel, in_blocks = is_in_blocks(shape_, channel);
  const std::int64_t y_phases = is_fine ? shape_.axes[kY].stride : 1,
                     x_phases = is_fine ? shape_.axes[kX].stride : 1;
  const std::ptrdiff_t y = tile.strides[kFirstAxis + kY], x = tile.strides[kFirstAxis + kX];
  const std::ptrdiff_t y_spans = box[kPosition + kY].size(), x_spans = box[kPosition + kX].size();
  const std::int64_t y_woven = shape_.axes[kY].dilation, x_woven = shape_.axes[kX].dilation;
  const std::ptrdiff_t span = y_woven * x_woven * rows.stride;
  const std::ptrdiff_t phase = box[channel].size() * item_;
  TransformJob job{.nest = {},
                   .y = {in_blocks ? y_.block : y_.points, y * y_phases * y_woven, 0},
                   .x = {in_blocks ? x_.block : x_.points, x * x_phases * x_woven, 0},
                   .is_inverse = is_inverse};
  job.nest.source = tile.data;
  job.nest.along.count = box[channel].size() / schedule_.lanes;
  return transform(job, rows,
                   {{box[kBatch].size(), tile.strides[0], y_spans * x_spans * span},
                    {y_spans, y_.span * y_phases * y, x_spans * span},
                    {x_spans, x_.span * x_phases * x, span},
                    {y_woven, y, x_woven * rows.stride},
                    {x_woven, x, rows.stride},
                    {y_phases, y, x_phases * phase},
                    {x_phases, x, phase}});
}

bool ByTransforms::transform_weights(const Box& box, const TileView& tile, const Matrices& panels,
                                     bool is_inverse) const {
  const Loop source = source_channel(shape_), target = target_channel(shape_);
  const std::int64_t y_phases = shape_.axes[kY].stride, x_phases = shape_.axes[kX].stride;
  const std::ptrdiff_t y = tile.strides[kFirstAxis + kY], x = tile.strides[kFirstAxis + kX];
  const std::int64_t panel_count = box[target].size() / schedule_.panel;
  const std::ptrdiff_t items = box[source].size() * schedule_.panel;
  const std::ptrdiff_t phase = source == kFineChannel ? items * item_ : panel_count * panels.stride;
  TransformJob job{.nest = {},
                   .y = {y_.taps, y * y_phases, 0},
                   .x = {x_.taps, x * x_phases, 0},
                   .is_inverse = is_inverse};
  job.nest.source = tile.data;
  job.nest.along.count = items / schedule_.lanes;
  // A later tap reads earlier in a window of the coarse array.
  if (shape_.result == ConvolutionResult::fine) {
    for (PlaneLoop* taps : {&job.y, &job.x}) {
      job.nest.source += (taps->count - 1) * taps->source_stride;
      taps->source_stride *= -1;
    }
  }
  return transform(job, panels,
                   {{panel_count, tile.strides[target - kGroup], panels.stride},
                    {y_phases, y, x_phases * phase},
                    {x_phases, x, phase}});
}

// The job and the loops have the tile as their source, whichever way they are to run.
bool ByTransforms::transform(TransformJob job, const Matrices& matrices,
                             std::initializer_list<PlaneLoop> loops) const {
  CopyJob& nest = job.nest;
  nest.target = matrices.data;
  job.y.target_stride = x_.points * matrices.point_stride;
  job.x.target_stride = matrices.point_stride;
  for (const PlaneLoop loop : loops) {
    if (loop.count > 1) nest.outer[nest.outer_count++] = loop;
  }
  if (job.is_inverse) {
    const auto reverse = [](PlaneLoop& loop) { std::swap(loop.source_stride, loop.target_stride); };
    nest.source = std::exchange(nest.target, const_cast<std::byte*>(nest.source));
    std::for_each_n(nest.outer, nest.outer_count, reverse);
    reverse(job.y), reverse(job.x);
  }
  return kernels_for(kernels_, shape_.compute).transform(job);
}

PackedWeights ByTransforms::packing() const {
  Sizes sizes = schedule_.tile;
  sizes[kTap + kY] = y_.taps * shape_.axes[kY].stride;
  sizes[kTap + kX] = x_.taps * shape_.axes[kX].stride;
  return {shape_, schedule_, sizes};
}

bool ByTransforms::read_weights(const Arrays& arrays, const Box& box, Transfer& transfer,
                                std::byte* to) const {
  const PackedWeights layout = packing();
  const TileView tile =
      layout.view(transfer.scratch().bytes(Scratch::untransformed, layout.bytes()));
  if (y_.long_phases < shape_.axes[kY].stride || x_.long_phases < shape_.axes[kX].stride)
    std::memset(tile.data, 0, layout.bytes());
  transfer.read(arrays.weight_in(box), tile);
  const Matrices panels = weights_of(box, to);
  transform_weights(box, tile, panels, false);
  return !is_sparse(box, panels);
}

// Such weights are an identity or a fixed filter, whose exact zeros and signs a user relies on.
bool ByTransforms::is_sparse(const Box& box, const Matrices& panels) const {
  const std::byte* const sums = panels.data + point_one() * panels.point_stride;
  const std::int64_t count = columns(box, kCoarseChannel) * columns(box, kFineChannel);
  const auto has_many_zeros = [&]<class Real>(const Real* values) {
    std::int64_t others = 0;
    for (std::int64_t i = 0; i < count && 10 * others < count; ++i) others += values[i] != 0;
    return 10 * others < count;
  };
  return shape_.compute == DType::float32 ? has_many_zeros(reinterpret_cast<const float*>(sums))
                                          : has_many_zeros(reinterpret_cast<const double*>(sums));
}

bool ByTransforms::run(const Arrays& arrays) const {
  const Box largest = largest_box();
  Matrices sums = weights_of(largest, nullptr);
  SharedScratch weights;
  std::atomic<bool> is_exact = true;
  if (schedule_.shares_weights) {
    const TileGrid tiles(schedule_, {kGroup, kCoarseChannel, kFineChannel});
    weights.bytes(tiles.count() * points() * sums.point_stride);
    for_each_weight_tile([&](const Box& box, Transfer& transfer) {
      if (is_exact && !read_weights(arrays, box, transfer, weight_tile(box, weights.data())))
        is_exact = false;
    });
    if (!is_exact) return false;
  }
  if (shape_.result != ConvolutionResult::weight)
    sums = rows_of(largest, target_channel(shape_), nullptr);
  for_each_tile(points() * sums.point_stride, [&](Scratch& scratch) {
    return std::make_unique<Worker>(*this, arrays, weights.data(), is_exact, scratch);
  });
  return is_exact;
}

}  // namespace pyinterp::cpu::convolution
