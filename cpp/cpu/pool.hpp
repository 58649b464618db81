// The process's own worker threads. Unlike OpenMP's, they can be left behind and soon sleep.
#pragma once

#include <chrono>
#include <functional>

namespace pyinterp::cpu {

// Calls work(0), and meanwhile offers work(1) to work(size - 1) to idle workers. An offer that has
// not been taken when work(0) returns is withdrawn. `work` must not throw.
// Only the first `most_workers` of the pool are asked, and started if need be.
void run_on_pool(int size, int most_workers, const std::function<void(int)>& work);

// The CPU time that the workers have used, where the system tells.
std::chrono::nanoseconds pool_time();

}  // namespace pyinterp::cpu
