// Compiled once per instruction set, with PYINTERP_ISA naming it.
#include "cpu/kernels.hpp"

#include "cpu/conversion_kernels.hpp"
#include "cpu/item_kernels.hpp"
#include "cpu/separable/blend_rows.hpp"
#include "cpu/separable/select_rows.hpp"
#include "cpu/separable/shuffle_lines.hpp"
#include "cpu/separable/transpose_lines.hpp"
#include "cpu/spline/sweep_lines.hpp"
#include "cpu/transfer/copies.hpp"

#define PYINTERP_QUOTE(name) #name
#define PYINTERP_NAME_OF(name) PYINTERP_QUOTE(name)

namespace pyinterp::cpu::PYINTERP_ISA {

extern const LabelKernels label_kernels;
extern const PointKernels point_kernels;
extern const ConvolutionKernels float_convolutions, double_convolutions;
extern const Kernels kernels;
constinit const Kernels kernels{
    .isa = PYINTERP_NAME_OF(PYINTERP_ISA),
    .vector_bytes = kVectorBytes,
    .conversions = kConversions,
    .finish_streaming = [] { finish_streaming(); },
    .blend_rows = blend_rows,
    .blend_bytes = blend_bytes,
    .select_rows = select_rows,
    .shuffle_lines = shuffle_lines_if_supported(),
    .shuffles_words = kPicksWords,
    .transpose_lines = transpose_lines,
    .sweep_lines = sweep_lines,
    .float_copies = kCopyKernels<float>,
    .double_copies = kCopyKernels<double>,
    .float_items = kItemKernels<float>,
    .double_items = kItemKernels<double>,
    .labels = &label_kernels,
    .points = &point_kernels,
    .float_convolutions = &float_convolutions,
    .double_convolutions = &double_convolutions,
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
