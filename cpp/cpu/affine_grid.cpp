#include "pyinterp/affine_grid.hpp"

#include <algorithm>

#include "cpu/threads.hpp"
#include "plan/checks.hpp"
#include "plan/range.hpp"

namespace pyinterp {
namespace {

// A position of 0 hides even NaN.
double times(double factor, double position) { return position == 0 ? 0 : factor * position; }

double position_of(const AffineGrid& grid, std::int64_t axis, std::int64_t index) {
  const std::int64_t length = grid.lengths[axis];
  return static_cast<double>(2 * index - (length - 1)) /
         static_cast<double>(std::max<std::int64_t>(length - grid.aligns_corners, 1));
}

void check(const AffineGrid& grid) {
  plan::require(grid.dtype == DType::float32 || grid.dtype == DType::float64,
                "an affine grid must be float32 or float64");
  plan::require(grid.batch >= 0 && !grid.lengths.empty() && std::ranges::min(grid.lengths) > 0,
                "an affine grid needs at least one spatial axis, and none that is empty");
}

// A longer row is cut, which bounds both the table of its positions and the wait of an interrupt.
constexpr std::int64_t kPieceWidth = 1 << 16;

// One grid of the batch, as rows along its last axis.
struct Rows {
  explicit Rows(const AffineGrid& whole)
      : grid(whole), rank(std::ssize(grid.lengths)), width(grid.lengths.back()) {
    for (std::int64_t axis = 0; axis + 1 < rank; ++axis) count *= grid.lengths[axis];
  }

  // Calls visit(column of the matrix, position) for the other axes, the outermost first.
  template <class Visit>
  void for_outer_axes(std::int64_t row, Visit visit) const {
    for (std::int64_t axis = 0, step = count; axis + 1 < rank; ++axis) {
      step /= grid.lengths[axis];
      visit(rank - 1 - axis, position_of(grid, axis, row / step % grid.lengths[axis]));
    }
  }

  double items() const { return static_cast<double>(grid.batch * count * width * rank); }

  const AffineGrid& grid;
  const std::int64_t rank, width, pieces = plan::divide_up(width, kPieceWidth);
  std::int64_t count = 1;
};

// The positions of some columns.
struct Piece {
  void move_to(const Rows& rows, std::int64_t number) {
    if (first == number * kPieceWidth) return;
    first = number * kPieceWidth;
    along.resize(std::min(kPieceWidth, rows.width - first));
    for (std::int64_t x = 0; x < std::ssize(along); ++x) {
      along[x] = position_of(rows.grid, rows.rank - 1, first + x);
    }
  }

  std::int64_t first = -1;
  std::vector<double> along;
};

template <class T>
void fill_grid(const Rows& rows, const double* matrices, T* grid) {
  const std::int64_t rank = rows.rank, all_rows = rows.grid.batch * rows.count;
  const auto fill_row = [&](std::int64_t row, const Piece& piece) {
    T* const items = grid + (row * rows.width + piece.first) * rank;
    const std::int64_t width = std::ssize(piece.along), middle = rows.width / 2 - piece.first;
    for (std::int64_t k = 0; k < rank; ++k) {
      const double* const entries = matrices + (row / rows.count * rank + k) * (rank + 1);
      const double slope = entries[0];
      double origin = entries[rank];
      rows.for_outer_axes(row % rows.count, [&](std::int64_t column, double position) {
        origin += times(entries[column], position);
      });
      for (std::int64_t x = 0; x < width; ++x) {
        items[x * rank + k] = static_cast<T>(origin + slope * piece.along[x]);
      }
      if (0 <= middle && middle < width) {
        items[middle * rank + k] = static_cast<T>(origin + times(slope, piece.along[middle]));
      }
    }
  };
  cpu::share_tasks(rows.pieces * all_rows, 2 * rows.items(), [&](cpu::TaskQueue& queue) {
    Piece piece;
    queue.drain([&](std::int64_t task) {
      piece.move_to(rows, task / all_rows);
      fill_row(task % all_rows, piece);
    });
  });
}

// A task sums one row of one matrix, so the bits do not depend on the threads.
template <class T>
void sum_grid(const Rows& rows, const T* grid, double* matrices) {
  const std::int64_t rank = rows.rank;
  const auto add_piece = [&](std::int64_t task, const Piece& piece, std::vector<double>& entries) {
    const T* items =
        grid + (task / rank * rows.count * rows.width + piece.first) * rank + task % rank;
    for (std::int64_t row = 0; row < rows.count; ++row) {
      if (row % 64 == 0) stop_if_interrupted();
      double sum = 0, moment = 0;
      for (std::int64_t x = 0; x < std::ssize(piece.along); ++x) {
        const double item = items[(row * rows.width + x) * rank];
        sum += item;
        moment += times(item, piece.along[x]);
      }
      entries[0] += moment;
      entries[rank] += sum;
      rows.for_outer_axes(row, [&](std::int64_t column, double position) {
        entries[column] += times(sum, position);
      });
    }
  };
  cpu::share_tasks(rows.grid.batch * rank, 3 * rows.items(), [&](cpu::TaskQueue& queue) {
    Piece piece;
    queue.drain([&](std::int64_t task) {
      std::vector<double> entries(rank + 1);
      for (std::int64_t number = 0; number < rows.pieces; ++number) {
        piece.move_to(rows, number);
        add_piece(task, piece, entries);
      }
      std::copy(entries.begin(), entries.end(), matrices + task * (rank + 1));
    });
  });
}

}  // namespace

void AffineGrid::from_matrices(const double* matrices, void* grid) const {
  check(*this);
  dtype == DType::float32 ? fill_grid(Rows(*this), matrices, static_cast<float*>(grid))
                          : fill_grid(Rows(*this), matrices, static_cast<double*>(grid));
}

void AffineGrid::to_matrices(const void* grid, double* matrices) const {
  check(*this);
  dtype == DType::float32 ? sum_grid(Rows(*this), static_cast<const float*>(grid), matrices)
                          : sum_grid(Rows(*this), static_cast<const double*>(grid), matrices);
}

}  // namespace pyinterp
