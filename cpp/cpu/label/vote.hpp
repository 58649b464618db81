// A vote among a few taps in each lane, which decides as Tally does. Two labels are weighed first,
// and the taps are compared in pairs only if neither has half of the weight in some lane.
#pragma once

#include "cpu/label/lanes.hpp"
#include "plan/label/ranks.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <int Count>
PYINTERP_INLINE Ints is_nan(const LabelRules& rules, const Labels<Count>& labels) {
  const Ints magnitude = labels.words[0] & INT32_MAX;
  const auto infinity = static_cast<std::int32_t>(rules.infinity >> 32);
  if constexpr (Count == 1) return magnitude > infinity;
  return (magnitude > infinity) | ((magnitude == infinity) & (labels.words[Count - 1] != 0));
}

// Keys are equal where those of LabelRules::key() are.
template <bool IsInteger, int Count>
PYINTERP_INLINE Labels<Count> keys_of(const LabelRules& rules, const Labels<Count>& labels) {
  using L = Labels<Count>;
  if constexpr (IsInteger) return labels;
  if (rules.kind == LabelKind::boolean) return L::of([&](int) { return labels.words[0] != 0; });
  const L negative_zero = L::all(plan::kLabelSign);
  return labels.unless(labels == negative_zero, L{}).unless(is_nan(rules, labels), negative_zero);
}

PYINTERP_INLINE Floats standing_of_nan(const LabelRules& rules, Floats weights) {
  return weights > rules.nan_limit ? Floats{} + 2 : Floats{} + plan::kLosingNan;
}

// A label with more than this has won, whatever the rounding.
inline constexpr float kClearMajority = 0.501f;

// A tap of zero weight may hold anything.
template <int Taps, class L>
struct Ballot {
  L labels[Taps];
  Floats weights[Taps];
  bool has_fill;
  Floats fill_weight;  // zero if it has none
  L favourite;         // one of the labels
  bool is_nearest;     // it is that of the nearest sample in every lane, and so wins any tie
};

template <int Taps>
struct Ties {
  int lanes;  // a bit for each that has a tie
  // If there is one: in those lanes, which taps hold a tied label. The last is the fill value.
  Ints taps[Taps + 1];
};

// Returns the winners of the lanes that have no tie. The favourite wins one with `nearest_total`.
template <bool IsInteger, int Taps, int Count>
[[gnu::noinline]] Labels<Count> count_labels(const LabelRules& rules,
                                             const Ballot<Taps, Labels<Count>>& ballot,
                                             Floats nearest_total, Ties<Taps>& ties) {
  const Labels<Count>* const labels = ballot.labels;
  const Floats* const weights = ballot.weights;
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

  const L fill = ballot.has_fill ? keys_of<IsInteger>(rules, L::all(rules.fill)) : L{};
  Floats fill_total{};
  if (ballot.has_fill) {
    fill_total = ballot.fill_weight;
    for (int t = 0; t < Taps && !rules.has_foreign_fill; ++t) {
      fill_total += only_where(keys[t] == fill, weights[t]);
    }
    if (rules.fill_is_nan) fill_total = standing_of_nan(rules, fill_total);
  }

  const Floats tied = max(most, fill_total) * plan::kTiedShare;
  L leader = keys[Taps - 1];
  PYINTERP_UNROLL
  for (int t = Taps - 2; t >= 0; --t) leader = leader.unless(totals[t] >= tied, keys[t]);
  Floats second{};
  PYINTERP_UNROLL
  for (int t = 1; t < Taps; ++t) second = max(second, only_where(~(keys[t] == leader), totals[t]));
  Ints is_tie = second >= tied, fill_leads{};

  L winners = leader;
  for (int t = Taps - 1; !IsInteger && t >= 0; --t) {
    winners = winners.unless((keys[t] == leader) & (weights[t] > 0), labels[t]);
  }
  if (ballot.has_fill) {
    fill_leads = (ballot.fill_weight > 0) & (fill_total >= tied);
    is_tie |= fill_leads & (most >= tied) & (rules.has_foreign_fill ? ~Ints{} : ~(leader == fill));
    winners = winners.unless(fill_leads, L::all(rules.fill_result));
  }
  winners = winners.unless(nearest_total >= tied, ballot.favourite);
  is_tie &= nearest_total < tied;
  ties.lanes = lane_bits(is_tie);
  if (!ties.lanes) return winners;

  const Ints label_of_fill_leads = rules.has_foreign_fill ? Ints{} : fill_leads;
  PYINTERP_UNROLL
  for (int t = Taps - 1; t >= 0; --t) {
    Floats total = totals[t];
    PYINTERP_UNROLL
    for (int u = t - 1; u >= 0; --u) total = choose(keys[u] == keys[t], totals[u], total);
    ties.taps[t] =
        is_tie & (weights[t] > 0) & ((total >= tied) | (label_of_fill_leads & (keys[t] == fill)));
  }
  ties.taps[Taps] = is_tie & fill_leads;
  return winners;
}

