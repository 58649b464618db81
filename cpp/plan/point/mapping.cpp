#include "pyinterp/mapping.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "plan/checks.hpp"
#include "plan/interrupt_point.hpp"
#include "plan/point/position_rules.hpp"
#include "plan/point/problem.hpp"

namespace pyinterp {
namespace {

using plan::require;

// Bounds are widened by this many samples, and by this share of the terms that were added up.
constexpr double kSlack = 0x1p-10, kRelativeSlack = 0x1p-44;
// A divisor that cancels to less than this share of its terms counts as on the horizon.
constexpr double kHorizon = 0x1p-20;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Unfused, as the host code of x86-64 has no fused form but a call.
constexpr auto kMultiplyAdd = [](double a, double b, double c) { return a * b + c; };

double item_or_zero(const std::int64_t* items, int k) {
  return items ? static_cast<double>(items[k]) : 0;
}

void check_matrix(const Mapping& mapping, int rank) {
  require(1 <= rank && rank <= kMaxSampledAxes, "a mapping has from 1 to 12 components");
  require(mapping.matrix && (mapping.matrix_rows == rank || mapping.matrix_rows == rank + 1),
          "a matrix has a row for each sampled axis, and one more if it is projective");
}

class Matrix {
 public:
  Matrix(const Mapping& mapping, int rank) : mapping_(mapping), rank_(rank) {}

  bool is_projective() const { return mapping_.matrix_rows > rank_; }
  double entry(int row, int column) const { return mapping_.matrix[row * (rank_ + 1) + column]; }
  double in_whole(int column, double index) const {
    return item_or_zero(mapping_.first_index, column) + index;
  }

  // A row's product with an index, but for its last column.
  double outer_product(int row, const double* index) const {
    double sum = entry(row, rank_);
    for (int c = 0; c < rank_ - 1; ++c)
      sum = add_outer_index(sum, entry(row, c), in_whole(c, index[c]));
    return sum;
  }
  double product(int row, double outer_product, double last_index) const {
    const int last = rank_ - 1;
    return add_inner_index(outer_product, entry(row, last), in_whole(last, last_index),
                           kMultiplyAdd);
  }
  double product(int row, const double* index) const {
    return product(row, outer_product(row, index), index[rank_ - 1]);
  }

  // What its rounding error is relative to.
  double sum_of_terms(int row, const double* index) const {
    double sum = std::abs(entry(row, rank_));
    for (int c = 0; c < rank_; ++c) sum += std::abs(entry(row, c) * in_whole(c, index[c]));
    return sum;
  }

