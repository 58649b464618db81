#include "cpu/convolution/by_channels.hpp"

#include <cstring>

#include "cpu/convolution/terms.hpp"

namespace pyinterp::cpu::convolution {
namespace {

// Weights for the loops' `sizes`, by group, panel of target channels, tap, source channel and lane.
class PackedWeights {
 public:
  PackedWeights(const Shape& shape, const Schedule& schedule, const Sizes& sizes)
      : target_(target_channel(shape)), source_(source_channel(shape)), panel_(schedule.panel) {
    const std::ptrdiff_t item = item_size(shape.compute);
    std::ptrdiff_t stride = strides_[dim_of(source_)] = panel_ * item;
    stride = odd_cache_lines(stride * sizes[source_]);
    for (int a = kAxes - 1; a >= 0; --a) {
      strides_[kFirstAxis + a] = stride;
      stride *= sizes[kTap + a];
    }
    stride = strides_[dim_of(target_)] = odd_cache_lines(stride);
    stride = strides_[dim_of(kGroup)] = stride * divide_up(sizes[target_], panel_);
    bytes_ = stride * sizes[kGroup];
    lanes_ = {dim_of(target_), panel_, item};
  }

  std::size_t bytes() const { return bytes_; }
  std::ptrdiff_t panel_stride() const { return strides_[dim_of(target_)]; }

  TileView view(std::byte* data) const { return {data, strides_, {lanes_}, 1}; }

  // From the box's first weight on, if the sizes are those of the whole array.
  TileView view(std::byte* data, const Box& box) const {
    data += box[kGroup].begin * strides_[dim_of(kGroup)] +
            box[target_].begin / panel_ * panel_stride() +
            box[source_].begin * strides_[dim_of(source_)];
    for (int a = 0; a < kAxes; ++a) data += box[kTap + a].begin * strides_[kFirstAxis + a];
    return view(data);
  }

  void pack(const Arrays& arrays, const Box& box, const TileView& packed,
            Transfer& transfer) const {
    const Block weights = arrays.weight_in(box);
    if (const std::int64_t width = box[target_].size(); width % panel_ != 0) {
      // Idle lanes are multiplied too, and stale subnormals in them would be slow.
      std::byte* const last = packed.data + width / panel_ * panel_stride();
      for (std::ptrdiff_t tap = 0; tap < weights.items(kFirstAxis); ++tap) {
        std::memset(last + tap * strides_.back(), 0,
                    box[source_].size() * strides_[dim_of(source_)]);
      }
    }
    transfer.read(weights, packed);
  }

 private:
  static int dim_of(Loop loop) { return loop - kGroup; }

  Loop target_, source_;
  std::ptrdiff_t panel_;
  std::array<std::ptrdiff_t, kArrayRank> strides_;
  Split lanes_;
  std::size_t bytes_;
};

}  // namespace

class ByChannels::Worker : public TileWorker {
 public:
  Worker(const ByChannels& method, const Arrays& arrays, std::byte* shared_weights,
         Scratch& scratch)
      : shape_(method.shape_),
        schedule_(method.schedule_),
        arrays_(arrays),
        shared_weights_(shared_weights),
        scratch_(scratch),
        transfer_(method.kernels_, shape_.compute, scratch),
        packing_(shape_, schedule_, shared_weights ? schedule_.extents : schedule_.tile) {}

  static std::size_t sums_bytes(const Shape& shape, const Schedule& schedule) {
    const Sizes& tile = schedule.tile;
    if (shape.result == ConvolutionResult::weight)
      return PackedWeights(shape, schedule, tile).bytes();
    return pitch(shape, schedule, target_channel(shape)) * tile[kBatch] * tile[kPosition] *
           tile[kPosition + 1] * tile[kPosition + 2];
  }

  void start(const Box& box, std::byte* sums) override {
    const auto bytes = static_cast<std::ptrdiff_t>(sums_bytes(shape_, schedule_));
    if (!arrays_.bias) return void(std::memset(sums, 0, bytes));
    const std::ptrdiff_t row = pitch(shape_, schedule_, kFineChannel),
                         item = item_size(shape_.compute);
    const std::ptrdiff_t channel =
        box[kGroup].begin * shape_.fine_channels + box[kFineChannel].begin;
    transfer_.kernels().copy_rows(
        {.source = arrays_.bias + channel * item,
         .target = sums,
         .outer = {},
         .outer_count = 0,
         .across = {bytes / row, 0, row},
         .along = {round_up(box[kFineChannel].size(), schedule_.lanes), item, item}});
  }

