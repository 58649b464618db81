// Process-wide controls: the instruction set, threads, interrupts and kept memory.
#pragma once

#include <string>
#include <vector>

namespace pyinterp {

// The instruction sets that this build has and this CPU runs, the widest last.
std::vector<std::string> available_isas();

// The widest available, unless PYINTERP_ISA or set_isa() names another.
std::string current_isa();

// Applies to plans made afterwards. Throws std::invalid_argument.
void set_isa(const std::string& name);

// Larger counts are capped.
inline constexpr int kMaxThreads = 1024;

// There are threads either way. With OpenMP they also follow omp_set_num_threads().
bool has_openmp();

// Until it is set: OMP_NUM_THREADS, or else the CPUs that the affinity and the cgroup's quota
// allow. It is at most OMP_THREAD_LIMIT, and 1 in a parallel region that allows none inside it.
int num_threads();
void set_num_threads(int count);

// Keeps the calling thread's work on that thread, whatever the count. Returns the old setting.
bool set_serial(bool is_serial);

// A long call runs `check` on the thread that made it, about ten times a second. If that throws,
// the call stops with its result unfinished, and rethrows. Null turns this off.
void set_interrupt_check(void (*check)());

// Frees what is kept for later calls: up to 256 MB of arrays, and 64 MB of working memory.
void free_kept_memory();

}  // namespace pyinterp
