#include "plan/separable/shuffle_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

namespace pyinterp::plan {
namespace {

constexpr int kMaxLanes = 64;
constexpr std::int32_t kNoTap = std::numeric_limits<std::int32_t>::max();

// The taps that one lane of a vector has yet to add, and the source item of the first.
struct Lane {
  std::int32_t tap, last_tap, channel, wanted;
};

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

ShuffleTable::ShuffleTable(const TableView& table, std::int64_t sources, const ShuffleForm& form)
    : form_(form), copies_(!table.weights), pick_bytes_((copies_ ? 1 : 2) * form.vector_bytes) {
  switch (form.pairs ? 2 : form.target_bytes) {
    case 1:
      build<std::uint8_t>(table, sources);
      break;
    case 2:
      build<std::uint16_t>(table, sources);
      break;
    case 4:
      build<std::uint32_t>(table, sources);
      break;
    default:
      build<std::uint64_t>(table, sources);
  }
  even_out_steps();
}

// Idle lanes pick zero, never a sample, so that a NaN meets no zero weight.
std::uint8_t* ShuffleTable::append_idle_step() {
  const std::size_t pieces = form_.windows(), size = form_.picks * pick_bytes_;
  const std::size_t offset = windows_.size() / pieces * size;
  windows_.resize(windows_.size() + pieces);
  picks_.resize((offset + size + kCacheLine - 1) / kCacheLine);
  std::uint8_t* const step = reinterpret_cast<std::uint8_t*>(picks_.data()) + offset;
  for (std::size_t at = 0; at < size; at += pick_bytes_) {
    std::memset(step + at, kPickZero, form_.vector_bytes);
  }
  return step;
}

// Pads each vector to the same few steps, where unrolling saves more than the idle steps cost.
void ShuffleTable::even_out_steps() {
  const std::size_t vectors = begin_.size() - 1;
  std::int32_t most = 0;
  for (std::size_t v = 0; v < vectors; ++v) most = std::max(most, begin_[v + 1] - begin_[v]);
  const std::size_t idle = most * vectors - begin_.back();
  if (most > kMaxEvenSteps || 3 * idle > vectors) return;
  even_steps_ = most;
  if (idle == 0) return;

  const std::size_t pieces = form_.windows(), size = form_.picks * pick_bytes_;
  const auto windows = std::exchange(windows_, {});
  const auto picks = std::exchange(picks_, {});
  for (std::size_t v = 0; v < vectors; ++v) {
    for (std::int32_t step = begin_[v]; step < begin_[v] + most; ++step) {
      std::uint8_t* const copy = append_idle_step();
      if (step >= begin_[v + 1]) continue;
      std::memcpy(copy, reinterpret_cast<const std::uint8_t*>(picks.data()) + step * size, size);
      std::copy_n(windows.begin() + step * pieces, pieces, windows_.end() - pieces);
    }
  }
  for (std::size_t v = 0; v <= vectors; ++v) begin_[v] = static_cast<std::int32_t>(v) * most;
}

// Each step puts a piece's window at the lowest tap still wanted, and gives every lane as many of
// its next taps as lie there and fit in its slots. A slot holds one tap's indices, or its weight.
template <class Slot>
void ShuffleTable::build(const TableView& table, std::int64_t sources) {
  const auto [first_indices, next_indices] = slot_indices<Slot>(form_);
  const int lane_bytes = form_.target_bytes, lane_count = form_.vector_bytes / lane_bytes;
  const int piece_lanes = form_.window_bytes / lane_bytes,
            window_items = form_.window_bytes / form_.source_bytes;
  const auto channels = static_cast<std::int32_t>(form_.channels);
  const std::int32_t items = table.targets * channels;
  const auto last_window = static_cast<std::int32_t>(sources) * channels - window_items;
  const auto* const weights =
      static_cast<const std::byte*>(table.fixed_weights ? table.fixed_weights : table.weights);
  const auto look_up = [&](Lane& lane) {
    lane.wanted =
        lane.tap < lane.last_tap ? table.sources[lane.tap] * channels + lane.channel : kNoTap;
  };
  const int slots_per_pick = form_.pairs ? 2 : 1, slots = slots_per_pick * form_.picks;
  std::array<std::size_t, 4> slot_offsets;
  for (int s = 0; s < slots; ++s) {
    slot_offsets[s] = s / slots_per_pick * pick_bytes_ + s % slots_per_pick * sizeof(Slot);
  }

  std::int32_t steps = 0;
  for (std::int32_t start = 0; start < items; start += lane_count) {
    std::array<Lane, kMaxLanes> lanes;
    std::int32_t taps_left = 0;
    std::int32_t target = std::min(start, items - lane_count) / channels;
    std::int32_t channel = std::min(start, items - lane_count) % channels;
    for (int l = 0; l < lane_count; ++l) {
      look_up(lanes[l] = {table.begin[target], table.begin[target + 1], channel, 0});
      taps_left += lanes[l].last_tap - lanes[l].tap;
      if (++channel == channels) channel = 0, ++target;
    }
    do {
      std::uint8_t* place = append_idle_step();
      auto window_offset = windows_.end() - lane_count / piece_lanes;
      for (Lane* piece = lanes.data(); piece < lanes.data() + lane_count; piece += piece_lanes) {
        std::int32_t window = last_window;
        for (int l = 0; l < piece_lanes; ++l) window = std::min(window, piece[l].wanted);
        *window_offset++ = window * form_.source_bytes;
        for (Lane* lane = piece; lane < piece + piece_lanes; ++lane, place += lane_bytes) {
          for (int s = 0; s < slots && lane->wanted - window < window_items; ++s, --taps_left) {
            const Slot indices = first_indices + next_indices * Slot(lane->wanted - window);
            std::memcpy(place + slot_offsets[s], &indices, sizeof(Slot));
            if (weights) {
              std::memcpy(place + slot_offsets[s] + form_.vector_bytes,
                          weights + lane->tap * sizeof(Slot), sizeof(Slot));
            }
            ++lane->tap;
            look_up(*lane);
          }
        }
      }
      ++steps;
    } while (taps_left > 0);
    begin_.push_back(steps);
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
          .picks = reinterpret_cast<const std::uint8_t*>(picks_.data())};
}

}  // namespace pyinterp::plan
