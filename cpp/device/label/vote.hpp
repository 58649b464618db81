// One thread's vote. A ballot is a function that calls visit(label, weight) for each tap of a
// weight above zero, as often as it is asked to.
#pragma once

#include "device/label/items.hpp"

namespace pyinterp::device {

struct Winner {
  enum Outcome { is_label, is_fill, is_undecided } outcome;
  Label label;
};

// Weights are summed in fixed point, where they do not drift, and none becomes zero.
inline constexpr float kWholeWeight = 0x1p56f;

PYINTERP_DEVICE std::int64_t fixed_weight(float weight) {
  return static_cast<std::int64_t>(weight * kWholeWeight) | 1;
}

template <class Key, class Ballot>
class Vote {
 public:
  PYINTERP_DEVICE Vote(const plan::LabelRules& rules, const Ballot& ballot, float fill_weight)
      : rules_(rules), ballot_(ballot), fill_weight_(fill_weight) {}

  // Each pass over the taps counts the few smallest labels that are left.
  PYINTERP_DEVICE Winner count_in_registers(int most_passes) {
    Label any_bits = 0, all_bits = ~Label{0};
    ballot_([&](Label label, float) { any_bits |= label, all_bits &= label; });
    if (any_bits == all_bits && fill_weight_ == 0) return {Winner::is_label, any_bits};

    Key lowest = kLowestKey;
    PYINTERP_KEEP_LOOP
    for (int pass = 0; pass < most_passes; ++pass) {
      Key keys[kAtOnce];
      std::int64_t weights[kAtOnce], left = 0;
      repeat<true>(kAtOnce, [&](int k) { keys[k] = kHighestKey, weights[k] = 0; });
      for_each_vote([&](Key key, std::int64_t weight) {
        if (key < lowest) return;
        // Keys stay in order. What falls off the end is larger than them all, and never comes back.
        repeat<true>(kAtOnce, [&](int k) {
          const Key kept = keys[k];
          const std::int64_t sum = weights[k];
          weights[k] = key == kept ? sum + weight : key < kept ? weight : sum;
          weight = key == kept ? 0 : key < kept ? sum : weight;
          keys[k] = lesser(key, kept);
          key = key == kept ? kHighestKey : greater(key, kept);
        });
        left += weight;
      });
      repeat<true>(kAtOnce, [&](int k) { consider(keys[k], weights[k]); });
      if (left == 0 || share_of(left) < most_ * plan::kTiedShare) return winner();
      lowest = keys[kAtOnce - 1] + 1;
    }
    return {Winner::is_undecided, 0};
  }

  // There are more slots than labels.
  PYINTERP_DEVICE Winner count_in_table(TallySlot* slots, int log2_slots) {
    const std::uint64_t last = (std::uint64_t{1} << log2_slots) - 1;
    for (std::uint64_t s = 0; s <= last; ++s) slots[s] = {};
    for_each_vote([&](Key key, std::int64_t weight) {
      const auto bits = static_cast<std::uint64_t>(key);
      std::uint64_t s = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - log2_slots);
      while (slots[s].weight != 0 && slots[s].key != key) s = (s + 1) & last;
      slots[s] = {key, slots[s].weight + weight};
    });
    for (std::uint64_t s = 0; s <= last; ++s) {
      consider(static_cast<Key>(slots[s].key), slots[s].weight);
    }
    return winner();
  }

 private:
  static constexpr int kAtOnce = 4, kSpareBits = 64 - 8 * sizeof(Key);
  static constexpr Key kHighestKey = INT64_MAX >> kSpareBits, kLowestKey = -kHighestKey - 1;

  PYINTERP_DEVICE Key key_of(Label label) const {
    return static_cast<Key>(rules_.key(label) >> kSpareBits);
  }
  PYINTERP_DEVICE static plan::LabelKey widened(Key key) {
    return static_cast<plan::LabelKey>(static_cast<std::uint64_t>(key) << kSpareBits);
  }
  PYINTERP_DEVICE static float share_of(std::int64_t weight) {
    return static_cast<float>(weight) * (1 / kWholeWeight);
  }

  template <class Visit>
  PYINTERP_DEVICE void for_each_vote(Visit visit) const {
    ballot_([&](Label label, float weight) { visit(key_of(label), fixed_weight(weight)); });
    if (fill_weight_ > 0 && !rules_.has_foreign_fill()) {
      visit(key_of(rules_.fill), fixed_weight(fill_weight_));
    }
  }

  PYINTERP_DEVICE void consider(Key key, std::int64_t weight) {
    if (weight == 0) return;
    const float standing = rules_.standing(rules_.is_nan(widened(key)), share_of(weight));
    const bool ties = standing >= most_ * plan::kTiedShare && key < leader_;
    if (ties || standing * plan::kTiedShare > most_) leader_ = key;
    most_ = greater(most_, standing);
  }

  PYINTERP_DEVICE Winner winner() const {
    if (rules_.has_foreign_fill() && fill_weight_ > 0) {
      const float standing = rules_.standing(rules_.fill_is_nan, fill_weight_);
      const bool ties =
          standing >= most_ * plan::kTiedShare && rules_.fill_wins_tie_with(widened(leader_));
      if (ties || standing * plan::kTiedShare > most_) return {Winner::is_fill, 0};
    }
    // An integer's key is the label, but for its sign.
    if (rules_.is_integer()) {
      return {Winner::is_label, static_cast<Label>(rules_.key(widened(leader_)))};
    }
    Winner first{Winner::is_fill, 0};
    ballot_([&](Label label, float) {
      if (first.outcome == Winner::is_fill && key_of(label) == leader_) {
        first = {Winner::is_label, label};
      }
    });
    return first;
  }

  const plan::LabelRules& rules_;
  const Ballot& ballot_;
  float fill_weight_;
  Key leader_ = kHighestKey;
  float most_ = 0;
};

template <class Real, class Index>
PYINTERP_DEVICE void store_winner(const LabelItems& items, void* array, Index offset,
                                  const Winner& winner) {
  if (winner.outcome == Winner::is_fill) {
    store_bits(array, items.target_size, offset, items.fill_bits);
  } else {
    store_label<Real>(items, array, offset, winner.label);
  }
}

}  // namespace pyinterp::device
