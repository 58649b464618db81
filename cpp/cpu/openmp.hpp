// OpenMP's settings, and its team of threads. A build without OpenMP reads the same variables.
#pragma once

#include <functional>

namespace pyinterp::cpu::openmp {

// The calling thread's count: from OMP_NUM_THREADS or threadpoolctl, or else the CPUs at load.
int max_threads();

// What no count may exceed: OMP_THREAD_LIMIT, or 1 in a parallel region that allows none inside it.
int thread_limit();

// The CPUs that OpenMP may use now. They are more than the calling thread's if it has bound that.
int processors();

// Whether OMP_NUM_THREADS gave a count at load.
bool has_count_variable();

// Calls work(member) on up to `size` threads of the calling thread's team, and returns true, if
// the user has bound that team or told it to spin, or if another library keeps it spinning and it
// fits on `cpus`. `work` must not throw.
bool try_run_on_team(int size, int cpus, const std::function<void(int)>& work);

}  // namespace pyinterp::cpu::openmp
