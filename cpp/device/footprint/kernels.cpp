// Footprints, with a thread for each point and channel. All is in float64.
#include "device/footprint/job.hpp"
#include "device/items.hpp"
#include "plan/footprint/placer.hpp"

namespace pyinterp::device {
namespace {

struct DeviceMath {
  PYINTERP_INLINE static double sqrt(double x) { return math::sqrt(x); }
  PYINTERP_INLINE static double floor(double x) { return math::floor(x); }
  PYINTERP_INLINE static double fmod(double a, double b) { return math::fmod(a, b); }
  PYINTERP_INLINE static double abs(double x) { return math::fabs(x); }
};

struct Modulo {
  PYINTERP_INLINE std::int64_t operator()(std::int64_t index, std::int64_t period) const {
    const std::int64_t rest = index % period;
    return rest < 0 ? rest + period : rest;
  }
};

template <int N>
class PointFootprint {
 public:
  using Operation = FootprintJob::Operation;
  using State = typename plan::Footprint<N>::State;

  PYINTERP_DEVICE PointFootprint(const FootprintJob& job, const Mapping& mapping,
                                 std::int64_t point)
      : job_(job), placer_(s_, mapping, has_slopes()) {
    for (int d = rank() - 1; d >= 0; point /= s_.points[d--].size) {
      index_[d] = point % s_.points[d].size;
      target_ += index_[d] * s_.points[d].target_stride;
    }
    placer_.place(index_, footprint_);
  }

  // The gradient takes all the channels from this one on.
  PYINTERP_DEVICE void run(std::int64_t channel) const {
    const bool is_gradient = job_.operation == Operation::position_gradient;
    if (job_.operation == Operation::measure) return store(channel, plan::area_of(footprint_));
    if (footprint_.state != State::reads) {
      if (job_.operation == Operation::position_tangent) store(channel, 0);
      if (job_.operation != Operation::sample) return;
      const bool is_nan = footprint_.state == State::nan && !is_integer(s_.target_dtype);
      return store(channel, is_nan ? bit_cast<double>(~std::uint64_t{0} >> 1) : fill(channel));
    }
    // One call site serves every operation, as the walk over the taps is much code.
    plan::FootprintGradient<N> gradient;
    plan::Moments<N> ones{};
    for (int pass = 0;; ++pass) {
      plan::Moments<N> samples{};
      const bool spreads = job_.operation == Operation::splat && pass == 1;
      walk(channel, pass == 0 ? &ones : nullptr, samples,
           spreads ? cotangent(channel) * footprint_.cover / ones.plain : 0);
      if (job_.operation == Operation::sample)
        return store(channel, mean(samples.plain, ones.plain, fill(channel)));
      if (job_.operation == Operation::splat && (spreads || ones.plain == 0)) return;
      if (!has_slopes()) continue;
      gradient.add(rank(), is_gradient ? cotangent(channel) : 1, samples, ones, fill(channel));
      if (!is_gradient || ++channel == s_.channels) break;
    }
    pull_back(gradient, channel);
  }

 private:
  PYINTERP_DEVICE int rank() const { return plan::rank_of<N>(s_); }
  PYINTERP_DEVICE bool has_slopes() const {
    return job_.operation == Operation::position_gradient ||
           job_.operation == Operation::position_tangent;
  }
  PYINTERP_DEVICE double fill(std::int64_t channel) const { return s_.fill[channel & 1].high; }

  PYINTERP_DEVICE char* target_at(std::int64_t channel) const {
    return static_cast<char*>(job_.target) + target_ + plan::channel_offsets(s_, channel).target;
  }
  PYINTERP_DEVICE double cotangent(std::int64_t channel) const {
    return load_item<double>(target_at(channel), s_.target_dtype, 0);
  }
  PYINTERP_DEVICE void store(std::int64_t channel, double value) const {
    store_item(target_at(channel), s_.target_dtype, 0, s_.rounds_away ? math::round(value) : value);
  }

