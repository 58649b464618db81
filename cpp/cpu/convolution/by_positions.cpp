#include "cpu/convolution/by_positions.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "cpu/convolution/plane_weights.hpp"

namespace pyinterp::cpu::convolution {
namespace {

std::size_t gradient_bytes(const Shape& shape, const Schedule& schedule) {
  const Sizes& tile = schedule.tile;
  return tile[kGroup] * tile[kCoarseChannel] * tile[kFineChannel] * shape.taps() *
         item_size(shape.compute);
}

}  // namespace

class ByPositions::Worker : public TileWorker {
 public:
  Worker(const ByPositions& method, const Arrays& arrays, const PlaneWeights* weights,
         std::atomic<bool>& is_exact, Scratch& scratch)
      : method_(method),
        shape_(method.shape_),
        layout_(method.layout_),
        arrays_(arrays),
        weights_(weights),
        is_exact_(is_exact),
        transfer_(method.kernels_, shape_.compute, scratch),
        source_{scratch.bytes(Scratch::first_factor, layout_.source.bytes)},
        coarse_{weights ? nullptr : scratch.bytes(Scratch::second_factor, layout_.target.bytes)} {}

  void start(const Box&, std::byte* sums) override {
    if (is_weight_) std::memset(sums, 0, gradient_bytes(shape_, method_.schedule_));
  }

  void add(const Box& box, const Box& next, bool is_last, std::byte* sums) override {
    const bool is_fine = shape_.result == ConvolutionResult::fine;
    read(box, layout_.source, !is_fine, source_);
    lines_.clear();
    prefetch(next, layout_.source, !is_fine);
    is_written_ = !is_weight_ && layout_.is_depthwise && write_rows(box);
    if (is_written_) return;

    const auto &from = layout_.source.view.strides, &to = layout_.target.view.strides;
    const std::ptrdiff_t item = item_size(shape_.compute);
    const std::ptrdiff_t length =
        (box[kPosition + 1].size() - 1) * to[kFirstAxis + 1] / item + box[kPosition + 2].size();
    const Range summed = box[is_fine ? kCoarseChannel : kFineChannel];
    const std::int64_t vectors = divide_up(length, method_.schedule_.lanes);

    if (is_weight_ || is_last) prefetch(is_weight_ ? next : box, layout_.target, is_fine);
    const double slices = box[kBatch].size() * box[kPosition].size();
    UpcomingLines upcoming = lines_.spread_over(slices * vectors * arrays_.weight_in(box).items());

    PlaneJob job{.source = source_.data,
                 .target = sums,
                 .weights = nullptr,
                 .slices = {{box[kBatch].size(), from[0], to[0]},
                            {box[kPosition].size(), from[kFirstAxis], to[kFirstAxis]}},
                 .vectors = vectors,
                 .blocks = layout_.blocks.data(),
                 .block_count = std::ssize(layout_.blocks),
                 .first_channel = summed.begin,
                 .channels = summed.size(),
                 .bias = nullptr,
                 .upcoming = &upcoming};
    if (is_weight_) return correlate(box, job, sums);
    for (std::int64_t group = box[kGroup].begin; group < box[kGroup].end; ++group) {
      job.weights = weights_->of(group, box);
      if (arrays_.bias)
        job.bias = arrays_.bias + (group * shape_.fine_channels + box[kFineChannel].begin) * item;
      products_.multiply_planes(job);
      job.source += from[1];
      job.target += to[1];
    }
  }

  void finish(const Box& box, std::byte* sums) override {
    if (is_written_) return;
    if (!is_weight_) {
      const auto [array, tile] =
          locate(box, layout_.target, shape_.result == ConvolutionResult::fine, sums);
      return transfer_.write(tile, array);
    }
    if (!all_finite(shape_.compute, sums, gradient_bytes(shape_, method_.schedule_)))
      is_exact_ = false;
    transfer_.write(gradient_view(box, sums), arrays_.weight_in(box));
  }