template <int Taps, class L, class RankTaps>
PYINTERP_INLINE L break_ties(const LabelRules& rules, const Ballot<Taps, L>& ballot, L winners,
                             const Ties<Taps>& ties, RankTaps rank_taps) {
  Ints ranks[Taps + 1], lowest = Ints{} + plan::kLastShortRank;
  rank_taps(ranks, ties.lanes);
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    const Ints is_nearer = ties.taps[t] & (ranks[t] < lowest);
    lowest = choose(is_nearer, ranks[t], lowest);
    winners = winners.unless(is_nearer, ballot.labels[t]);
  }
  return winners.unless(ties.taps[Taps] & (ranks[Taps] < lowest), L::all(rules.fill_result));
}

// For LabelRules::is_binary.
template <int Taps, class L, class RankTaps>
PYINTERP_INLINE L vote_for_true(const LabelRules& rules, const Ballot<Taps, L>& ballot,
                                RankTaps rank_taps) {
  Floats lead = ballot.fill_weight * rules.fill_lead;
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    lead = ballot.labels[t].words[0] != 0 ? lead + ballot.weights[t] : lead - ballot.weights[t];
  }
  const Ints is_tie = max(lead, -lead) <= plan::kTiedLead;
  const L winners = L{}.unless(lead > 0, L::all(plan::kTrueLabel));
  if (ballot.is_nearest || !lane_bits(is_tie)) return winners.unless(is_tie, ballot.favourite);
  Ties<Taps> ties;
  ties.lanes = lane_bits(is_tie);
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) ties.taps[t] = is_tie & (ballot.weights[t] > 0);
  ties.taps[Taps] = is_tie & (ballot.fill_weight > 0);
  return break_ties(rules, ballot, winners, ties, rank_taps);
}

// If some lanes have ties that the favourite does not win, rank_taps(ranks, lanes) must give the
// short rank of each tap, and then of the fill value.
template <class Item, int Taps, class L, class RankTaps>
PYINTERP_INLINE L vote(const LabelRules& rules, const Ballot<Taps, L>& ballot, RankTaps rank_taps) {
  if constexpr (sizeof(Item) == 1) {
    if (rules.is_binary) return vote_for_true(rules, ballot, rank_taps);
  }
  L rival = ballot.favourite;
  Floats for_favourite{}, for_rival{};
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    const Ints is_favourite = ballot.labels[t] == ballot.favourite;
    for_favourite = is_favourite ? for_favourite + ballot.weights[t] : for_favourite;
    rival = L::of([&](int w) { return is_favourite ? rival.words[w] : ballot.labels[t].words[w]; });
  }
  bool has_nan = ballot.has_fill && rules.fill_is_nan;
  if (sizeof(Item) > 1 && rules.kind == LabelKind::real) {
    Ints found{};
    PYINTERP_UNROLL
    for (int t = 0; t < Taps; ++t) found |= is_nan(rules, ballot.labels[t]);
    has_nan |= lane_bits(found) != 0;
  }
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t) {
    for_rival = ballot.labels[t] == rival ? for_rival + ballot.weights[t] : for_rival;
  }
  const Ints holds =
      for_favourite >= (ballot.is_nearest ? 0.5f - plan::kTiedLead / 2 : kClearMajority);
  if (!has_nan && lane_bits(holds | (for_rival > kClearMajority)) == kAllLabelLanes) [[likely]]
    return rival.unless(holds, ballot.favourite);

  // A copy, so that the ballot itself can stay in registers.
  Ballot<Taps, L> stored;
  PYINTERP_UNROLL
  for (int t = 0; t < Taps; ++t)
    stored.labels[t] = ballot.labels[t], stored.weights[t] = ballot.weights[t];
  stored.has_fill = ballot.has_fill, stored.fill_weight = ballot.fill_weight,
  stored.favourite = ballot.favourite;
  const Floats nearest_total = ballot.is_nearest && !has_nan ? for_favourite : Floats{} - 1;
  Ties<Taps> ties;
  const L winners = rules.is_integer() ? count_labels<true>(rules, stored, nearest_total, ties)
                                       : count_labels<false>(rules, stored, nearest_total, ties);
  return ties.lanes ? break_ties(rules, stored, winners, ties, rank_taps) : winners;
}

// Sums of many weights are made in fixed point, where they do not drift.
inline constexpr double kWholeWeight = 1 << 30;

PYINTERP_INLINE std::int32_t fixed_weight(double weight) {
  return max(static_cast<std::int32_t>(weight * kWholeWeight + 0.5), 1);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
