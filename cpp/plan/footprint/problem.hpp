// What the footprint engine is asked to do, and how. Plain data only: every backend reads this.
//
// A point's footprint is the part of the source that it stands for. Its taps are as many as that
// part is large.
#pragma once

#include "plan/point/problem.hpp"

namespace pyinterp {

enum class FootprintKind : std::uint8_t {
  none,
  widened,  // the filter, widened along the directions in which the mapping shrinks
  cell,     // the quadrilateral between the mapped corners of the point's cell, on two axes
};

// The points are a grid: there is a point dim for each sampled axis, and no batch dim.
struct FootprintProblem : PointProblem {
  FootprintKind kind;
  // Whether a spline weighs samples, and not coefficients.
  bool holds_samples[kMaxSampledAxes];
};

// What the positions' gradient is for, or a change of the positions. Either may be null. The coords
// are packed, in their own dtype.
struct MappingChange {
  void* coords;
  double* matrix;
};

namespace plan {

// A filter is tabulated as polynomials, this many to a unit of distance. With the terms below they
// are exact for the polynomial filters, and right to rounding for the others.
inline constexpr int kPiecesInUnit = 32;
template <class Real>
inline constexpr int kPieceTerms = sizeof(Real);

struct FootprintSchedule : FootprintProblem {
  MappingTerms terms;
  DType compute;
  bool is_linear;  // on every axis, so that no table is needed
  double sample_slack, rounding_slacks[kMaxSampledAxes];
  // By axis. The last of a filter's pieces is zero.
  double radii[kMaxSampledAxes];
  int first_pieces[kMaxSampledAxes], last_pieces[kMaxSampledAxes];
  // 0 for a filter with no negative lobe, which the error of a piece must not give one.
  double least_weights[kMaxSampledAxes];
  // A footprint of more samples is thinned. The second is for an affine one that meets the source.
  double most_volume, most_volume_inside;
  double thinned_width;
  std::int64_t channels, point_count;  // `channels` are the indices of all the carried dims
  double cycles;
};

struct ChannelOffsets {
  std::int64_t source, target;
};

PYINTERP_INLINE ChannelOffsets channel_offsets(const FootprintSchedule& s, std::int64_t channel) {
  ChannelOffsets offsets{0, 0};
  for (int d = s.carried_count - 1; d >= 0; --d) {
    offsets.source += channel % s.carried[d].size * s.carried[d].source_stride;
    offsets.target += channel % s.carried[d].size * s.carried[d].target_stride;
    channel /= s.carried[d].size;
  }
  return offsets;
}

}  // namespace plan
}  // namespace pyinterp
