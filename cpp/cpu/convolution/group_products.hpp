// Depthwise layers with their groups in the lanes, a row of positions at a time.
#pragma once

#include "cpu/convolution/prefetching.hpp"
#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Calls use.operator()<Vectors>(at, target, for_each_tap) for each position and each run of vectors
// that starts `at` bytes into it. for_each_tap(visit) calls visit(source, weights).
template <class Use>
PYINTERP_INLINE void for_each_run_of_groups(const GroupJob& job, Use use) {
  constexpr int kMostVectors = 8;
  for (Index done = 0, share; done < job.vectors; done += share) {
    share = even_share(job.vectors - done, kMostVectors);
    with_constant<kMostVectors>(share, [&]<int Vectors>() {
      const Index at = done * kVectorBytes;
      for (Index x = 0; x < job.positions; ++x) {
        const GroupTap* const first = job.inner + job.inner_starts[x];
        const GroupTap* const last = job.inner + job.inner_starts[x + 1];
        use.template operator()<Vectors>(
            at, job.target + x * job.target_stride + at, [&](auto visit) PYINTERP_LAMBDA {
              for (const GroupTap* outer = job.outer; outer != job.outer + job.outer_count;
                   ++outer) {
                for (const GroupTap* inner = first; inner != last; ++inner) {
                  visit(job.source + at + outer->source + inner->source,
                        job.weights + at + outer->weights + inner->weights);
                }
              }
            });
      }
    });
  }
}

template <class Real>
void multiply_groups(const GroupJob job) {
  using V = Vector<Real>;
  for_each_run_of_groups(
      job, [&]<int Vectors>(Index at, std::byte* target, auto for_each_tap) PYINTERP_LAMBDA {
        prefetch_ahead_of(target, Vectors * kVectorBytes);
        Sums<Real, 1, Vectors> sums;
        if (job.bias) {
          sums.for_each([&](V& sum, int, int v)
                            PYINTERP_LAMBDA { sum = load<V>(job.bias + at + v * kVectorBytes); });
        }
        for_each_tap([&](const std::byte* source, const std::byte* weights) PYINTERP_LAMBDA {
          sums.for_each([&](V& sum, int, int v) PYINTERP_LAMBDA {
            sum = multiply_add(load<V>(source + v * kVectorBytes),
                               load<V>(weights + v * kVectorBytes), sum);
          });
        });
        sums.for_each([&](V& sum, int, int v)
                          PYINTERP_LAMBDA { store(target + v * kVectorBytes, sum); });
      });
}

template <class Real>
void correlate_groups(const GroupJob job) {
  using V = Vector<Real>;
  for_each_run_of_groups(
      job, [&]<int Vectors>(Index, const std::byte* target, auto for_each_tap) PYINTERP_LAMBDA {
        Sums<Real, 1, Vectors> factors;
        factors.for_each([&](V& factor, int, int v)
                             PYINTERP_LAMBDA { factor = load<V>(target + v * kVectorBytes); });
        for_each_tap([&](const std::byte* source, std::byte* gradient) PYINTERP_LAMBDA {
          factors.for_each([&](V& factor, int, int v) PYINTERP_LAMBDA {
            std::byte* const sum = gradient + v * kVectorBytes;
            store(sum, multiply_add(load<V>(source + v * kVectorBytes), factor, load<V>(sum)));
          });
        });
      });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
