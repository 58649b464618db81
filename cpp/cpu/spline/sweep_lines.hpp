// The prefilter's two recursions, down and up the rows of a tile that has a line in each lane.
#pragma once

#include "cpu/simd/vector.hpp"
#include "cpu/spline/kernels.hpp"
#include "plan/spline/rows.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Poles>
void sweep_lines_as(const SweepJob& job) {
  using V = Vector<Real>;
  constexpr int kCount = SweepJob::kVectors;
  const auto* const rows = static_cast<const plan::SweepRow<Real>*>(job.rows);
  const Index count = job.row_count, stride = job.row_stride;
  for (Index at = 0; at < job.row_bytes; at += kCount * kVectorBytes) {
    V last[kCount] = {}, second_last[kCount] = {};
    const auto step = [&](std::byte* items, const Real* factors, auto input) PYINTERP_LAMBDA {
      const V near = broadcast<V>(factors[0]), far = broadcast<V>(factors[1]);
      PYINTERP_UNROLL
      for (int k = 0; k < kCount; ++k) {
        V sum = input(load<V>(items + k * kVectorBytes));
        if (Poles == 2) sum = multiply_add(far, second_last[k], sum);
        second_last[k] = last[k];
        last[k] = multiply_add(near, last[k], sum);
        store(items + k * kVectorBytes, last[k]);
      }
    };
    std::byte* const first = job.tile + at;
    for (Index r = 0; r < count; ++r) {
      const V scale = broadcast<V>(rows[r].scale), addend = broadcast<V>(rows[r].addend);
      step(first + r * stride, rows[r].before,
           [&](V x) PYINTERP_LAMBDA { return multiply_add(x, scale, addend); });
    }
    for (int k = 0; k < kCount; ++k) last[k] = second_last[k] = V{};
    for (Index r = count - 1; r >= 0; --r) {
      step(first + r * stride, rows[r].after, [](V y) PYINTERP_LAMBDA { return y; });
    }
  }
}

inline void sweep_lines(const SweepJob& job) {
  if (job.compute == DType::float32) {
    return job.poles == 1 ? sweep_lines_as<float, 1>(job) : sweep_lines_as<float, 2>(job);
  }
  job.poles == 1 ? sweep_lines_as<double, 1>(job) : sweep_lines_as<double, 2>(job);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
