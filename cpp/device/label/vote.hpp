// One thread's vote. A ballot goes through the taps of a weight above zero, as often as it is
// asked:
//
//   for_each_weight(visit)   calls visit(label, weight)
//   for_each_rank(visit)     calls visit(label, rank), and returns the rank of the fill value
#pragma once

#include "device/label/items.hpp"

namespace pyinterp::device {

using plan::Rank;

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

  // Each pass over the taps counts the few smallest keys that are left.
  PYINTERP_DEVICE Winner count_in_registers(int most_passes) {
    if (rules_.is_binary) return count_bools();
    Label any_bits = 0, all_bits = ~Label{0};
    ballot_.for_each_weight([&](Label label, float) { any_bits |= label, all_bits &= label; });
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
      repeat<true>(kAtOnce, [&](int k) { raise_lead(standing(keys[k], weights[k])); });
      const bool is_last = left == 0 || share_of(left) < most_ * plan::kTiedShare;
      int leaders = 0;
      Key leader = 0;
      repeat<true>(kAtOnce, [&](int k) {
        if (leads(standing(keys[k], weights[k]))) ++leaders, leader = keys[k];
      });
      // An integer's key is the label.
      if (is_last && leaders == 1 && !has_leader_ && rules_.is_integer() && !foreign_fill_leads()) {
        return {Winner::is_label, static_cast<Label>(widened(leader))};
      }
      if (leaders > 0 || foreign_fill_leads()) {
        find_nearest([&](Key key) {
          bool is_tied = false;
          repeat<true>(kAtOnce, [&](int k) {
            is_tied |= key == keys[k] && leads(standing(key, weights[k]));
          });
          return is_tied;
        });
      }
      if (is_last) return winner_;
      lowest = keys[kAtOnce - 1] + 1;
    }
    return {Winner::is_undecided, 0};
  }

  // There are more slots than labels.
  PYINTERP_DEVICE Winner count_in_table(TallySlot* slots, int log2_slots) {
    const std::uint64_t last = (std::uint64_t{1} << log2_slots) - 1;
    for (std::uint64_t s = 0; s <= last; ++s) slots[s] = {};
    const auto slot_of = [&](Key key) -> TallySlot& {
      const auto bits = static_cast<std::uint64_t>(key);
      std::uint64_t s = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - log2_slots);
      while (slots[s].weight != 0 && slots[s].key != key) s = (s + 1) & last;
      return slots[s];
    };
    for_each_vote([&](Key key, std::int64_t weight) {
      TallySlot& slot = slot_of(key);
      slot = {key, slot.weight + weight};
    });
    for (std::uint64_t s = 0; s <= last; ++s) {
      raise_lead(standing(static_cast<Key>(slots[s].key), slots[s].weight));
    }
    find_nearest([&](Key key) { return leads(standing(key, slot_of(key).weight)); });
    return winner_;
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
    ballot_.for_each_weight(
        [&](Label label, float weight) { visit(key_of(label), fixed_weight(weight)); });
    if (fill_weight_ > 0 && !rules_.has_foreign_fill) {
      visit(key_of(rules_.fill), fixed_weight(fill_weight_));
    }
  }

  PYINTERP_DEVICE Winner count_bools() {
    std::int64_t sum = 0;
    ballot_.for_each_weight([&](Label label, float weight) {
      sum += label ? fixed_weight(weight) : -fixed_weight(weight);
    });
    const float lead = share_of(sum) + fill_weight_ * rules_.fill_lead;
    if (math::fabs(lead) > plan::kTiedLead)
      return {Winner::is_label, lead > 0 ? plan::kTrueLabel : 0};
    find_nearest([](Key) { return true; });
    return winner_;
  }

  PYINTERP_DEVICE float standing(Key key, std::int64_t weight) const {
    return rules_.standing(rules_.is_nan(widened(key)), share_of(weight));
  }
  PYINTERP_DEVICE float standing_of_foreign_fill() const {
    return rules_.has_foreign_fill ? rules_.standing(rules_.fill_is_nan, fill_weight_) : 0;
  }
  PYINTERP_DEVICE bool leads(float share) const {
    return share > 0 && share >= most_ * plan::kTiedShare;
  }
  PYINTERP_DEVICE bool foreign_fill_leads() const { return leads(standing_of_foreign_fill()); }

  PYINTERP_DEVICE void raise_lead(float share) {
    if (share * plan::kTiedShare > most_) has_leader_ = false;
    most_ = greater(most_, share);
  }

  // Among the samples of the tied labels, and the winner so far.
  template <class IsTied>
  PYINTERP_DEVICE void find_nearest(IsTied is_tied) {
    if (!has_leader_) winner_rank_ = Rank::last();
    has_leader_ = true;
    const Rank of_fill = ballot_.for_each_rank([&](Label label, Rank rank) {
      if (!(rank < winner_rank_) || !is_tied(key_of(label))) return;
      winner_ = {Winner::is_label, label}, winner_rank_ = rank;
    });
    if (fill_weight_ == 0 || !(of_fill < winner_rank_)) return;
    if (rules_.has_foreign_fill ? foreign_fill_leads() : is_tied(key_of(rules_.fill))) {
      winner_ = {Winner::is_fill, 0}, winner_rank_ = of_fill;
    }
  }

  const plan::LabelRules& rules_;
  const Ballot& ballot_;
  float fill_weight_;
  float most_ = standing_of_foreign_fill();
  bool has_leader_ = false;  // `winner_` is of a label that still leads
  Winner winner_{Winner::is_fill, 0};
  Rank winner_rank_{};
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