 private:
  const Mapping& mapping_;
  int rank_;
};

// Each term of a row is least at one end of its dim, so no corner need be visited.
Bounds affine_bounds(const Matrix& matrix, int rank, const std::int64_t* shape, int row) {
  double low = matrix.entry(row, rank), high = low, terms = std::abs(low);
  for (int c = 0; c < rank; ++c) {
    const double first = matrix.entry(row, c) * matrix.in_whole(c, 0);
    const double last =
        matrix.entry(row, c) * matrix.in_whole(c, static_cast<double>(shape[c] - 1));
    low += std::min(first, last), high += std::max(first, last);
    terms += std::max(std::abs(first), std::abs(last));
  }
  return {low - kRelativeSlack * terms, high + kRelativeSlack * terms};
}

// On one side of the horizon a box maps to a convex set, whose extremes are at its corners.
bool find_projective_bounds(const Matrix& matrix, int rank, const std::int64_t* shape,
                            Bounds* bounds) {
  std::fill_n(bounds, rank, Bounds{kInfinity, -kInfinity});
  double corner[kMaxSampledAxes] = {};
  const double side = matrix.product(rank, corner) < 0 ? -1 : 1;
  for (;;) {
    const double divisor = matrix.product(rank, corner);
    const double share = divisor / matrix.sum_of_terms(rank, corner);
    if (!(side * share > kHorizon)) return false;
    for (int k = 0; k < rank; ++k) {
      const double position = matrix.product(k, corner) / divisor;
      const double slack = kRelativeSlack * matrix.sum_of_terms(k, corner) / (divisor * share);
      bounds[k] = std::isfinite(slack) ? Bounds{std::min(bounds[k].low, position - slack),
                                                std::max(bounds[k].high, position + slack)}
                                       : Bounds{-kInfinity, kInfinity};
    }
    int c = 0;
    for (; c < rank && corner[c] == static_cast<double>(shape[c] - 1); ++c) corner[c] = 0;
    if (c == rank) return true;
    corner[c] = static_cast<double>(shape[c] - 1);
  }
}

void check_coords(const ArrayLayout* layout, std::span<const std::int64_t> shape) {
  require(layout, "coords need a layout");
  plan::check_layout(*layout);
  require(
      (layout->dtype == DType::float32 || layout->dtype == DType::float64) && !layout->byte_swapped,
      "coords must be float32 or float64 in native byte order");
  require(layout->shape.size() == shape.size() + 1 &&
              std::equal(shape.begin(), shape.end(), layout->shape.begin()),
          "coords need the shape of the points, and then their components");
}

template <class Coord>
double read(const std::byte* item) {
  Coord coord;
  std::memcpy(&coord, item, sizeof coord);
  return coord;
}

}  // namespace

void positions_of(const Mapping& mapping, int dims, const std::int64_t* shape,
                  const ArrayLayout* coords_layout, const std::int64_t* tie_sizes,
                  double* positions) {
  const bool has_matrix = mapping.matrix_rows > 0, has_coords = mapping.coords;
  require(dims >= 0 && (has_matrix || has_coords), "points need coords or a matrix");
  if (has_coords) check_coords(coords_layout, {shape, shape + dims});
  const std::int64_t rank = has_coords ? coords_layout->shape.back() : dims;
  require(!has_matrix || rank == dims, "a matrix needs a point dim for each component");
  if (has_matrix) check_matrix(mapping, dims);
  const Matrix matrix(mapping, dims);
  const MappingTerms terms{has_matrix, has_matrix && matrix.is_projective(), has_coords};

  const int outer_dims = std::max(dims - 1, 0);
  const std::int64_t width = dims ? shape[dims - 1] : 1;
  const std::int64_t stride = has_coords && dims ? coords_layout->strides[dims - 1] : 0;
  const bool has_floats = has_coords && coords_layout->dtype == DType::float32;
  std::int64_t rows = 1;
  for (int d = 0; d < outer_dims; ++d) rows *= shape[d];

  std::vector<double> index(outer_dims);
  for (int k = 0; k < rank; ++k) {
    const double shift = item_or_zero(mapping.shift, k);
    const double slack = tie_sizes && !has_coords ? rounding_slack(tie_sizes[k]) : 0;
    for (std::int64_t row = 0; row < rows; ++row, positions += width) {
      stop_if_interrupted();
      const auto* coords = static_cast<const std::byte*>(mapping.coords);
      if (has_coords) coords += k * coords_layout->strides.back();
      std::int64_t rest = row;
      for (int d = outer_dims - 1; d >= 0; rest /= shape[d--]) {
        index[d] = static_cast<double>(rest % shape[d]);
        if (has_coords) coords += rest % shape[d] * coords_layout->strides[d];
      }
      const double outer = has_matrix ? matrix.outer_product(k, index.data()) : 0;
      const double below = terms.is_projective ? matrix.outer_product(dims, index.data()) : 0;
      for (std::int64_t i = 0; i < width; ++i, coords += stride) {
        positions[i] = position_from(
            terms, [&] { return matrix.product(k, outer, static_cast<double>(i)); },
            [&] { return matrix.product(dims, below, static_cast<double>(i)); },
            [&] { return has_floats ? read<float>(coords) : read<double>(coords); }, shift);
      }
      for (std::int64_t i = 0; slack > 0 && i < width; ++i) {
        const double whole = std::floor(positions[i]);
        if (plan::is_tie(positions[i] - whole, slack)) positions[i] = whole + 0.5;
      }
    }
  }
}

bool bounds_of(const Mapping& mapping, int rank, const std::int64_t* shape, const double* margins,
               Bounds* bounds) {
  check_matrix(mapping, rank);
  const Matrix matrix(mapping, rank);
  require(*std::min_element(shape, shape + rank) > 0, "an empty box has no bounds");
  const bool is_projective = matrix.is_projective();
  const bool is_clear = !is_projective || find_projective_bounds(matrix, rank, shape, bounds);
  for (int k = 0; k < rank; ++k) {
    const Bounds narrow = is_projective ? bounds[k] : affine_bounds(matrix, rank, shape, k);
    const double slack = kSlack + (margins ? margins[k] * (1 + kRelativeSlack) : 0);
    const double shift = item_or_zero(mapping.shift, k);
    const Bounds wide{narrow.low - slack - shift, narrow.high + slack - shift};
    bounds[k] = is_clear && wide.low <= wide.high ? wide : Bounds{-kInfinity, kInfinity};
  }
  return is_clear;
}

void jacobian_of(const Mapping& mapping, int rank, const double* index, double* jacobian) {
  check_matrix(mapping, rank);
  const Matrix matrix(mapping, rank);
  for (int k = 0; k < rank; ++k) {
    double* const row = jacobian + k * rank;
    for (int c = 0; c < rank; ++c) row[c] = matrix.entry(k, c);
    if (!matrix.is_projective()) continue;
    const double divisor = matrix.product(rank, index);
    const double position = matrix.product(k, index) / divisor;
    for (int c = 0; c < rank; ++c) row[c] = (row[c] - position * matrix.entry(rank, c)) / divisor;
  }
}

}  // namespace pyinterp