 private:
  // A tile's memory, and the part of it that is not zero.
  struct Buffer {
    std::byte* data;
    std::array<std::ptrdiff_t, 2 + kAxes> filled{};
  };

  // The part of an array that a box's tile holds, and its place there.
  std::pair<Block, TileView> locate(const Box& box, const PlaneTile& layout, bool is_fine,
                                    std::byte* data) const {
    TileView tile = layout.view;
    tile.data = data;
    std::array<Range, kAxes> window;
    for (int a = 0; a < kAxes; ++a) {
      const Axis& axis = shape_.axes[a];
      const std::int64_t step = is_fine ? axis.stride : 1,
                         length = is_fine ? axis.fine : axis.coarse;
      const std::int64_t first = box[kPosition + a].begin + layout.lead[a];
      const std::int64_t last = first + box[kPosition + a].size() + layout.halo[a];
      window[a] = {std::clamp<std::int64_t>(first * step, 0, length),
                   std::clamp<std::int64_t>(last * step, 0, length)};
      if (window[a].size() > 0)
        tile.data += std::max<std::int64_t>(-first, 0) * tile.strides[kFirstAxis + a];
    }
    return {is_fine ? arrays_.fine_in(box, window) : arrays_.coarse_in(box, window), tile};
  }

  void prefetch(const Box& box, const PlaneTile& layout, bool is_fine) {
    lines_.add(locate(box, layout, is_fine, source_.data).first,
               is_fine ? arrays_.fine : arrays_.coarse);
  }

  // The zeros around the data stay from one tile to the next, until it lies differently.
  void read(const Box& box, const PlaneTile& layout, bool is_fine, Buffer& buffer) {
    const auto [array, tile] = locate(box, layout, is_fine, buffer.data);
    const decltype(buffer.filled) filled{
        tile.data - buffer.data, array.dims[0].size, array.dims[kFirstAxis].size,
        array.dims[kFirstAxis + 1].size, array.dims[kFirstAxis + 2].size};
    if (std::exchange(buffer.filled, filled) != filled) std::memset(buffer.data, 0, layout.bytes);
    if (array.items() > 0) transfer_.read(array, tile);
  }

  // False, with nothing done, if the result's rows do not suit the kernel.
  bool write_rows(const Box& box) {
    const bool is_fine = shape_.result == ConvolutionResult::fine;
    const Block& whole = is_fine ? arrays_.fine : arrays_.coarse;
    const Block result = locate(box, layout_.target, is_fine, source_.data).first;
    const auto &slices = result.dims[kFirstAxis], &rows = result.dims[kFirstAxis + 1],
               &row = result.dims[kFirstAxis + 2];
    const auto phases = [&](int a) { return is_fine ? shape_.axes[a].stride : 1; };
    const std::ptrdiff_t item = item_size(shape_.compute),
                         run = phases(2) * method_.schedule_.lanes;
    if (result.dtype != shape_.compute || result.byte_swapped || row.stride != item ||
        row.size < run)
      return false;

    auto misaligned = reinterpret_cast<std::uintptr_t>(result.data);
    for (int d = 0; d + 1 < kArrayRank; ++d) misaligned |= result.dims[d].stride;
    const bool streams =
        whole.items() * item >= plan::kUncachedBytes && misaligned % 16 == 0 && row.size % run == 0;
    if (!streams) lines_.add(result, whole);
    const auto& from = layout_.source.view.strides;
    const double taps = 1.0 * shape_.taps() / layout_.blocks.size();
    UpcomingLines upcoming = lines_.spread_over(taps * result.items() / method_.schedule_.lanes);
    for (std::int64_t n = 0; n < box[kBatch].size(); ++n) {
      for (std::int64_t g = 0, group = box[kGroup].begin; group < box[kGroup].end; ++g, ++group) {
        for (std::int64_t z = 0; z < slices.size; ++z) {
          products_.write_rows({.source = source_.data + n * from[0] + g * from[1] +
                                          z / phases(0) * from[kFirstAxis],
                                .target = result.data + n * result.dims[0].stride +
                                          g * result.dims[1].stride + z * slices.stride,
                                .weights = weights_->of(group, box),
                                .bias = arrays_.bias ? arrays_.bias + group * item : nullptr,
                                .phases = &layout_.blocks[z % phases(0) * phases(1) * phases(2)],
                                .y_phases = phases(1),
                                .x_phases = phases(2),
                                .rows = rows.size,
                                .width = row.size,
                                .source_pitch = from[kFirstAxis + 1],
                                .target_pitch = rows.stride,
                                .streams = streams,
                                .upcoming = &upcoming});
        }
      }
    }
    if (streams) method_.kernels_.finish_streaming();
    return true;
  }

