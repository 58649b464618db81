// What makes two items one label, and which labels lead; ranks.hpp breaks their ties. Plain data
// only: every backend includes it.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// An item in the highest bits, with zeros below, so that all sizes compare alike.
using Label = std::uint64_t;
// Equal for equal labels. The high word is enough for items of up to 4 bytes.
using LabelKey = std::int64_t;

inline constexpr Label kLabelSign = Label{1} << 63;
inline constexpr Label kTrueLabel = Label{1} << 56;
inline constexpr LabelKey kNanKey = INT64_MIN;  // the bits of -0.0, whose key is 0

// A label with this part of the largest weight is tied with it. float32 sums of equal weights
// differ by less.
inline constexpr float kTiedShare = 1 - 0x1p-19f;
// The same between two labels, as the difference of their weights.
inline constexpr float kTiedLead = (1 - kTiedShare) / 2;

// What NaN counts for below its limit: less than any label that has a weight.
inline constexpr float kLosingNan = 0x1p-100f;

enum class LabelKind { signed_integer, unsigned_integer, boolean, real };

struct LabelRules {
  int item_size;
  LabelKind kind;
  Label infinity;   // of a real
  float nan_limit;  // NaN wins with more weight than this, or if it is alone

  Label fill;  // the nearest label
  // With a dtype of its own, the result may hold a fill value that the source cannot.
  bool has_foreign_fill;
  bool fill_is_nan;
  Label fill_result;  // written where the fill value wins

  // Bools give bools. The weight of true, less that of false, is then all that is counted.
  bool is_binary;
  float
      fill_lead;  // what the fill value adds to that for each unit of weight: it may be a fraction

  PYINTERP_INLINE bool is_integer() const { return kind <= LabelKind::unsigned_integer; }

  // Both zeros are one label, as are all NaNs, and all the bytes that are true.
  PYINTERP_INLINE LabelKey key(Label label) const {
    if (is_integer()) return static_cast<LabelKey>(label);
    if (kind == LabelKind::boolean) return static_cast<LabelKey>(label != 0 ? kTrueLabel : 0);
    const Label magnitude = label & ~kLabelSign;
    return magnitude > infinity ? kNanKey : magnitude == 0 ? 0 : static_cast<LabelKey>(label);
  }

  PYINTERP_INLINE bool is_nan(LabelKey label_key) const {
    return kind == LabelKind::real && label_key == kNanKey;
  }

  // What a label's weight counts for.
  template <class Real>
  PYINTERP_INLINE Real standing(bool is_nan_label, Real weight) const {
    return !is_nan_label ? weight : weight > nan_limit ? Real(2) : Real(kLosingNan);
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
