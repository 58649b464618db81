// How a mapping's Jacobian widens a filter.
//
// With J = U S V', each step in S gives a width, and W is the diagonal of those. A sample at the
// offset d from a point weighs the product over the axes of filter(A d), where A = U W^-1 U' is the
// narrowing. U and the squares of the steps are the eigenvectors and eigenvalues of J J'.
#pragma once

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// Rotations and mild scalings are not widened. From the second step on, the width is the step.
inline constexpr double kLargestPlainStep = 1.25, kSmallestFullStep = 1.5;
inline constexpr double kLargestWidth = 0x1p30;

// Below, Real is double or a vector of them.

template <class Real>
PYINTERP_INLINE constexpr Real held_within(Real x, double lowest, double highest) {
  return x > lowest ? (x < highest ? x : highest - Real{}) : lowest - Real{};
}

template <class Real>
struct Width {
  Real value, slope;
};

template <class Real>
PYINTERP_INLINE constexpr Width<Real> width_of(Real step) {
  constexpr double kRate = 1 / (kSmallestFullStep - kLargestPlainStep);
  const Real held = held_within(step, 1, kLargestWidth),
             t = held_within((held - kLargestPlainStep) * kRate, 0, 1);
  const Real ramp = t * t * (3 - 2 * t), slope = ramp + 6 * t * (1 - t) * kRate * (held - 1);
  return {1 + ramp * (held - 1), held < kLargestWidth ? slope : Real{}};
}

// Stretch on two axes in closed form, for a Jacobian that is finite.
template <class Real, class Math>
struct PlaneStretch {
  Real narrowing[3], widening[3];  // symmetric: the first entry, the mixed one and the last
  Real volume;

  PYINTERP_INLINE PlaneStretch(Real a, Real b, Real c, Real d) {
    const Real top = a * a + b * b, bottom = c * c + d * d, mixed = a * c + b * d;
    const Real gap = (top - bottom) / 2, root = Math::sqrt(gap * gap + mixed * mixed);
    const Real mean = (top + bottom) / 2, smaller = mean - root;
    const Real wide = width_of(Math::sqrt(mean + root)).value;
    const Real narrow = width_of(Math::sqrt(smaller > 0 ? smaller : Real{})).value;
    // The projection onto the direction of the larger step.
    const Real half = 0.5 / held_within(root, 0x1p-500, 0x1p1000);
    const Real along[] = {0.5 + gap * half, mixed * half, 0.5 - gap * half};
    volume = wide * narrow;
    const Real inverse = 1 / volume;
    PYINTERP_UNROLL
    for (int i = 0; i < 3; ++i) {
      widening[i] = (i == 1 ? Real{} : narrow) + along[i] * (wide - narrow);
      narrowing[i] = ((i == 1 ? Real{} : wide) + along[i] * (narrow - wide)) * inverse;
    }
  }
};

// N is the rank, or for the largest N a bound on it.
template <int N, class Math>
class Stretch {
 public:
  using Matrix = double[N][N];

  // A Jacobian that is not finite widens nothing.
  PYINTERP_INLINE Stretch(const Matrix& jacobian, int rank) : rank_(rank) {
    Matrix square;
    double bound = 0, trace = 0;
    for (int i = 0; i < rank; ++i) {
      double row = 0;
      for (int j = 0; j < rank; ++j) {
        double sum = 0;
        for (int c = 0; c < rank; ++c) sum += jacobian[i][c] * jacobian[j][c];
        row += Math::abs(square[i][j] = sum);
        vectors_[i][j] = i == j;
      }
      bound = row > bound ? row : bound, trace += square[i][i];
    }
    const bool may_widen = bound > kLargestPlainStep * kLargestPlainStep && trace < 0x1p500;
    if (may_widen) diagonalize(square, trace);
    for (int i = 0; i < rank; ++i) {
      steps_[i] = may_widen && square[i][i] > 0 ? Math::sqrt(square[i][i]) : 0;
      widths_[i] = width_of(steps_[i]).value;
    }
  }

  // The samples that a point stands for.
  PYINTERP_INLINE double volume() const {
    double product = 1;
    for (int i = 0; i < rank_; ++i) product *= widths_[i];
    return product;
  }

