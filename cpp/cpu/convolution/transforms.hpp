// Winograd's transforms, to and from the points 0, 1, -1 and infinity. Their only factor is a half,
// so small integers stay exact.
#pragma once

#include "cpu/convolution/magnitudes.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Evaluates a polynomial.
template <int Length>
struct ToPoints {
  static constexpr int kInputs = Length, kOutputs = 4;

  template <class V>
  PYINTERP_INLINE static void apply(const V* in, V* out) {
    const V even = Length == 3 ? in[0] + in[Length - 1] : in[0];
    out[0] = in[0], out[1] = even + in[1], out[2] = even - in[1], out[3] = in[Length - 1];
  }
};

// The transpose of that.
template <int Length>
struct FromPoints {
  static constexpr int kInputs = 4, kOutputs = Length;

  template <class V>
  PYINTERP_INLINE static void apply(const V* in, V* out) {
    const V even = in[1] + in[2];
    out[0] = in[0] + even, out[1] = in[1] - in[2];
    out[Length - 1] = (Length == 3 ? even : out[1]) + in[3];
  }
};

template <int Length>
struct MagnitudesFromPoints {
  static constexpr int kInputs = 4, kOutputs = Length;

  template <class V>
  PYINTERP_INLINE static void apply(const V* in, V* out) {
    const V inner = magnitude(in[1]) + magnitude(in[2]);
    out[0] = magnitude(in[0]) + inner, out[1] = inner;
    out[Length - 1] = inner + magnitude(in[3]);
  }
};

// The transpose of interpolating a cubic.
struct WindowToPoints {
  static constexpr int kInputs = 4, kOutputs = 4;

  template <class V>
  PYINTERP_INLINE static void apply(const V* in, V* out) {
    out[0] = in[0] - in[2], out[1] = (in[2] + in[1]) / 2;
    out[2] = (in[2] - in[1]) / 2, out[3] = in[3] - in[1];
  }
};

struct Unchanged {
  static constexpr int kInputs = 1, kOutputs = 1;

  template <class V>
  PYINTERP_INLINE static void apply(const V* in, V* out) {
    out[0] = in[0];
  }
};

template <class Real, class Y, class X, bool AddsSquares>
void transform_with(const TransformJob& job) {
  using V = Vector<Real>;
  const StridedLoop y = job.y, x = job.x;
  const Index bytes = job.nest.along.size * kVectorBytes;
  std::byte* const all_squares = job.squares;
  for_each_outer(job.nest, [&](const std::byte* source, std::byte* target) PYINTERP_LAMBDA {
    for (Index at = 0; at < bytes; at += kVectorBytes) {
      V columns[X::kOutputs][Y::kInputs], in[4], out[4], squares{};
      PYINTERP_UNROLL
      for (int i = 0; i < Y::kInputs; ++i) {
        PYINTERP_UNROLL
        for (int j = 0; j < X::kInputs; ++j)
          in[j] = load<V>(source + at + i * y.source_stride + j * x.source_stride);
        PYINTERP_UNROLL
        for (int j = 0; AddsSquares && j < X::kInputs; ++j)
          squares = multiply_add(in[j], in[j], squares);
        X::apply(in, out);
        PYINTERP_UNROLL
        for (int j = 0; j < X::kOutputs; ++j) columns[j][i] = out[j];
      }
      if (AddsSquares) store(all_squares + at, load<V>(all_squares + at) + squares);
      PYINTERP_UNROLL
      for (int j = 0; j < X::kOutputs; ++j) {
        Y::apply(columns[j], out);
        PYINTERP_UNROLL
        for (int i = 0; i < Y::kOutputs; ++i) {
          store(target + at + i * y.target_stride + j * x.target_stride, out[i]);
        }
      }
    }
  });
}

template <class Real>
void transform(const TransformJob& job) {
  const auto with = [&]<class X>(X) {
    constexpr bool kIsForward = X::kOutputs == 4;
    if (job.squares) {
      return job.y.size > 1 ? transform_with<Real, X, X, kIsForward>(job)
                            : transform_with<Real, Unchanged, X, kIsForward>(job);
    }
    return job.y.size > 1 ? transform_with<Real, X, X, false>(job)
                          : transform_with<Real, Unchanged, X, false>(job);
  };
  const bool is_pair = job.x.size == 2;
  if (job.direction == Direction::from_points)
    return is_pair ? with(FromPoints<2>{}) : with(FromPoints<3>{});
  if (job.direction == Direction::magnitudes_from_points)
    return is_pair ? with(MagnitudesFromPoints<2>{}) : with(MagnitudesFromPoints<3>{});
  if (job.x.size == 4) return with(WindowToPoints{});
  return is_pair ? with(ToPoints<2>{}) : with(ToPoints<3>{});
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
