// The kernels of one instruction set, as a table of function pointers. Plain data only.
#pragma once

#include <cstddef>

#include "cpu/transfer/kernels.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::cpu {

using Convert = void (*)(const std::byte* source, std::byte* target, std::ptrdiff_t count);

// Between one dtype and the compute types. Null where float32 would lose precision.
struct Conversions {
  Convert to_float, from_float;
  Convert to_double, from_double;
};

// On contiguous items of one compute type.
struct ItemKernels {
  // To the values with 0 for NaN, and to 1 for NaN and 0 for the rest. Whether there was a NaN.
  bool (*clear_nan)(const std::byte* source, std::byte* target, std::ptrdiff_t count);
  bool (*mark_nan)(const std::byte* source, std::byte* target, std::ptrdiff_t count);
  Convert rescale_present;  // from the missing weights, into the sums
  Convert round_away;       // in place
};

// Each is in the kernels.hpp of its engine's folder.
struct ConvolutionKernels;
struct LabelKernels;
struct PointKernels;
struct SeparableKernels;
struct SplineKernels;

struct Kernels {
  const char* isa;
  int vector_bytes;
  const Conversions* conversions;  // by DType
  CopyKernels float_copies, double_copies;
  ItemKernels float_items, double_items;
  const SeparableKernels* separable;
  const SplineKernels* splines;
  const LabelKernels* labels;
  const PointKernels* points;
  const ConvolutionKernels *float_convolutions, *double_convolutions;
};

const Kernels& current_kernels();

}  // namespace pyinterp::cpu
