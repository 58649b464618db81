// Times each kernel alone and in whole operations, with no Python and no allocation.
// Usage: bench_kernels [part of a name]. OMP_NUM_THREADS and PYINTERP_ISA apply.
#include "pyinterp/runtime.hpp"
#include "timing.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  const std::string pattern = argc < 2 ? "" : argv[1];
  std::printf("%s, %d threads\n", pyinterp::current_isa().c_str(), pyinterp::num_threads());
  bench::print_header();
  bench::time_resizes(pattern);
  bench::time_points(pattern);
  bench::time_convolutions(pattern);
}