  void add(const Box& box, std::byte* sums) override {
    const bool is_fine = shape_.result == ConvolutionResult::fine;
    std::array<Range, kAxes> reached;
    for (int a = 0; a < kAxes; ++a) {
      const Axis& axis = shape_.axes[a];
      reached[a] = is_fine ? axis.coarse_window(box[kPosition + a], box[kTap + a])
                           : axis.fine_window(box[kPosition + a], box[kTap + a]);
      if (reached[a].size() <= 0) return;
    }
    const Window coarse = hold(box, kCoarseChannel, is_fine ? reached : positions(box), sums);
    const Window fine = hold(box, kFineChannel, is_fine ? positions(box) : reached, sums);
    const TileView weights = hold_weights(box, sums);
    const std::span<const TapTerms> taps = terms_.list(shape_, box, coarse, fine, weights);
    const bool is_coarse = shape_.result == ConvolutionResult::coarse;
    const ChannelJob job{.source = (is_coarse ? fine : coarse).tile.data,
                         .target = (is_coarse ? coarse : fine).tile.data,
                         .weights = weights.data,
                         .taps = taps.data(),
                         .tap_count = std::ssize(taps),
                         .depth = box[source_channel(shape_)].size(),
                         .width = box[target_channel(shape_)].size(),
                         .panel_stride = packing_.panel_stride()};
    is_fine || is_coarse ? transfer_.kernels().multiply_channels(job)
                         : transfer_.kernels().correlate_channels(job);
  }

  void finish(const Box& box, std::byte* sums) override {
    if (shape_.result == ConvolutionResult::weight) {
      return transfer_.write(packing_.view(sums), arrays_.weight_in(box));
    }
    const Loop channel = target_channel(shape_);
    transfer_.write(hold(box, channel, positions(box), sums).tile,
                    part(box, channel, positions(box)));
  }

 private:
  static std::ptrdiff_t pitch(const Shape& shape, const Schedule& schedule, Loop channel) {
    return odd_cache_lines(schedule.tile[channel] * item_size(shape.compute));
  }

  static std::array<Range, kAxes> positions(const Box& box) {
    return {box[kPosition], box[kPosition + 1], box[kPosition + 2]};
  }

  Block part(const Box& box, Loop channel, const std::array<Range, kAxes>& ranges) const {
    return channel == kFineChannel ? arrays_.fine_in(box, ranges) : arrays_.coarse_in(box, ranges);
  }

  // The tile of the array that has `channel`: the sums if it is the result, or else a copy.
  Window hold(const Box& box, Loop channel, const std::array<Range, kAxes>& ranges,
              std::byte* sums) {
    TileView tile{sums, {0, 0, item_size(shape_.compute)}};
    std::ptrdiff_t stride = pitch(shape_, schedule_, channel);
    for (int a = kAxes - 1; a >= 0; --a) {
      tile.strides[kFirstAxis + a] = stride;
      stride *= ranges[a].size();
    }
    tile.strides[0] = stride;
    const bool is_target = channel == target_channel(shape_);
    if (!is_target || shape_.result == ConvolutionResult::weight) {
      const std::size_t bytes = stride * box[kBatch].size();
      tile.data = scratch_.bytes(is_target ? Scratch::second_factor : Scratch::first_factor, bytes);
      if (is_target && box[channel].size() % schedule_.lanes != 0) std::memset(tile.data, 0, bytes);
      transfer_.read(part(box, channel, ranges), tile);
    }
    return {ranges, tile};
  }

  TileView hold_weights(const Box& box, std::byte* sums) {
    if (shape_.result == ConvolutionResult::weight) return packing_.view(sums);
    if (shared_weights_) return packing_.view(shared_weights_, box);
    const TileView own = packing_.view(scratch_.bytes(Scratch::second_factor, packing_.bytes()));
    if (box[target_channel(shape_)].size() % schedule_.lanes != 0)
      std::memset(own.data, 0, packing_.bytes());
    transfer_.read(arrays_.weight_in(box), own);
    return own;
  }

  const Shape& shape_;
  const Schedule& schedule_;
  const Arrays& arrays_;
  std::byte* shared_weights_;
  Scratch& scratch_;
  Transfer transfer_;
  PackedWeights packing_;
  TermLists terms_;
};

void ByChannels::run(const Arrays& arrays) const {
  plan::AlignedBytes shared;
  if (schedule_.shares_weights) {
    const PackedWeights packing(shape_, schedule_, schedule_.extents);
    shared = plan::AlignedBytes(packing.bytes());
    for_each_weight_tile(kernels_, shape_, schedule_, [&](const Box& box, Transfer& transfer) {
      packing.pack(arrays, box, packing.view(shared.data(), box), transfer);
    });
  }
  loop_.run(Worker::sums_bytes(shape_, schedule_), [&](Scratch& scratch) {
    return std::make_unique<Worker>(*this, arrays, shared.data(), scratch);
  });
}

}  // namespace pyinterp::cpu::convolution
