// A Spec as the problem of an engine that takes points.
#pragma once

#include "op/engines.hpp"

namespace pyinterp::op {

// `fills` gets what the problem's point to. Footprints need every dim of the points, however short.
PointProblem point_problem(const Spec& spec, Direction direction, const Points& at,
                           const Array& source, const Array& target, const Marks& marks,
                           bool has_footprints, std::vector<DoubleDouble>& fills);

// The caller's mapping, with the place of a part in its whole.
class PartMapping : public Mapping {
 public:
  PartMapping(const Spec& spec, const Mapping& mapping);
  PartMapping(const PartMapping&) = delete;

 private:
  Shape first_index_, shift_;
};

Array as_complex_if(const Array& other, const Array& x);

// A splat adds in floats of at least 32 bits.
DType sums_dtype(DType dtype);

}  // namespace pyinterp::op
