#include "plan/separable/shuffle_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

namespace pyinterp::plan {
namespace {

constexpr int kMaxWindowLanes = 16;
constexpr std::int32_t kNoTap = std::numeric_limits<std::int32_t>::max();

// Goes along a line, by the lanes that share a window. Each step puts that window at the lowest tap
// still wanted, and gives every lane as many of its next taps as lie there and fit in its slots.
class Walk {
 public:
  Walk(const TableView& table, const ShuffleForm& form)
      : begin_(table.begin),
        sources_(table.sources),
        channels_(static_cast<std::int32_t>(form.channels)),
        items_(table.targets * channels_),
        vector_lanes_(form.vector_bytes / form.target_bytes),
        lanes_(form.window_bytes / form.target_bytes),
        window_items_(form.window_bytes / form.source_bytes),
        slots_(form.taps_per_step()),
        windows_(form.windows()),
        stride_{lanes_ / channels_, lanes_ % channels_} {}

  std::int32_t vectors() const { return (items_ - 1) / vector_lanes_ + 1; }

  std::int32_t count_steps(std::int32_t vector) const {
    std::int32_t most = 1;
    Item first = first_item(vector);
    for (int piece = 0; piece < windows_; ++piece, first = next_piece(first)) {
      const std::int32_t steps = steps_in_one_window(first);
      most = std::max(most, steps ? steps : walk(first, kNoTap, [](auto...) {}, [](auto...) {}));
    }
    return most;
  }

  // Calls place(step, piece, window) for each window, whose first item is at most `last_window`,
  // and take(step, lane, slot, tap, item of the window) for each tap.
  template <class Place, class Take>
  void visit(std::int32_t vector, std::int32_t last_window, Place place, Take take) const {
    Item first = first_item(vector);
    for (int piece = 0; piece < windows_; ++piece, first = next_piece(first)) {
      walk(
          first, last_window, [&](int step, std::int32_t window) { place(step, piece, window); },
          [&](int step, int lane, auto... rest) { take(step, piece * lanes_ + lane, rest...); });
    }
  }

 private:
  struct Item {
    std::int32_t target, channel;
  };

  Item first_item(std::int32_t vector) const {
    const std::int32_t item = std::min(vector * vector_lanes_, items_ - vector_lanes_);
    return {item / channels_, item % channels_};
  }

  Item next_piece(Item item) const {
    const std::int32_t channel = item.channel + stride_.channel, carry = channel >= channels_;
    return {item.target + stride_.target + carry, channel - carry * channels_};
  }

  // If one window holds all of a piece's taps, its longest row sets the steps. Otherwise 0.
  std::int32_t steps_in_one_window(Item first) const {
    std::int32_t lowest = kNoTap, highest = 0, longest = 0;
    for (std::int32_t t = first.target, lane = -first.channel; lane < lanes_;
         ++t, lane += channels_) {
      const std::int32_t tap = begin_[t], end = begin_[t + 1];
      if (tap == end) continue;
      lowest = std::min(lowest, sources_[tap] * channels_ + std::max(-lane, 0));
      highest =
          std::max(highest, sources_[end - 1] * channels_ + std::min(lanes_ - lane, channels_));
      longest = std::max(longest, end - tap);
    }
    // There are 1, 2 or 4 slots.
    return highest - lowest <= window_items_ ? (longest + slots_ - 1) >> (slots_ / 2) : 0;
  }

  template <class Place, class Take>
  std::int32_t walk(Item item, std::int32_t last_window, Place place, Take take) const {
    // The taps that a lane has yet to add, and the source item of the first.
    struct Lane {
      std::int32_t tap, end, channel, wanted;
    } lanes[kMaxWindowLanes];
    const Walk self = *this;  // a copy, which no store can alias
    const auto look_up = [&](Lane& lane) {
      lane.wanted =
          lane.tap < lane.end ? self.sources_[lane.tap] * self.channels_ + lane.channel : kNoTap;
    };
    std::int32_t lowest = kNoTap;
    for (int l = 0; l < self.lanes_; ++l) {
      look_up(lanes[l] = {begin_[item.target], begin_[item.target + 1], item.channel, 0});
      lowest = std::min(lowest, lanes[l].wanted);
      if (++item.channel == self.channels_) item = {item.target + 1, 0};
    }
    std::int32_t step = 0;
    for (; lowest != kNoTap; ++step) {
      const std::int32_t window = std::min(std::exchange(lowest, kNoTap), last_window);
      place(step, window);
      for (int l = 0; l < self.lanes_; ++l) {
        Lane lane = lanes[l];
        for (int s = 0; s < self.slots_ && lane.wanted - window < self.window_items_; ++s) {
          take(step, l, s, lane.tap++, lane.wanted - window);
          look_up(lane);
        }
        lanes[l].tap = lane.tap, lanes[l].wanted = lane.wanted;
        lowest = std::min(lowest, lane.wanted);
      }
    }
    return step;
  }

