// What makes two items one label, and which label wins. Plain data only: every backend includes it.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// An item in the highest bits, with zeros below, so that all sizes compare alike.
using Label = std::uint64_t;
// Equal for equal labels, and in their order. The high word is enough for items of up to 4 bytes.
using LabelKey = std::int64_t;

inline constexpr Label kLabelSign = Label{1} << 63;
inline constexpr LabelKey kNanKey = INT64_MIN;

// A label with this part of the largest weight is tied with it. float32 sums of equal weights
// differ by less.
inline constexpr float kTiedShare = 1 - 0x1p-19f;

enum class LabelKind { signed_integer, unsigned_integer, boolean, real };

// With a dtype of its own, the result may hold a fill value that the source cannot.
enum class FillPlace { at_label, below_label, above_label };

struct LabelRules {
  int item_size;
  LabelKind kind;
  Label infinity;   // of a real
  float nan_limit;  // NaN wins with more weight than this, and otherwise has no vote

  Label fill;  // the nearest label
  FillPlace fill_place;
  bool fill_is_nan;
  Label fill_result;  // written where the fill value wins

  PYINTERP_INLINE bool is_integer() const { return kind <= LabelKind::unsigned_integer; }
  PYINTERP_INLINE bool has_foreign_fill() const { return fill_place != FillPlace::at_label; }

  // Both zeros are one label, as are all NaNs, and all the bytes that are true.
  PYINTERP_INLINE LabelKey key(Label label) const {
    if (kind == LabelKind::signed_integer) return static_cast<LabelKey>(label);
    if (kind == LabelKind::unsigned_integer) return static_cast<LabelKey>(label ^ kLabelSign);
    if (kind == LabelKind::boolean) return label != 0 ? LabelKey{1} << 32 : 0;
    const auto magnitude = static_cast<LabelKey>(label & ~kLabelSign);
    if (magnitude > static_cast<LabelKey>(infinity)) return kNanKey;
    return label & kLabelSign ? -magnitude : magnitude;
  }

  PYINTERP_INLINE bool is_nan(LabelKey label_key) const {
    return kind == LabelKind::real && label_key == kNanKey;
  }

  // What a label's weight counts for.
  template <class Real>
  PYINTERP_INLINE Real standing(bool is_nan_label, Real weight) const {
    return !is_nan_label ? weight : weight > nan_limit ? Real(2) : Real(-1);
  }

  PYINTERP_INLINE bool fill_wins_tie_with(LabelKey other) const {
    return fill_place == FillPlace::above_label ? key(fill) < other : key(fill) <= other;
  }
};

template <class Item>
PYINTERP_INLINE Label label_of(Item item) {
  return Label{item} << (64 - 8 * sizeof(Item));
}

template <class Item>
PYINTERP_INLINE Item item_of(Label label) {
  return static_cast<Item>(label >> (64 - 8 * sizeof(Item)));
}

}  // namespace pyinterp::plan
