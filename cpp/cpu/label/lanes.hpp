// A vector of labels, as one or two vectors of 32-bit words, so that it has as many lanes as a
// vector of float32 weights.
#pragma once

#include "cpu/item_bits.hpp"
#include "cpu/simd/transpose.hpp"
#include "plan/label/rules.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

using plan::Label;
using plan::LabelKind;
using plan::LabelRules;

inline constexpr int kLabelLanes = kLanes<float>;
inline constexpr int kAllLabelLanes = (1 << kLabelLanes) - 1;

template <int Count>
struct Labels {
  Ints words[Count];  // the highest first

  template <class Word>
  PYINTERP_INLINE static Labels of(Word word) {
    Labels result;
    PYINTERP_UNROLL
    for (int w = 0; w < Count; ++w) result.words[w] = word(w);
    return result;
  }

  PYINTERP_INLINE static Labels all(Label label) {
    return of([=](int w) { return Ints{} + static_cast<std::int32_t>(label >> (32 - 32 * w)); });
  }

  PYINTERP_INLINE Label lane(int l) const {
    const Label low = Count == 2 ? static_cast<std::uint32_t>(words[Count - 1][l]) : 0;
    return static_cast<Label>(words[0][l]) << 32 | low;
  }

  PYINTERP_INLINE Ints operator==(const Labels& other) const {
    return (words[0] == other.words[0]) & (words[Count - 1] == other.words[Count - 1]);
  }

  PYINTERP_INLINE Labels unless(Ints mask, const Labels& other) const {
    return of([&](int w) { return choose(mask, other.words[w], words[w]); });
  }
};

template <class Item>
using LabelsOf = Labels<sizeof(Item) == 8 ? 2 : 1>;

template <class Item>
inline constexpr int kSpareBits = sizeof(Item) < 4 ? 32 - 8 * sizeof(Item) : 0;

template <class Item>
PYINTERP_INLINE LabelsOf<Item> load_labels(const std::byte* items) {
  if constexpr (sizeof(Item) < 4) {
    return {Ints(Words(widen<Item>(items)) << kSpareBits<Item>)};
  } else if constexpr (sizeof(Item) == 4) {
    return {load<Ints>(items)};
  } else {
    Floats words[2];
    load_interleaved<2>(items, words);
    return {Ints(words[1]), Ints(words[0])};
  }
}

template <class Item>
PYINTERP_INLINE void store_labels(std::byte* items, const LabelsOf<Item>& labels) {
  if constexpr (sizeof(Item) < 4) {
    narrow<Item>(items, Ints(Words(labels.words[0]) >> kSpareBits<Item>));
  } else if constexpr (sizeof(Item) == 4) {
    store(items, labels.words[0]);
  } else {
    const Floats words[] = {Floats(labels.words[1]), Floats(labels.words[0])};
    store_interleaved<2>(items, words);
  }
}

// What load_neighbours() reads for each lane.
template <class Item>
inline constexpr int kNeighbourBytes = sizeof(Item) == 8 ? 16 : 8;

// The item at address(lane), and the next.
template <class Item, class Address>
PYINTERP_INLINE void load_neighbours(Address address, LabelsOf<Item>* pair) {
  Floats words[4];
  if constexpr (sizeof(Item) == 8) {
    load_transposed<float>(address, words);
    pair[0] = {Ints(words[1]), Ints(words[0])};
    pair[1] = {Ints(words[3]), Ints(words[2])};
  } else {
    load_transposed_pair(address, words);
    const Words first = Words(words[0]);
    pair[0] = {Ints(first << kSpareBits<Item>)};
    if constexpr (sizeof(Item) == 4) {
      pair[1] = {Ints(words[1])};
    } else {
      pair[1] = {Ints(first >> 8 * sizeof(Item) << kSpareBits<Item>)};
    }
  }
}

// The same at row + starts[lane] * sizeof(Item), for any row. Where the lanes of each piece read
// near each other, one load serves them all.
template <class Item>
class NeighbourLoader {
 public:
  PYINTERP_INLINE explicit NeighbourLoader(const std::int32_t* starts) : starts_(starts) {
    if constexpr (kMayPick) {
      const auto all = load<Floats>(starts);
      const Words steps = Words(all) - Words(shuffle<0, 0, 0, 0>(all, all));
      picks_ = !lane_bits(steps > std::uint32_t{kPieceBytes / sizeof(Item) - 2});
      constexpr std::uint32_t kZeros = (0x01010101ull * kPickZero) >> 8 * sizeof(Item);
      indices_ = steps * kStep + (0x03020100u << kSpareBits<Item> | kZeros);
    }
  }

  PYINTERP_INLINE void operator()(const std::byte* row, LabelsOf<Item>* pair) const {
    const auto address = [&](int lane) { return row + starts_[lane] * sizeof(Item); };
    if constexpr (kMayPick) {
      if (picks_) {
        const auto items = Bytes(load_pieces([&](int piece) { return address(4 * piece); }));
        pair[0] = {Ints(pick(items, Bytes(indices_)))};
        pair[1] = {Ints(pick(items, Bytes(indices_ + kStep)))};
        return;
      }
    }
    load_neighbours<Item>(address, pair);
  }

 private:
  static constexpr bool kMayPick = kPicksBytes && sizeof(Item) <= 4;
  // Moves the indices of a lane's bytes on by an item.
  static constexpr std::uint32_t kStep = std::uint32_t{0x01010101u * sizeof(Item)}
                                         << kSpareBits<Item>;

  const std::int32_t* starts_;
  bool picks_ = false;
  Words indices_{};
};

template <class V>
PYINTERP_INLINE V only_where(Ints mask, V values) {
  return V(mask & Ints(values));
}

// Calls visit(lane) for each bit that is set.
template <class Visit>
PYINTERP_INLINE void for_each_lane(int lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
