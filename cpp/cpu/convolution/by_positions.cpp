// The method for depthwise and few-channel layers: each phase is a plain convolution of planes.
#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "cpu/convolution/methods.hpp"
#include "cpu/convolution/plane_spots.hpp"
#include "cpu/convolution/plane_weights.hpp"

namespace pyinterp::cpu::convolution {
namespace {

std::size_t gradient_bytes(const Shape& shape, const Schedule& schedule) {
  const Sizes& tile = schedule.tile;
  return tile[kGroup] * tile[kCoarseChannel] * tile[kFineChannel] * shape.taps() *
         item_size(shape.compute);
}

class Worker : public TileWorker {
 public:
  Worker(const Convolver& method, const PlaneLayout& layout, const Arrays& arrays,
         const PlaneWeights* weights, Scratch& scratch)
      : TileWorker(method, arrays, scratch),
        layout_(layout),
        weights_(weights),
        source_{scratch.bytes(Scratch::first_factor, layout_.source.bytes)},
        coarse_{weights ? nullptr : scratch.bytes(Scratch::second_factor, layout_.target.bytes)} {}

  void start(const Box&, std::byte* sums) override {
    if (is_weight_) std::memset(sums, 0, gradient_bytes(shape_, schedule_));
  }

  void add(const Box& box, const Box& next, bool is_last, std::byte* sums) override {
    read(box, layout_.source, !is_fine_, source_);
    lines_.clear();
    prefetch(next, layout_.source, !is_fine_);
    if (is_weight_ || (is_last && !is_in_place_))
      prefetch(is_weight_ ? next : box, layout_.target, is_fine_);
    if (is_weight_) return correlate(box, sums);
    multiply(box, is_in_place_ ? locate(box, layout_.target, is_fine_, sums).first.data : sums);
  }

