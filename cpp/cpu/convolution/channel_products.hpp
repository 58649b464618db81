// Matrix products for one tap at a time, with channels in the lanes. Rows are named by a list of
// terms, so that strides, dilation and padding cost nothing and need no zeros.
#pragma once

#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

inline constexpr int kPanelBytes = kPanelVectors * kVectorBytes;

template <class Real, int Rows, int Vectors>
PYINTERP_INLINE void multiply_terms(const std::byte* source, const std::byte* weights, Index pitch,
                                    Index depth, const Term* terms, const std::byte* start,
                                    std::byte* target) {
  const std::byte* rows[Rows];
  PYINTERP_UNROLL
  for (int r = 0; r < Rows; ++r) rows[r] = opaque(source + terms[r].source);
  Sums<Real, Rows, Vectors> sums;
#pragma GCC unroll 4
  for (Index at = 0; at < depth * Index{sizeof(Real)}; at += sizeof(Real), weights += pitch) {
    sums.add_products(
        [&](int r) PYINTERP_LAMBDA { return load_broadcast<Real>(rows[r] + at); },
        [&](int v) PYINTERP_LAMBDA { return load<Vector<Real>>(weights + v * kVectorBytes); });
  }
  const auto row = [&](int r) PYINTERP_LAMBDA { return target + terms[r].target; };
  sums.add_to(row, [&](int r) PYINTERP_LAMBDA { return start ? start : row(r); });
}

template <class Real, int Rows, int Vectors>
PYINTERP_INLINE void correlate_terms(const std::byte* source, const std::byte* columns,
                                     const Term* terms, Index count, std::byte* gradient) {
  Sums<Real, Rows, Vectors> sums;
#pragma GCC unroll 2
  for (const Term* term = terms; term != terms + count; ++term, columns += kPanelBytes) {
    const std::byte* const row = source + term->source;
    sums.add_products(
        [&](int r) PYINTERP_LAMBDA { return load_broadcast<Real>(row + r * sizeof(Real)); },
        [&](int v) PYINTERP_LAMBDA { return load<Vector<Real>>(columns + v * kVectorBytes); });
  }
  sums.add_to([&](int r) PYINTERP_LAMBDA { return gradient + r * kPanelBytes; });
}

// Calls use.operator()<Vectors>(target, weights, tap) for each panel and tap.
template <class Real, class Use>
PYINTERP_INLINE void for_each_panel_and_tap(const ChannelJob& job, Use use) {
  const Index vectors = (job.width + kLanes<Real> - 1) / kLanes<Real>;
  for (Index panel = 0; panel * kPanelVectors < vectors; ++panel) {
    with_constant<kPanelVectors>(vectors - panel * kPanelVectors, [&]<int Vectors>() {
      for (const TapTerms* tap = job.taps; tap != job.taps + job.tap_count; ++tap) {
        use.template operator()<Vectors>(job.target + panel * kPanelBytes,
                                         job.weights + panel * job.panel_stride + tap->weights,
                                         *tap);
      }
    });
  }
}

// A tap's panel of weights stays in L1 while the rows of the source stream past.
template <class Real>
void multiply_channels(const ChannelJob& job) {
  for_each_panel_and_tap<Real>(
      job, [&]<int Vectors>(std::byte* target, const std::byte* weights, const TapTerms& tap) {
        const std::byte* const start = job.start ? job.start + (target - job.target) : nullptr;
        for (Index done = 0, rows; done < tap.count; done += rows) {
          rows = even_share(tap.count - done, kBlockRows);
          with_constant<kBlockRows>(rows, [&]<int Rows>() PYINTERP_LAMBDA {
            prefetch_during(Rows * Vectors * job.depth, *job.upcoming);
            multiply_terms<Real, Rows, Vectors>(
                job.source, weights, Rows <= kUnpackedRows ? job.weight_pitch : kPanelBytes,
                job.depth, tap.terms + done, start, target);
          });
        }
      });
}

// A run of terms has its target copied together, since at a stride it would crowd a few sets of L1.
template <class Real>
void correlate_channels(const ChannelJob& job) {
  constexpr Index kMostTerms = 128;  // With a line of the source each, they fill half of L1.
  alignas(kCacheLine) std::byte columns[kMostTerms * kPanelBytes];
  for_each_panel_and_tap<Real>(
      job, [&]<int Vectors>(const std::byte* target, std::byte* gradient, const TapTerms& tap) {
        for (Index first = 0, count; first < tap.count; first += count) {
          count = even_share(tap.count - first, kMostTerms);
          const Term* const terms = tap.terms + first;
          for (Index t = 0; t < count; ++t) {
            PYINTERP_UNROLL
            for (int at = 0; at < Vectors * kVectorBytes; at += kVectorBytes) {
              store(columns + t * kPanelBytes + at, load<Bytes>(target + terms[t].target + at));
            }
          }
          for (Index done = 0, rows; done < job.depth; done += rows) {
            rows = even_share(job.depth - done, kBlockRows);
            with_constant<kBlockRows>(rows, [&]<int Rows>() PYINTERP_LAMBDA {
              prefetch_during(Rows * Vectors * count, *job.upcoming);
              correlate_terms<Real, Rows, Vectors>(job.source + done * sizeof(Real), columns, terms,
                                                   count, gradient + done * kPanelBytes);
            });
          }
        }
      });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
