// The convolution engine: transposed convolution, strided convolution and the weight's gradient.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "pyinterp/convolution_problem.hpp"

namespace pyinterp {

// Everything that can be worked out before the data is seen. Throws std::invalid_argument.
class ConvolutionPlan {
 public:
  // For tests, `method` names one that is to go first if it takes the problem, whatever it costs.
  explicit ConvolutionPlan(const ConvolutionProblem& problem, std::string_view method = {});
  ~ConvolutionPlan();

  // `first` and `second` are the arrays that are not the result, in the order coarse, fine, weight.
  // Pointers are to the item at index 0. Many threads may run one plan at once, and results have
  // the same bits on any number of threads.
  //
  // `bias` may be null. It has a packed item of the compute type for each channel of a fine result.
  void run(const void* first, const void* second, const void* bias, void* result) const;

  // The kernel and the tile's shape, for tests and tuning.
  std::string describe() const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp
