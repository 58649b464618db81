#include "plan/shuffle_table.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

namespace pyinterp::plan {
namespace {

constexpr int kMaxLanes = 64;
constexpr std::int32_t kNoTap = std::numeric_limits<std::int32_t>::max();

template <class Item>
AlignedBytes aligned_copy(const std::vector<Item>& items) {
  AlignedBytes bytes(items.size() * sizeof(Item));
  std::copy(items.begin(), items.end(), bytes.data<Item>());
  return bytes;
}

// The taps that one lane of a vector has yet to add.
struct Lane {
  std::int32_t tap, last_tap, channel;
};

}  // namespace

ShuffleTable::ShuffleTable(const TableView& table, const LineShape& line) {
  switch (line.item_bytes) {
    case 1:
      build<std::uint8_t>(table, line);
      break;
    case 2:
      build<std::uint16_t>(table, line);
      break;
    case 4:
      build<std::uint32_t>(table, line);
      break;
    default:
      build<std::uint64_t>(table, line);
  }
  even_out_steps(line.vector_bytes);
}

// Pads each vector to the same few steps, where unrolling saves more than the idle steps cost.
void ShuffleTable::even_out_steps(int vector_bytes) {
  const std::size_t vectors = begin_.size() - 1, size = vector_bytes, pieces = size / kPieceBytes;
  std::int32_t most = 0;
  for (std::size_t v = 0; v < vectors; ++v) most = std::max(most, begin_[v + 1] - begin_[v]);
  const std::size_t steps = most * vectors, idle = steps - begin_.back();
  if (most > kMaxEvenSteps || 2 * idle > vectors) return;
  even_steps_ = most;
  if (idle == 0) return;

  const auto spread = [&]<class T>(const T* from, T* to, std::size_t per_step, T padding) {
    std::fill_n(to, steps * per_step, padding);
    for (std::size_t v = 0; v < vectors; ++v) {
      std::copy(from + begin_[v] * per_step, from + begin_[v + 1] * per_step,
                to + v * most * per_step);
    }
  };
  const auto spread_bytes = [&](AlignedBytes& bytes, std::uint8_t padding) {
    const AlignedBytes packed = std::exchange(bytes, AlignedBytes(steps * size));
    spread(packed.data<const std::uint8_t>(), bytes.data<std::uint8_t>(), size, padding);
  };
  const auto windows = std::exchange(windows_, std::vector<std::int32_t>(steps * pieces));
  spread(windows.data(), windows_.data(), pieces, 0);
  spread_bytes(picks_, kPickZero);
  if (weights_.data()) spread_bytes(weights_, 0);
  for (std::size_t v = 0; v <= vectors; ++v) begin_[v] = static_cast<std::int32_t>(v) * most;
}

// Each step puts a piece's window at the lowest tap still wanted, and serves every lane whose next
// tap lies in it. The others pick zero, never a sample, so that a NaN meets no zero weight.
template <class Item>
void ShuffleTable::build(const TableView& table, const LineShape& line) {
  constexpr int kPieceLanes = kPieceBytes / sizeof(Item);
  constexpr Item kEachByte = std::numeric_limits<Item>::max() / 0xff;
  constexpr std::array<std::uint8_t, 8> kByteNumbers{0, 1, 2, 3, 4, 5, 6, 7};
  Item first_item;
  std::memcpy(&first_item, kByteNumbers.data(), sizeof(Item));

  const auto channels = static_cast<std::int32_t>(line.channels);
  const int lane_count = line.vector_bytes / line.item_bytes;
  const std::int32_t items = table.targets * channels;
  const auto last_window = static_cast<std::int32_t>(line.sources) * channels - kPieceLanes;
  const auto* const tap_weights = static_cast<const std::byte*>(table.weights);
  const auto wanted = [&](const Lane& lane) {
    return lane.tap < lane.last_tap ? table.sources[lane.tap] * channels + lane.channel : kNoTap;
  };

  std::vector<Item> picks, weights;
  picks.reserve(static_cast<std::size_t>(table.begin[table.targets] * channels + 8 * lane_count));
  weights.reserve(picks.capacity());
  std::int32_t steps = 0;
  for (std::int32_t start = 0; start < items; start += lane_count) {
    std::array<Lane, kMaxLanes> lanes;
    std::int32_t taps_left = 0;
    std::int32_t target = std::min(start, items - lane_count) / channels;
    std::int32_t channel = std::min(start, items - lane_count) % channels;
    for (int l = 0; l < lane_count; ++l) {
      lanes[l] = {table.begin[target], table.begin[target + 1], channel};
      taps_left += lanes[l].last_tap - lanes[l].tap;
      if (++channel == channels) channel = 0, ++target;
    }
    do {
      for (Lane* piece = lanes.data(); piece < lanes.data() + lane_count; piece += kPieceLanes) {
        std::int32_t window = last_window;
        for (int l = 0; l < kPieceLanes; ++l) window = std::min(window, wanted(piece[l]));
        windows_.push_back(window * line.item_bytes);
        for (int l = 0; l < kPieceLanes; ++l) {
          const std::int32_t offset = wanted(piece[l]) - window;
          Item pick = kEachByte * kPickZero, weight = 0;
          if (offset < kPieceLanes) {
            pick = static_cast<Item>(first_item + kEachByte * (offset * sizeof(Item)));
            if (tap_weights) {
              std::memcpy(&weight, tap_weights + piece[l].tap * sizeof(Item), sizeof(Item));
            }
            ++piece[l].tap;
            --taps_left;
          }
          picks.push_back(pick);
          if (tap_weights) weights.push_back(weight);
        }
      }
      ++steps;
    } while (taps_left > 0);
    begin_.push_back(steps);
  }
  picks_ = aligned_copy(picks);
  if (tap_weights) weights_ = aligned_copy(weights);
}

ShuffleView ShuffleTable::view() const {
  return {static_cast<std::int32_t>(begin_.size()) - 1,
          even_steps_,
          begin_.data(),
          windows_.data(),
          picks_.data<std::uint8_t>(),
          weights_.data()};
}

}  // namespace pyinterp::plan