  void finish(const Box& box, std::byte* sums) override {
    if (is_in_place_) return;
    if (!is_weight_) {
      const auto [array, tile] = locate(box, layout_.target, is_fine_, sums);
      return transfer_.write(tile, array);
    }
    if (!all_finite(shape_.compute, sums, gradient_bytes(shape_, schedule_)))
      given_way.push_back(box);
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
    tile.data = data + layout.origin;
    Ranges window;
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
    return {arrays_.data_in(box, is_fine ? kFineChannel : kCoarseChannel, window), tile};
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

  void multiply(const Box& box, std::byte* target) {
    const std::span<const PlaneSpot> spots = spots_.list(box);
    UpcomingLines upcoming =
        lines_.spread_over(1.0 * spots.size() * arrays_.weight_in(box).items());
    const Range summed = box[source_channel(shape_)];
    const std::ptrdiff_t biases = shape_.fine_channels * item_;
    PlaneJob job{.source = source_.data,
                 .target = target,
                 .weights = weights_->of(box[kGroup].begin, box),
                 .spots = spots.data(),
                 .spot_count = std::ssize(spots),
                 .blocks = layout_.blocks.data(),
                 .block_count = std::ssize(layout_.blocks),
                 .weaves = layout_.weaves,
                 .first_channel = summed.begin,
                 .channels = summed.size(),
                 .target_channels = box[target_channel(shape_)].size(),
                 .bias = summed.begin == 0 ? arrays_.bias_in(box) : nullptr,
                 .upcoming = &upcoming};
    for (std::int64_t g = 0; g < box[kGroup].size(); ++g) {
      products_.multiply_planes(job);
      job.source += layout_.source.view.strides[1];
      job.target += layout_.target.view.strides[1];
      job.weights += weights_->group_stride();
      if (job.bias) job.bias += biases;
    }
  }

  // The box of the weight in C order.
  TileView gradient_view(const Box& box, std::byte* sums) const {
    const Block shape = arrays_.weight_in(box);
    TileView view{sums, {}};
    for (int d = 0; d < kArrayRank; ++d) view.strides[d] = shape.items(d + 1) * item_;
    return view;
  }

  void correlate(const Box& box, std::byte* sums) {
    read(box, layout_.target, false, coarse_);
    const TileView gradient = gradient_view(box, sums);
    const RowSet& columns = layout_.row_sets.front();
    blocks_.assign(divide_up(box[kCoarseChannel].size(), kCorrelatedRows),
                   {0, {}, {}, {}, std::ssize(columns.taps), columns.places.data(), 0});
    for (std::int64_t c = 0; c < box[kCoarseChannel].size(); ++c) {
      PlaneBlock& block = blocks_[c / kCorrelatedRows];
      if (block.rows == 0) block.weights = c * gradient.strides[1];
      block.planes[block.rows++] = c * layout_.target.view.strides[2];
    }
    const auto &from = layout_.source.view.strides, &to = layout_.target.view.strides;
    const std::ptrdiff_t length =
        (box[kPosition + 1].size() - 1) * to[kFirstAxis + 1] / item_ + box[kPosition + 2].size();
    const std::int64_t vectors = divide_up(length, schedule_.lanes);
    const double slices = box[kBatch].size() * box[kPosition].size();
    UpcomingLines upcoming = lines_.spread_over(slices * vectors * arrays_.weight_in(box).items());
    for (std::int64_t g = 0; g < box[kGroup].size(); ++g) {
      products_.correlate_planes(
          {.source = source_.data + g * from[1],
           .target = coarse_.data + g * to[1],
           .gradient = sums + g * gradient.strides[0],
           .slices = {{box[kBatch].size(), from[0], to[0]},
                      {box[kPosition].size(), from[kFirstAxis], to[kFirstAxis]}},
           .vectors = vectors,
           .blocks = blocks_.data(),
           .block_count = std::ssize(blocks_),
           .channels = box[kFineChannel].size(),
           .upcoming = &upcoming});
    }
  }

  const PlaneLayout& layout_;
  const PlaneWeights* weights_;
  const bool is_in_place_ = is_in_place(shape_, schedule_, target_channel(shape_));
  Buffer source_, coarse_;
  LineList lines_;
  PlaneSpots spots_{shape_, schedule_, layout_};
  std::vector<PlaneBlock> blocks_;
};

class ByPositions : public Convolver {
 public:
  using Convolver::Convolver;

  Regions run(const Arrays& arrays, const Regions& wanted) const override {
    const auto run_tiles = [&](const PlaneWeights* weights, std::size_t sums_bytes) {
      return for_each_tile(wanted, sums_bytes, [&](Scratch& scratch) {
        return std::make_unique<Worker>(*this, layout_, arrays, weights, scratch);
      });
    };
    if (shape_.result == ConvolutionResult::weight)
      return run_tiles(nullptr, gradient_bytes(shape_, schedule_));
    const PlaneWeights weights(shape_, schedule_, layout_);
    Regions given_way;
    std::mutex mutex;
    for_each_weight_tile([&](const Box& box, Transfer& transfer) {
      if (weights.pack(transfer.converted(arrays.weight_in(box)), box)) return;
      const std::lock_guard lock(mutex);
      given_way.push_back(outputs_of(box));
    });
    run_tiles(&weights, layout_.target.bytes);
    return given_way;
  }

 private:
  // All that a box of the weight reaches.
  Box outputs_of(Box box) const {
    const Operand& result = array_with(shape_, target_channel(shape_));
    box[kBatch] = {0, shape_.batch};
    for (int a = 0; a < kAxes; ++a) box[kPosition + a] = {0, result.sizes[kFirstAxis + a]};
    return box;
  }

  PlaneLayout layout_{shape_, schedule_};
};

}  // namespace

std::unique_ptr<Convolver> by_positions(const Kernels& kernels, const Shape& shape,
                                        const Schedule& schedule) {
  return std::make_unique<ByPositions>(kernels, shape, schedule);
}

}  // namespace pyinterp::cpu::convolution