  PYINTERP_DEVICE double mean(double sum, double total, double fill) const {
    if (total == 0) return fill;
    const double cover = footprint_.cover, half = sum / 2 / total;
    // Rounding alone may take a mean of finite samples past the largest number.
    constexpr double kHalfLargest = 0x1.fffffffffffffp1022;
    const bool is_largest =
        math::fabs(half) > kHalfLargest && math::fabs(half) < 0x1.00000000001p1023;
    const double value = is_largest ? 2 * math::copysign(kHalfLargest, half) : sum / total;
    return cover == 1 ? value : value * cover + fill * (1 - cover);
  }

  PYINTERP_DEVICE double filter(int axis, double argument, double& slope) const {
    constexpr int kTerms = plan::kPieceTerms<double>;
    const double place =
        lesser<double>(math::fabs(argument) * plan::kPiecesInUnit, s_.last_pieces[axis]);
    const auto piece = static_cast<int>(place);
    const double *const terms = job_.pieces + (s_.first_pieces[axis] + piece) * kTerms,
                        x = place - piece;
    double sum = 0, rate = 0;
    for (int n = kTerms - 1; n >= 0; --n) rate = rate * x + sum, sum = sum * x + terms[n];
    slope = (argument < 0 ? -rate : rate) * plan::kPiecesInUnit;
    return plan::most(sum, s_.least_weights[axis]);
  }

  // Returns false for a tap outside.
  PYINTERP_DEVICE bool add_offset(int k, std::int64_t tap, std::int64_t& offset) const {
    const SampledAxis& axis = s_.axes[k];
    std::int64_t sample = footprint_.anchor[k] + footprint_.stride[k] * tap;
    if (sample < 0 || sample >= axis.size)
      sample = fold_index<std::int64_t>(axis.boundary.taps, sample, axis.size, Modulo{});
    offset += sample * axis.stride;
    return sample != kOutside;
  }

  // Calls visit(weight, no slopes) with `tap` at each of a cell's taps in turn.
  template <class Visit>
  PYINTERP_DEVICE void for_each_overlap(std::int64_t* tap, Visit visit) const {
    const double slack = plan::overlap_slack(s_, footprint_);
    for (tap[1] = footprint_.box.first[1]; tap[1] < footprint_.box.end[1]; ++tap[1]) {
      const plan::CellColumn<double> column(footprint_, double(tap[1]) - footprint_.centre[1]);
      plan::Span span;
      column.find_span(span.low, span.high);
      std::int64_t end = footprint_.box.end[0];
      plan::narrow_to<DeviceMath>({span.low - 0.5, span.high + 0.5}, footprint_.centre[0],
                                  tap[0] = footprint_.box.first[0], end);
      for (; tap[0] < end; ++tap[0]) {
        const double top = double(tap[0]) - footprint_.centre[0] - 0.5;
        visit(footprint_.scale *
                  plan::overlap_between(column.area_below(top), column.area_below(top + 1), slack),
              nullptr);
      }
    }
  }

  // The same, with slopes, for one row of a widened filter.
  template <class Visit>
  PYINTERP_DEVICE void for_each_tap(std::int64_t* tap, Visit visit) const {
    const int x = rank() - 1;
    double arguments[N], slopes[N];
    std::int64_t end = footprint_.box.end[x];
    plan::narrow_to<DeviceMath>(plan::RowSpans<N>(s_, footprint_).of(tap, arguments),
                                footprint_.centre[x], tap[x] = footprint_.box.first[x], end);
    for (; tap[x] < end; ++tap[x]) {
      const double offset = double(tap[x]) - footprint_.centre[x];
      double product = footprint_.scale;
      for (int k = 0; k <= x; ++k) {
        const double weight =
            filter(k, arguments[k] + offset * footprint_.narrowing[k][x], slopes[k]);
        slopes[k] *= product, product *= weight;
        for (int j = 0; j < k; ++j) slopes[j] *= weight;
      }
      visit(product, slopes);
    }
  }

