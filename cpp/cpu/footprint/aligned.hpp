// The short way through a tile of an image whose footprints are all alike and aligned, as under a
// rotation that shrinks. Positions and weights have a point in each lane, so nothing is kept for a
// point and no sum runs across lanes.
#pragma once

#include "cpu/footprint/weights.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, class Filters>
bool sample_aligned_by(const AlignedJob& given, Filters filters) {
  using V = Vector<Real>;
  using P = Precise<Real>;
  constexpr int lanes = kLanes<Real>;
  const AlignedJob job = given;  // No store can change a copy.
  const int height = job.taps[0], width = job.taps[1];
  const Index stride = job.window.strides[0];
  V* const weights[] = {reinterpret_cast<V*>(job.scratch),
                        reinterpret_cast<V*>(job.scratch) + height};
  for (int t = width; t % lanes; ++t) weights[1][t] = V{};
  V check{};
  for (int row = 0; row < job.rows; ++row) {
    for (int column = 0; column < job.columns; column += lanes) {
      typename Tile<Real>::Offsets offsets{};
      V total = V{} + 1;
      PYINTERP_UNROLL
      for (int k = 0; k < 2; ++k) {
        // Spare lanes repeat the last point.
        const P position = P::of([&](int p) PYINTERP_LAMBDA {
          const Doubles along = lane_numbers<Doubles>() + double(column + p * kLanes<double>);
          return min(along, broadcast<Doubles>(job.columns - 1.0)) * job.steps[k][1] +
                 (job.first[k] + row * job.steps[k][0]);
        });
        const P first = P::of([&](int p) PYINTERP_LAMBDA {
          return round_down(position.parts[p] + (1 - job.reaches[k]));
        });
        V distance = P::of([&](int p) PYINTERP_LAMBDA {
                       return first.parts[p] - position.parts[p];
                     }).narrow(),
          sum{};
        offsets += Tile<Real>::offsets_of(first.narrow(), job.window.strides[k]);
        for (int t = 0; t < job.taps[k]; ++t, distance += 1)
          sum += weights[k][t] = filters(k, distance * Real(job.narrowings[k]));
        total *= sum;
      }
      const LaneOffsets<Real> starts(&offsets);
      for (int c = 0; c < job.window.channels; ++c) {
        V sum{};
        for (int left = 0; left < width; left += lanes) {
          V columns[lanes] = {};
          const std::byte* items =
              job.window.items + c * job.window.channel_stride + left * sizeof(Real);
          const Real* weight = reinterpret_cast<const Real*>(weights[0]);
          for (int t = 0; t < height; ++t, items += stride, weight += lanes) {
            PYINTERP_UNROLL
            for (int l = 0; l < lanes; ++l)
              columns[l] =
                  multiply_add(broadcast<V>(weight[l]), load<V>(items + starts[l]), columns[l]);
          }
          V stored[lanes];
          PYINTERP_UNROLL
          for (int l = 0; l < lanes; ++l) stored[l] = columns[l];
          PYINTERP_UNROLL
          for (int piece = 0; piece < kPieces; ++piece) {
            V taps[kPieceLanes<Real>];
            load_transposed<Real>(
                [&](int l) PYINTERP_LAMBDA {
                  return opaque(reinterpret_cast<std::byte*>(stored)) + l * kVectorBytes +
                         piece * kPieceBytes;
                },
                taps);
            PYINTERP_UNROLL
            for (int t = 0; t < kPieceLanes<Real>; ++t)
              sum = multiply_add(taps[t], weights[1][left + piece * kPieceLanes<Real> + t], sum);
          }
        }
        const V means = sum / total;
        check += means - means;
        store(job.means + c * job.channel_stride + (row * job.columns + column) * sizeof(Real),
              means);
      }
    }
  }
  return !lane_bits(check != 0);
}

template <class Real>
bool sample_aligned_as(const AlignedJob& job) {
  if (job.schedule->is_linear) return sample_aligned_by<Real>(job, LinearFilters<Real>{});
  return sample_aligned_by<Real>(job, TabledFilters<Real>(*job.schedule, job.pieces));
}

inline bool sample_aligned(const AlignedJob& job) {
  return job.schedule->compute == DType::float32 ? sample_aligned_as<float>(job)
                                                 : sample_aligned_as<double>(job);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
