// Moves a window of taps between the source and scratch memory, and a tile's items between that and
// the target. The kernels then know no dtype, layout, mask or boundary.
#pragma once

#include <array>
#include <vector>

#include "cpu/footprint/kernels.hpp"
#include "cpu/transfer/transfer.hpp"

namespace pyinterp::cpu {

// Channels of the last carried dim that are worked on together. With alpha, the last is that one.
struct ChannelGroup {
  int count;
  std::array<std::int64_t, kFootprintChannels> numbers;  // among those of all the carried dims
  int written;  // how many of them: only one group writes alpha
  std::array<double, kFootprintChannels> fills;
};

// Tap i of a window is the sample at first + stride * i, before the boundary folds it.
struct TapLine {
  std::int64_t first, stride, count;
};

class Staging {
 public:
  using Lines = std::span<const TapLine>;

  Staging(const plan::FootprintSchedule& schedule, const Kernels& kernels, Scratch& scratch);

  // Returns the packed channels, in the compute type. What is missing is NaN, and alpha's colours
  // are multiplied by it.
  std::byte* read(const std::byte* source, const std::uint8_t* mask, Lines lines,
                  const ChannelGroup& group);

  // Returns the same room, cleared; and adds that to the samples whose first axis is in `owned`.
  std::byte* cleared(Lines lines, const ChannelGroup& group);
  void add_back(std::byte* source, Lines lines, const ChannelGroup& group, plan::Range owned);

  // For a box of points and one channel, whose `items` are packed and in the compute type. Writing
  // overwrites them.
  void write_items(std::byte* items, std::span<const plan::Range> box, std::int64_t channel,
                   std::byte* target, std::uint8_t* mask);
  void read_items(const std::byte* target, std::span<const plan::Range> box, std::int64_t channel,
                  std::byte* items);

 private:
  bool read_inside(const std::byte* source, Lines lines, const ChannelGroup& group);
  void fold(Lines lines);
  template <class Visit>
  void for_each_row(Lines lines, Visit visit);
  void gather(const std::byte* row, int item_bytes, int shift, std::int64_t count);
  Block target_block(const void* target, std::span<const plan::Range> box,
                     std::int64_t channel) const;

  const plan::FootprintSchedule& s_;
  const Kernels& kernels_;
  const ItemKernels& items_;
  Scratch& scratch_;
  Transfer transfer_;
  const int item_ = item_size(s_.compute);
  std::byte* window_ = nullptr;
  std::int64_t volume_ = 0;
  // For each axis, the offset of each tap's sample, or kNoSample.
  std::array<std::vector<std::int64_t>, kMaxSampledAxes> offsets_;
  bool has_whole_rows_ = false;  // those of the last axis are evenly spaced
  std::vector<std::byte> raw_;
};

}  // namespace pyinterp::cpu
