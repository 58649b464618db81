#include "cpu/convolution/winograd_tiles.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace pyinterp::cpu::convolution {

void WinogradTiles::transform_data(const Box& box, Loop channel, const TileView& tile,
                                   const Matrices& rows, Direction direction,
                                   std::byte* squares) const {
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
                   .direction = direction,
                   .squares = squares};
  job.nest.source = tile.data;
  job.nest.along.size = box[channel].size() / schedule_.lanes;
  transform(job, rows,
            {{box[kBatch].size(), tile.strides[0], y_spans * x_spans * span},
             {y_spans, y_.span * y_phases * y, x_spans * span},
             {x_spans, x_.span * x_phases * x, span},
             {y_woven, y, x_woven * rows.stride},
             {x_woven, x, rows.stride},
             {y_phases, y, x_phases * phase},
             {x_phases, x, phase}});
}

void WinogradTiles::transform_weights(const Box& box, const TileView& tile, const Matrices& panels,
                                      Direction direction) const {
  const Loop source = source_channel(shape_), target = target_channel(shape_);
  const std::int64_t y_phases = shape_.axes[kY].stride, x_phases = shape_.axes[kX].stride;
  const std::ptrdiff_t y = tile.strides[kFirstAxis + kY], x = tile.strides[kFirstAxis + kX];
  const std::int64_t panel_count = box[target].size() / schedule_.panel;
  const std::ptrdiff_t items = box[source].size() * schedule_.panel;
  const std::ptrdiff_t phase = source == kFineChannel ? items * item_ : panel_count * panels.stride;
  TransformJob job{.nest = {},
                   .y = {y_.taps, y * y_phases, 0},
                   .x = {x_.taps, x * x_phases, 0},
                   .direction = direction};
  job.nest.source = tile.data;
  job.nest.along.size = items / schedule_.lanes;
  // A later tap reads earlier in a window of the coarse array.
  if (shape_.result == ConvolutionResult::fine) {
    for (StridedLoop* taps : {&job.y, &job.x}) {
      job.nest.source += (taps->size - 1) * taps->source_stride;
      taps->source_stride *= -1;
    }
  }
  transform(job, panels,
            {{panel_count, tile.strides[target - kGroup], panels.stride},
             {y_phases, y, x_phases * phase},
             {x_phases, x, phase}});
}

// The job and the loops have the tile as their source, whichever way they are to run.
void WinogradTiles::transform(TransformJob job, const Matrices& matrices,
                              std::initializer_list<StridedLoop> loops) const {
  CopyJob& nest = job.nest;
  nest.target = matrices.data;
  job.y.target_stride = x_.points * matrices.point_stride;
  job.x.target_stride = matrices.point_stride;
  for (const StridedLoop loop : loops) {
    if (loop.size > 1) nest.outer[nest.outer_count++] = loop;
  }
  if (job.direction != Direction::to_points) {
    const auto reverse = [](StridedLoop& loop) {
      std::swap(loop.source_stride, loop.target_stride);
    };
    nest.source = std::exchange(nest.target, const_cast<std::byte*>(nest.source));
    std::for_each_n(nest.outer, nest.outer_count, reverse);
    reverse(job.y), reverse(job.x);
  }
  kernels_.transform(job);
}

PackedWeights WinogradTiles::packing() const {
  Sizes sizes = schedule_.tile;
  sizes[kTap + kY] = y_.taps * shape_.axes[kY].stride;
  sizes[kTap + kX] = x_.taps * shape_.axes[kX].stride;
  return {shape_, schedule_, sizes};
}

TileView WinogradTiles::read_weights(const Arrays& arrays, const Box& box,
                                     Transfer& transfer) const {
  const PackedWeights layout = packing();
  const TileView tile =
      layout.view(transfer.scratch().bytes(Scratch::untransformed, layout.bytes()));
  if (y_.long_phases < shape_.axes[kY].stride || x_.long_phases < shape_.axes[kX].stride)
    std::memset(tile.data, 0, layout.bytes());
  transfer.read(arrays.weight_in(box), tile);
  return tile;
}

}  // namespace pyinterp::cpu::convolution
