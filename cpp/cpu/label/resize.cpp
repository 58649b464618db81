#include "cpu/label/resize.hpp"

#include <stdexcept>

namespace pyinterp::cpu {

LabelResize::LabelResize(const ResizeProblem&) { throw std::invalid_argument("no label mode"); }

void LabelResize::run(const void*, void*) const {}

}  // namespace pyinterp::cpu
