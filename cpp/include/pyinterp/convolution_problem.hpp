// One descriptor for a transposed convolution and both of its gradients.
//
// Three arrays meet in a sum over the terms
//   coarse[n, c, i] * weight[c, f, k] * fine[n, g * F + f, i * stride + k * dilation - padding]
// where g is c's group and F is the weight's second length. Terms outside the fine array do not
// exist. Each operation is that sum's gradient for one of the arrays, given the other two.
#pragma once

#include <cstdint>
#include <vector>

#include "pyinterp/array.hpp"

namespace pyinterp {

inline constexpr int kMaxConvolvedAxes = 3;

struct ConvolvedAxis {
  std::int64_t stride = 1, dilation = 1;
  std::int64_t padding = 0;  // before; the padding after follows from the arrays' lengths
};

enum class ConvolutionResult {
  coarse,  // strided convolution
  fine,    // transposed convolution
  weight,
};

// No array is empty, and each has any float dtype. The result's items do not overlap.
struct ConvolutionProblem {
  ArrayLayout coarse;  // (batch, groups * C, *spatial)
  ArrayLayout fine;    // (batch, groups * F, *spatial)
  ArrayLayout weight;  // (groups * C, F, *kernel)
  std::vector<ConvolvedAxis> axes;
  ConvolutionResult result = ConvolutionResult::fine;

  std::int64_t groups() const { return fine.shape[1] / weight.shape[1]; }

  DType compute_type() const {
    const bool is_narrow =
        fits_float32(coarse.dtype) && fits_float32(fine.dtype) && fits_float32(weight.dtype);
    return is_narrow ? DType::float32 : DType::float64;
  }
};

}  // namespace pyinterp
