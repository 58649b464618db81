// The vote of one target with a wide filter. Lanes hold its taps, and each sweep weighs one label.
#pragma once

#include "cpu/label/kernels.hpp"
#include "cpu/label/vote.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Item>
class WindowVote {
 public:
  // `scratch` holds a vector for each row, and another for each vector of taps.
  PYINTERP_INLINE WindowVote(const LabelRows& job, const LabelLine& line, std::byte* scratch)
      : job_(job),
        line_(line),
        row_weights_(reinterpret_cast<Ints*>(scratch)),
        counted_(row_weights_ + job.row_count),
        heaviest_(job.rows) {
    for (Index r = 0; r < job.row_count; ++r) {
      row_weights_[r] = Ints{} + fixed_weight(job.rows[r].weight);
      if (job.rows[r].weight > heaviest_->weight) heaviest_ = job.rows + r;
    }
  }

  PYINTERP_INLINE Label winner(int target) const {
    const LabelRules& rules = *job_.rules;
    const std::byte* const window = job_.source + line_.starts[target] * sizeof(Item);
    const float* const weights = line_.weights + Index{target} * line_.taps;
    const double fill = job_.fill_weight + (1 - job_.fill_weight) * line_.fills[target];
    const bool may_be_nan =
        (rules.fill_is_nan && fill > 0) || (rules.kind == LabelKind::real && holds_nan(window));

    Label label = plan::label_of(load<Item>(job_.source + heaviest_->offset +
                                            line_.target_spans[target].centre * sizeof(Item)));
    Sweep sweep = weigh<true>(window, weights, label);
    if (sweep.weight > kClearMajority && !may_be_nan) return label;

    Label labels[kMaxSweeps];
    float shares[kMaxSweeps];
    for (int count = 1; count <= kMaxSweeps; ++count) {
      labels[count - 1] = label;
      shares[count - 1] = sweep.weight;
      if (sweep.next == label) {
        for (int k = 0; k < count; ++k) {
          if (shares[k] > 0) job_.tally->add(labels[k], shares[k]);
        }
        return job_.tally->elect(fill);
      }
      label = sweep.next;
      sweep = weigh<false>(window, weights, label);
      if (sweep.weight > kClearMajority && !may_be_nan) return label;
    }
    tally_taps(window, weights);
    return job_.tally->elect(fill);
  }

 private:
  using L = LabelsOf<Item>;
  // More would take longer than the tally does.
  static constexpr int kMaxSweeps = 6;

  struct Sweep {
    float weight;
    Label next;  // one that has not been weighed, or else the same
  };

  template <bool IsFirst>
  PYINTERP_INLINE Sweep weigh(const std::byte* window, const float* weights, Label label) const {
    const L candidate = L::all(label);
    const LabelTap* const rows = job_.rows;
    const Index row_count = job_.row_count;
    const Ints* const row_weights = row_weights_;
    Ints* counted = counted_;
    L next = candidate;
    double total = 0;
    for (int t = 0; t < line_.taps; t += kLabelLanes, window += kLabelLanes * sizeof(Item)) {
      L other = candidate;
      Ints sums{};
      for (Index r = 0; r < row_count; ++r, ++counted) {
        const L labels = load_labels<Item>(window + rows[r].offset);
        const Ints is_candidate = labels == candidate;
        sums += is_candidate & row_weights[r];
        *counted = IsFirst ? is_candidate : is_candidate | *counted;
        other = labels.unless(*counted, other);
      }
      const auto column_weights = load<Floats>(weights + t);
      total += sum_of_lanes(__builtin_convertvector(sums, Floats) * column_weights);
      next = other.unless((other == candidate) | (column_weights == 0), next);
    }
    const int lane = __builtin_ctz(~lane_bits(next == candidate)) % kLabelLanes;
    return {static_cast<float>(total / kWholeWeight), next.lane(lane)};
  }

  bool holds_nan(const std::byte* window) const {
    Ints found{};
    for (Index r = 0; r < job_.row_count; ++r) {
      for (int t = 0; t < line_.taps; t += kLabelLanes) {
        found |=
            is_nan(*job_.rules, load_labels<Item>(window + job_.rows[r].offset + t * sizeof(Item)));
      }
    }
    return lane_bits(found);
  }

  void tally_taps(const std::byte* window, const float* weights) const {
    for (int t = 0; t < line_.taps; ++t) {
      if (weights[t] == 0) continue;
      job_.tally->add_taps(window + t * sizeof(Item), job_.rows, job_.row_count, weights[t]);
    }
  }

  const LabelRows& job_;
  const LabelLine& line_;
  Ints *row_weights_, *counted_;
  const LabelTap* heaviest_;
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
