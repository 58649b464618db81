// What a masked target holds where it is missing, and how its present values keep clear of that.
#pragma once

#include "op/stages.hpp"

namespace pyinterp::op {

// A present output that equalled the no-data value would read as a hole once it was saved, so one
// that `is_blended` is moved aside. What is copied stays as it is.
Marks target_marks(const Output& output, DType dtype, bool is_blended);

// Writes the no-data value, exactly, wherever the mask is set.
void blank(const Output& output, const Masked& target);

}  // namespace pyinterp::op
