// Doubles the length of a signal with the installed C++ library.
#include <cstdio>
#include <pyinterp/resize.hpp>

int main() {
  using namespace pyinterp;
  const float signal[2] = {0, 4};
  float enlarged[4];

  ResizeProblem problem;
  problem.source = ArrayLayout::packed(DType::float32, {2});
  problem.target = ArrayLayout::packed(DType::float32, {4});
  problem.axes = {{.axis = 0, .map = AxisMap::aligned(Align::half_pixel, 0, 2, 4)}};
  ResizePlan(problem).run(signal, enlarged);

  std::printf("%g %g %g %g\n", enlarged[0], enlarged[1], enlarged[2], enlarged[3]);
}