  // Sets the narrowing, and on each axis how far filters of these radii then reach.
  PYINTERP_INLINE void shape(const double* radii, Matrix& narrowing, double* reaches) const {
    // The identity comes out exactly.
    double shrinks[N];
    for (int m = 0; m < rank_; ++m) shrinks[m] = 1 / widths_[m];
    for (int i = 0; i < rank_; ++i) {
      reaches[i] = 0;
      for (int j = 0; j < rank_; ++j) {
        double narrow = i == j ? shrinks[0] : 0, wide = i == j ? widths_[0] : 0;
        for (int m = 1; m < rank_; ++m) {
          narrow += vectors_[i][m] * vectors_[j][m] * (shrinks[m] - shrinks[0]);
          wide += vectors_[i][m] * vectors_[j][m] * (widths_[m] - widths_[0]);
        }
        narrowing[i][j] = narrow;
        reaches[i] += Math::abs(wide) * radii[j];
      }
    }
  }

  // Turns a gradient for the narrowing into that for the Jacobian. The narrowing is a function of
  // the symmetric J J', whose derivative has the divided differences of that function.
  PYINTERP_INLINE void pull_back(const Matrix& jacobian, Matrix& gradient) const {
    Matrix half;
    multiply(half, [&](int i, int m, int j) PYINTERP_LAMBDA {
      return (gradient[i][m] + gradient[m][i]) * vectors_[m][j];
    });
    multiply(gradient,
             [&](int i, int m, int j) PYINTERP_LAMBDA { return vectors_[m][i] * half[m][j]; });
    for (int i = 0; i < rank_; ++i) {
      for (int j = 0; j < rank_; ++j) gradient[i][j] *= divided_difference(i, j);
    }
    multiply(half,
             [&](int i, int m, int j) PYINTERP_LAMBDA { return vectors_[i][m] * gradient[m][j]; });
    Matrix whole;
    multiply(whole,
             [&](int i, int m, int j) PYINTERP_LAMBDA { return half[i][m] * vectors_[j][m]; });
    multiply(gradient,
             [&](int i, int m, int j) PYINTERP_LAMBDA { return whole[i][m] * jacobian[m][j]; });
  }

 private:
  template <class Term>
  PYINTERP_INLINE void multiply(Matrix& product, Term term) const {
    for (int i = 0; i < rank_; ++i) {
      for (int j = 0; j < rank_; ++j) {
        double sum = 0;
        for (int m = 0; m < rank_; ++m) sum += term(i, m, j);
        product[i][j] = sum;
      }
    }
  }

  // Of one over the width, as a function of the step's square.
  PYINTERP_INLINE double divided_difference(int i, int j) const {
    const double sum = steps_[i] + steps_[j], gap = steps_[i] - steps_[j];
    if (widths_[i] == 1 && widths_[j] == 1) return 0;
    if (Math::abs(gap) > 0x1p-24 * sum) return (1 / widths_[i] - 1 / widths_[j]) / (gap * sum);
    return -width_of(sum / 2).slope / (widths_[i] * widths_[j] * sum);
  }

  // Jacobi's rotations. On two axes one is enough.
  PYINTERP_INLINE void diagonalize(Matrix& a, double trace) {
    const int most_sweeps = rank_ == 2 ? 1 : 30;
    bool has_turned = true;
    for (int sweep = 0; sweep < most_sweeps && has_turned; ++sweep) {
      has_turned = false;
      for (int p = 0; p < rank_; ++p) {
        for (int q = p + 1; q < rank_; ++q) {
          if (!(Math::abs(a[p][q]) > 0x1p-54 * trace)) continue;
          has_turned = true;
          rotate(a, p, q);
        }
      }
    }
  }

  PYINTERP_INLINE void rotate(Matrix& a, int p, int q) {
    const double gap = (a[q][q] - a[p][p]) / 2, off = a[p][q];
    const double root = Math::sqrt(gap * gap + off * off);
    const double tangent = off / (gap < 0 ? gap - root : gap + root);
    const double cosine = 1 / Math::sqrt(1 + tangent * tangent), sine = tangent * cosine;
    const auto turn = [&](double& x, double& y) PYINTERP_LAMBDA {
      const double first = cosine * x - sine * y;
      y = sine * x + cosine * y, x = first;
    };
    for (int r = 0; r < rank_; ++r) {
      turn(vectors_[r][p], vectors_[r][q]);
      if (r == p || r == q) continue;
      turn(a[r][p], a[r][q]);
      a[p][r] = a[r][p], a[q][r] = a[r][q];
    }
    a[p][p] -= tangent * off, a[q][q] += tangent * off;
    a[p][q] = a[q][p] = 0;
  }

  int rank_;
  Matrix vectors_;  // in its columns
  double steps_[N], widths_[N];
};

}  // namespace pyinterp::plan