  // Adds to the moments; or, for a splat, adds `spread` times the weights to the source.
  PYINTERP_DEVICE void walk(std::int64_t channel, plan::Moments<N>* ones, plan::Moments<N>& samples,
                            double spread) const {
    char* const source =
        static_cast<char*>(job_.source) + plan::channel_offsets(s_, channel).source;
    std::int64_t tap[N];
    for (int k = 0; k < rank(); ++k) tap[k] = footprint_.box.first[k];
    const auto add = [&](plan::Moments<N>& moments, double item, double weight,
                         const double* slopes) {
      if (weight != 0) moments.plain += weight * item;
      for (int k = 0; has_slopes() && k < rank(); ++k) {
        for (int j = 0; slopes[k] != 0 && j <= rank(); ++j)
          moments.sloped[k][j] +=
              slopes[k] * item * (j < rank() ? double(tap[j]) - footprint_.centre[j] : 1);
      }
    };
    const auto visit = [&](double weight, const double* slopes) {
      std::int64_t offset = 0;
      bool is_inside = true;
      for (int k = 0; k < rank(); ++k) is_inside &= add_offset(k, tap[k], offset);
      if (ones) add(*ones, 1, weight, slopes);
      if (job_.operation != Operation::splat) {
        add(samples,
            is_inside ? load_item<double>(source + offset, s_.source_dtype, 0) : fill(channel),
            weight, slopes);
      } else if (is_inside && weight != 0 && spread != 0) {
        add_to(source + offset, s_.source_dtype, weight * spread);
      }
    };
    if (N == 2 && s_.kind == FootprintKind::cell) return for_each_overlap(tap, visit);
    do {
      for_each_tap(tap, visit);
    } while (plan::advance(footprint_.box, rank() - 1, tap));
  }

  PYINTERP_DEVICE static void add_to(void* item, DType dtype, double addend) {
    if (dtype == DType::float64) return atomic_add(static_cast<double*>(item), addend);
    atomic_add(static_cast<float*>(item), static_cast<float>(addend));
  }

  // Adds to the change of the mapping, or writes the product with it.
  PYINTERP_DEVICE void pull_back(const plan::FootprintGradient<N>& gradient,
                                 std::int64_t channel) const {
    const bool is_gradient = job_.operation == Operation::position_gradient;
    double tangent = 0;
    const auto meet = [&](void* array, std::int64_t at, DType dtype, double value) PYINTERP_LAMBDA {
      if (!array || value == 0) return;
      char* const item = static_cast<char*>(array) + at;
      if (is_gradient) return add_to(item, dtype, value);
      const double change = load_item<double>(item, dtype, 0);
      if (change != 0) tangent += value * change;
    };
    placer_.pull_back(
        index_, footprint_, gradient,
        [&](int entry, double value) {
          meet(job_.change.matrix, entry * 8, DType::float64, value);
        },
        [&](std::int64_t at, double value) {
          meet(job_.change.coords, at, s_.coords_dtype, value);
        });
    if (!is_gradient) store(channel, tangent);
  }

  const FootprintJob& job_;
  const plan::FootprintSchedule& s_ = *job_.schedule;
  const plan::Placer<N, DeviceMath> placer_;
  std::int64_t index_[N], target_ = 0;
  plan::Footprint<N> footprint_;
};

template <int N>
struct VisitFootprints {
  static constexpr int kThreads = 64;

  FootprintJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const std::int64_t number = thread.group * kThreads + thread.index,
                       points = job.schedule->point_count;
    if (number >= job.threads) return;
    Mapping mapping = job.mapping;
    if (!mapping.matrix) mapping.matrix = job.small_matrix;
    PointFootprint<N>(job, mapping, number % points).run(number / points);
  }
};

void run_footprints(Stream& stream, const FootprintJob& job) {
  if (job.rank == 2) return launch_items(stream, job.threads, VisitFootprints<2>{job});
  launch_items(stream, job.threads, VisitFootprints<kMaxSampledAxes>{job});
}

[[maybe_unused]] const Export<FootprintJob, run_footprints> exported;

}  // namespace
}  // namespace pyinterp::device
