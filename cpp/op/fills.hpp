// The entries of a fill, whether or not it has one for each channel.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "pyinterp/spec.hpp"
#include "pyinterp/window.hpp"

namespace pyinterp::op {

inline Box whole_box(const Shape& shape) {
  Box box;
  for (const std::int64_t length : shape) box.push_back({0, length});
  return box;
}

inline Shape fill_shape(const Spec& spec) {
  return spec.fill.is_uniform() ? Shape(spec.source_shape.size(), 1) : spec.fill.shape;
}

// The fill at each index of a box of the source, in C order.
inline std::vector<Number> fills_in(const Spec& spec, const Box& box) {
  const Shape shape = fill_shape(spec);
  Shape entries{0};
  for (std::size_t d = 0; d < box.size(); ++d) {
    for (const std::int64_t outer : std::exchange(entries, {})) {
      for (std::int64_t i = box[d].begin; i < box[d].end; ++i)
        entries.push_back(outer * shape[d] + i % shape[d]);
    }
  }
  std::vector<Number> fills;
  for (const std::int64_t entry : entries)
    fills.push_back(spec.fill.is_uniform() ? spec.fill.value : spec.fill.values[entry]);
  return fills;
}

// The fill of a source that is cut down to the box.
inline Fill fill_within(const Spec& spec, Box box) {
  Shape shape = fill_shape(spec);
  for (std::size_t d = 0; d < box.size(); ++d) {
    if (shape[d] == 1) box[d] = {0, 1};
    shape[d] = box[d].size();
  }
  return {fills_in(spec, box), shape};
}

template <class Change>
Fill changed_fill(const Fill& fill, Change change) {
  if (fill.is_uniform()) return change(fill.value);
  std::vector<Number> values = fill.values;
  std::ranges::transform(values, values.begin(), change);
  return {values, fill.shape};
}

}  // namespace pyinterp::op