  // The box of the weight in C order.
  TileView gradient_view(const Box& box, std::byte* sums) const {
    const Block shape = arrays_.weight_in(box);
    TileView view{sums, {}};
    for (int d = 0; d < kArrayRank; ++d)
      view.strides[d] = shape.items(d + 1) * item_size(shape_.compute);
    return view;
  }

  void correlate(const Box& box, PlaneJob job, std::byte* sums) {
    read(box, layout_.target, false, coarse_);
    const TileView gradient = gradient_view(box, sums);
    const RowSet& columns = layout_.row_sets.front();
    blocks_.assign(divide_up(box[kCoarseChannel].size(), kCorrelatedRows),
                   {0, {}, {}, std::ssize(columns.taps), columns.places.data(), 0});
    for (std::int64_t c = 0; c < box[kCoarseChannel].size(); ++c) {
      PlaneBlock& block = blocks_[c / kCorrelatedRows];
      if (block.rows == 0) block.weights = c * gradient.strides[1];
      block.planes[block.rows++] = c * layout_.target.view.strides[2];
    }
    job.blocks = blocks_.data();
    job.block_count = std::ssize(blocks_);
    for (std::int64_t g = 0; g < box[kGroup].size(); ++g) {
      job.source = source_.data + g * layout_.source.view.strides[1];
      job.target = coarse_.data + g * layout_.target.view.strides[1];
      job.weights = sums + g * gradient.strides[0];
      products_.correlate_planes(job);
    }
  }

  const ByPositions& method_;
  const Shape& shape_;
  const PlaneLayout& layout_;
  const Arrays& arrays_;
  const PlaneWeights* weights_;
  const bool is_weight_ = shape_.result == ConvolutionResult::weight;
  std::atomic<bool>& is_exact_;
  Transfer transfer_;
  const ConvolutionKernels& products_ = kernels_for(method_.kernels_, shape_.compute);
  Buffer source_, coarse_;
  LineList lines_;
  bool is_written_ = false;  // whether the tile has gone straight to the result
  std::vector<PlaneBlock> blocks_;
};

bool ByPositions::run(const Arrays& arrays) const {
  std::atomic<bool> is_exact = true;
  std::optional<PlaneWeights> weights;
  std::size_t sums_bytes = gradient_bytes(shape_, schedule_);
  if (shape_.result != ConvolutionResult::weight) {
    sums_bytes = layout_.target.bytes;
    weights.emplace(shape_, schedule_, layout_);
    for_each_weight_tile([&](const Box& box, Transfer& transfer) {
      if (!weights->pack(transfer.converted(arrays.weight_in(box)), box)) is_exact = false;
    });
    if (!is_exact) return false;
  }
  for_each_tile(sums_bytes, [&](Scratch& scratch) {
    return std::make_unique<Worker>(*this, arrays, weights ? &*weights : nullptr, is_exact,
                                    scratch);
  });
  return is_exact;
}

}  // namespace pyinterp::cpu::convolution
