// A vote among a few taps in each lane, by comparing them in pairs. It has no branch on the data,
// and decides as Tally does.
#pragma once

#include "cpu/label/lanes.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <int Count>
PYINTERP_INLINE Ints is_nan(const LabelRules& rules, const Labels<Count>& labels) {
  const Ints magnitude = labels.words[0] & INT32_MAX;
  const auto infinity = static_cast<std::int32_t>(rules.infinity >> 32);
  if constexpr (Count == 1) return magnitude > infinity;
  return (magnitude > infinity) | ((magnitude == infinity) & (labels.words[Count - 1] != 0));
}

// Keys have the order and the equality of LabelRules::key(). For integers this is its own inverse.
template <bool IsInteger, int Count>
PYINTERP_INLINE Labels<Count> keys_of(const LabelRules& rules, const Labels<Count>& labels) {
  using L = Labels<Count>;
  constexpr Label kLowSign = plan::kLabelSign >> 32;
  const auto flipped = [](const L& a, const L& b) PYINTERP_LAMBDA {
    return L::of([&](int w) { return a.words[w] ^ b.words[w]; });
  };
  if constexpr (IsInteger) {
    const bool is_signed = rules.kind == LabelKind::signed_integer;
    return flipped(labels, L::all(is_signed ? kLowSign : kLowSign | plan::kLabelSign));
  }
  if (rules.kind == LabelKind::boolean) return L::of([&](int) { return -(labels.words[0] != 0); });
  L magnitude = labels;
  magnitude.words[0] &= INT32_MAX;
  const Ints is_negative = (labels.words[0] < 0) & ~(magnitude == L{});
  const L signs = flipped(L::of([&](int) { return is_negative; }), L::all(kLowSign));
  return flipped(magnitude, signs).unless(is_nan(rules, labels), L::all(plan::kLabelSign));
}

PYINTERP_INLINE Floats standing_of_nan(const LabelRules& rules, Floats weights) {
  return weights > rules.nan_limit ? Floats{} + 2 : Floats{} - 1;
}

template <bool IsInteger, int Taps, int Count>
Labels<Count> vote_as(const LabelRules& rules, const Labels<Count>* labels, const Floats* weights,
                      const Floats* fill_weight) {
  using L = Labels<Count>;
  L keys[Taps];
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) keys[t] = keys_of<IsInteger>(rules, labels[t]);

  // The first tap of a label gets its whole weight, and the later ones get less.
  Floats totals[Taps], most{};
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    totals[t] = weights[t];
    PYINTERP_UNROLL
    for (int u = t + 1; u < Taps; ++u) totals[t] += only_where(keys[t] == keys[u], weights[u]);
    if (!IsInteger && rules.kind == LabelKind::real) {
      totals[t] = choose(is_nan(rules, labels[t]), standing_of_nan(rules, totals[t]), totals[t]);
    }
    most = max(most, totals[t]);
  }

  const L fill = fill_weight ? keys_of<IsInteger>(rules, L::all(rules.fill)) : L{};
  Floats fill_total{};
  if (fill_weight) {
    fill_total = *fill_weight;
    for (int t = 0; t < Taps && !rules.has_foreign_fill(); ++t) {
      fill_total += only_where(keys[t] == fill, weights[t]);
    }
    if (rules.fill_is_nan) fill_total = standing_of_nan(rules, fill_total);
  }

  const Floats tied = max(most, fill_total) * plan::kTiedShare;
  L least = L::of([](int) { return Ints{} + INT32_MAX; });
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    if constexpr (Count == 1) {
      least = least.unless(totals[t] >= tied, {min(keys[t].words[0], least.words[0])});
    } else {
      least = least.unless((totals[t] >= tied) & (keys[t] < least), keys[t]);
    }
  }

  L winners = keys_of<true>(rules, least);
  for (int t = Taps - 1; !IsInteger && t >= 0; --t) {
    winners = winners.unless((keys[t] == least) & (weights[t] > 0), labels[t]);
  }
  if (!fill_weight) return winners;
  const Ints precedes =
      rules.fill_place == plan::FillPlace::above_label ? fill < least : ~(least < fill);
  const Ints fill_wins = (*fill_weight > 0) & (fill_total >= tied) & (precedes | (most < tied));
  return winners.unless(fill_wins, L::all(rules.fill_result));
}

// `fill_weight` may be null. A tap of zero weight may hold anything.
template <int Taps, int Count>
PYINTERP_INLINE Labels<Count> vote(const LabelRules& rules, const Labels<Count>* labels,
                                   const Floats* weights, const Floats* fill_weight) {
  if (rules.is_integer()) {
    return vote_as<true, Taps>(rules, labels, weights, fill_weight);
  }
  return vote_as<false, Taps>(rules, labels, weights, fill_weight);
}

// Sums of many weights are made in fixed point, where they do not drift.
inline constexpr double kWholeWeight = 1 << 30;
// A label with more than this has won, whatever the rounding.
inline constexpr float kClearMajority = 0.501f;

PYINTERP_INLINE std::int32_t fixed_weight(double weight) {
  return max(static_cast<std::int32_t>(weight * kWholeWeight + 0.5), 1);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
