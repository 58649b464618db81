// From the gradient of a tile's positions to those of what they are made from: coords and a matrix.
#pragma once

#include "cpu/point/positions.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Whole vectors of points whose components are packed. Returns the points of a row that it wrote.
template <int Axes, class Real>
int write_packed_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  const Vector<Real>* components[Axes];
  Real scales[Axes];
  for (int index = 0; index < Axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    components[axis.component] = gradients + index * tile.vectors;
    scales[axis.component] = Real(axis.scale);
  }
  const int columns = tile.job.width / tile.lanes;
  for (int r = 0; r < tile.job.row_count; ++r) {
    std::byte* points = tile.job.gradient + tile.job.rows[r].gradient;
    for (int v = r * tile.per_row, end = v + columns; v < end; ++v, points += Axes * kVectorBytes) {
      Vector<Real> scaled[Axes];
      for (int k = 0; k < Axes; ++k) scaled[k] = components[k][v] * scales[k];
      for (Index at = 0; at < Axes * kVectorBytes; at += kCacheLine)
        __builtin_prefetch(points + tile.job.next_gradient + at, 1, 2);
      store_interleaved<Axes>(points, scaled);
    }
  }
  return columns * tile.lanes;
}

template <class Real, class Coord>
void write_coords_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  const Index stride = tile.along.gradient_stride,
              component_stride = tile.schedule.gradient_component_stride;
  int written = 0;
  if constexpr (kSame<Real, Coord>) {
    if (component_stride == sizeof(Real) && stride == tile.axes * component_stride) {
      if (tile.axes == 2) written = write_packed_gradient<2>(tile, gradients);
      if (tile.axes == 3) written = write_packed_gradient<3>(tile, gradients);
    }
  }
  for (int index = 0; index < tile.axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    const Real scale = Real(axis.scale);
    for (int r = 0; r < tile.job.row_count; ++r) {
      const auto* const row =
          reinterpret_cast<const Real*>(gradients + index * tile.vectors + r * tile.per_row);
      std::byte* const first =
          tile.job.gradient + axis.component * component_stride + tile.job.rows[r].gradient;
      for (int i = written, width = tile.job.width; i < width; ++i)
        store(first + i * stride, Coord(row[i] * scale));
    }
  }
}

// Sets each row's sums.
template <class Real>
void sum_matrix_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  using P = Precise<Real>;
  const TileJob& job = tile.job;
  const int divisor = tile.axes;
  const bool is_projective = tile.schedule.terms.is_projective;
  for (int r = 0; r < job.row_count; ++r) {
    TileRow& row = job.rows[r];
    Doubles sums[kMaxSampledAxes + 1][2];
    for (int k = 0; k <= divisor; ++k) sums[k][0] = sums[k][1] = Doubles{};
    for (int column = 0; column < tile.per_row; ++column) {
      const P indices = P::indices(job, column);
      for (int index = 0; index < tile.axes; ++index) {
        const int k = tile.schedule.axes[index].component;
        const P gradient = P::widen(gradients[index * tile.vectors + r * tile.per_row + column]);
        PYINTERP_UNROLL
        for (int p = 0; p < P::kParts; ++p) {
          const Doubles i = indices.parts[p];
          const auto add = [&](int to, Doubles term) PYINTERP_LAMBDA {
            sums[to][0] += term;
            sums[to][1] = multiply_add(term, i, sums[to][1]);
          };
          if (!is_projective) {
            add(k, gradient.parts[p]);
            continue;
          }
          // A point whose divisor is 0 has no gradient, and must not turn that into NaN.
          const auto counts = gradient.parts[p] != 0;
          const Doubles w = product_at(job, row, divisor, i, kMultiplyAdd);
          const Doubles product = product_at(job, row, k, i, kMultiplyAdd);
          add(k, counts ? gradient.parts[p] / w : Doubles{});
          add(divisor, counts ? -gradient.parts[p] / w * (product / w) : Doubles{});
        }
      }
    }
    for (int k = 0; k <= divisor; ++k) {
      for (int power = 0; power < 2; ++power) {
        row.sums[k][power] = 0;
        for (int l = 0; l < kLanes<double>; ++l) row.sums[k][power] += sums[k][power][l];
      }
    }
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
