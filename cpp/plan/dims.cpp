#include "plan/dims.hpp"

#include <stdexcept>

#include "plan/limits.hpp"

namespace pyinterp::plan {

bool has_targets(const ResizeProblem& problem) {
  const std::size_t rank = problem.source.shape.size();
  if (problem.source.strides.size() != rank || problem.target.shape.size() != rank ||
      problem.target.strides.size() != rank) {
    throw std::invalid_argument("shapes and strides must all have the same length");
  }
  if (std::ranges::count(problem.target.shape, 0) > 0) return false;
  if (std::ranges::count(problem.source.shape, 0) > 0) {
    throw std::invalid_argument("an empty array cannot be resized to a non-empty one");
  }
  return true;
}

std::vector<Dim> describe_dims(const ResizeProblem& problem) {
  const ArrayLayout& source = problem.source;
  const ArrayLayout& target = problem.target;
  std::vector<Dim> dims;
  for (std::size_t d = 0; d < source.shape.size(); ++d) {
    Dim dim{source.shape[d], target.shape[d], source.strides[d], target.strides[d], {}, 0};
    for (const ResizeAxis& axis : problem.axes) {
      if (axis.axis != static_cast<int>(d)) continue;
      dim.resized.emplace(axis, dim.source_size, dim.target_size, problem.transposed);
      if (dim.resized->is_identity()) dim.resized.reset();
    }
    if (!dim.resized && dim.source_size != dim.target_size) {
      throw std::invalid_argument("an axis that is not resized must keep its length");
    }
    if (!dim.resized && dim.source_size == 1) continue;
    if (!dim.resized && !dims.empty() && !dims.back().resized &&
        dims.back().source_stride == dim.source_stride * dim.source_size &&
        dims.back().target_stride == dim.target_stride * dim.target_size) {
      dim.source_size = dim.target_size = dim.source_size * dims.back().source_size;
      dims.pop_back();
    }
    dims.push_back(dim);
  }
  if (std::none_of(dims.begin(), dims.end(), [](const Dim& dim) { return dim.resized; })) {
    const ResizedAxis copy({0, {1, 0, 1}, Filter::nearest}, 1, 1, false);
    dims.insert(dims.begin(), {1, 1, 0, 0, copy, 0});
  }
  if (dims.size() > kMaxRank) throw std::invalid_argument("at most 32 axes may be longer than 1");
  for (Dim& dim : dims) dim.tile = dim.target_size;
  return dims;
}

}  // namespace pyinterp::plan