  const std::int32_t *begin_, *sources_;
  std::int32_t channels_, items_;
  int vector_lanes_, lanes_, window_items_, slots_, windows_;
  Item stride_;  // from one piece to the next
};

// Whether to pad each vector to the most steps, because unrolling saves more than idle steps cost.
bool evens_out(std::int64_t vectors, std::int64_t total_steps, std::int64_t most_steps) {
  return most_steps <= kMaxEvenSteps && 3 * (most_steps * vectors - total_steps) <= vectors;
}

// The indices that fetch a window's first item into a slot, and what to add for each item after it.
template <class Slot>
std::pair<Slot, Slot> slot_indices(const ShuffleForm& form) {
  const int unit = form.window_bytes == kPieceBytes ? 1 : 4;
  std::uint8_t first[sizeof(Slot)] = {}, next[sizeof(Slot)] = {};
  for (int b = 0; b < static_cast<int>(sizeof(Slot)); b += unit) {
    first[b] = b < form.source_bytes ? b / unit : kPickZero;
    next[b] = b < form.source_bytes ? form.source_bytes / unit : 0;
  }
  return {std::bit_cast<Slot>(first), std::bit_cast<Slot>(next)};
}

}  // namespace

double count_shuffle_steps(const TableView& table, const ShuffleForm& form) {
  const Walk walk(table, form);
  const std::int32_t vectors = walk.vectors();
  std::int32_t total = 0, most = 0;
  for (std::int32_t v = 0; v < vectors; ++v) {
    const std::int32_t steps = walk.count_steps(v);
    total += steps, most = std::max(most, steps);
  }
  return evens_out(vectors, total, most) ? most : total / static_cast<double>(vectors);
}

ShuffleTable::ShuffleTable(const TableView& table, std::int64_t sources, const ShuffleForm& form)
    : form_(form), copies_(!table.weights) {
  const Walk walk(table, form);
  const std::int32_t vectors = walk.vectors();
  begin_.resize(vectors + 1);
  std::int32_t most = 0;
  for (std::int32_t v = 0; v < vectors; ++v) {
    const std::int32_t steps = walk.count_steps(v);
    begin_[v + 1] = begin_[v] + steps, most = std::max(most, steps);
  }
  if (evens_out(vectors, begin_.back(), most)) {
    even_steps_ = most;
    for (std::int32_t v = 0; v <= vectors; ++v) begin_[v] = v * most;
  }
  switch (form.pairs ? 2 : form.target_bytes) {
    case 1:
      write_steps<std::uint8_t>(table, sources);
      break;
    case 2:
      write_steps<std::uint16_t>(table, sources);
      break;
    case 4:
      write_steps<std::uint32_t>(table, sources);
      break;
    default:
      write_steps<std::uint64_t>(table, sources);
  }
}

// A slot holds one tap's indices, or its weight.
template <class Slot>
void ShuffleTable::write_steps(const TableView& table, std::int64_t sources) {
  const ShuffleForm form = form_;
  const std::size_t steps = begin_.back(), pieces = form.windows();
  const std::size_t pick_bytes = (copies_ ? 1 : 2) * form.vector_bytes;
  const std::size_t step_bytes = form.picks * pick_bytes;
  const auto last_window =
      static_cast<std::int32_t>(sources * form.channels) - form.window_bytes / form.source_bytes;
  windows_.assign(steps * pieces, last_window * form.source_bytes);
  picks_ = AlignedBytes(steps * step_bytes);
  // Idle lanes pick zero, never a sample, so that a NaN meets no zero weight.
  std::byte* const all_picks = picks_.data();
  const std::size_t weights_bit = copies_ ? 0 : form.vector_bytes;
  for (std::size_t at = 0; at < steps * step_bytes; at += kPieceBytes) {
    const std::uint64_t word = at & weights_bit ? 0 : kPickZero * 0x0101010101010101u;
    const std::uint64_t piece[] = {word, word};
    std::memcpy(all_picks + at, piece, kPieceBytes);
  }

  const std::pair<Slot, Slot> indices = slot_indices<Slot>(form);
  const auto* const weights =
      static_cast<const std::byte*>(table.fixed_weights ? table.fixed_weights : table.weights);
  std::array<std::size_t, 4> slot_offsets;
  for (int s = 0; s < 4; ++s) {
    slot_offsets[s] = form.pairs ? s / 2 * pick_bytes + s % 2 * sizeof(Slot) : s * pick_bytes;
  }
  const Walk walk(table, form);
  for (std::int32_t v = 0; v + 1 < std::ssize(begin_); ++v) {
    std::int32_t* const windows = windows_.data() + begin_[v] * pieces;
    std::byte* const picks = all_picks + begin_[v] * step_bytes;
    const auto place = [=](int step, int piece, std::int32_t window) {
      windows[step * pieces + piece] = window * form.source_bytes;
    };
    const auto take = [=](int step, int lane, int slot, std::int32_t tap, std::int32_t item) {
      std::byte* const at =
          picks + step * step_bytes + lane * form.target_bytes + slot_offsets[slot];
      const Slot picked = indices.first + indices.second * Slot(item);
      std::memcpy(at, &picked, sizeof(Slot));
      if (weights) std::memcpy(at + form.vector_bytes, weights + tap * sizeof(Slot), sizeof(Slot));
    };
    walk.visit(v, last_window, place, take);
  }
}

ShuffleView ShuffleTable::view() const {
  using enum ShuffleView::Sum;
  const bool widens = form_.source_bytes < form_.target_bytes;
  return {.sum = copies_       ? copy
                 : form_.pairs ? byte_pairs
                 : widens      ? integers
                               : reals,
          .picks_words = form_.window_bytes > kPieceBytes,
          .even_steps = even_steps_,
          .picks_per_step = form_.picks,
          .begin = begin_.data(),
          .windows = windows_.data(),
          .picks = picks_.data<std::uint8_t>()};
}

}  // namespace pyinterp::plan
