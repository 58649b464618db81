// The structure in a matrix that a cheaper operation can use.
#pragma once

#include <optional>

#include "op/engines.hpp"

namespace pyinterp::op {

// A sampling of fewer axes, or a resize into a view of the target.
struct Simplified {
  Spec spec;
  std::vector<double> matrix;  // empty for a resize
  Order target_axes;           // for a resize: the target's that stands for each of the view's
  std::vector<int> reversed;   // the view's axes that run backwards

  Mapping mapping(const Mapping& whole) const;
  Array view(const Array& target) const;  // null stays null
};

// Nothing if there is none to use.
std::optional<Simplified> simplified(const Spec& spec, const Mapping& mapping);

}  // namespace pyinterp::op
