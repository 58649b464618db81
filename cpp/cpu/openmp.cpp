#include "cpu/openmp.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "cpu/system.hpp"
#include "cpu/team_watch.hpp"
#include "cpu/thread_locals.hpp"
#include "pyinterp/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace pyinterp::cpu::openmp {
namespace {

// Of a list, which has a count for each level of nesting, the first.
std::optional<int> count_in(const char* variable) {
  const char* const text = std::getenv(variable);
  const long count = text ? std::strtol(text, nullptr, 10) : 0;
  if (count < 1) return {};
  return std::min<long>(count, kMaxThreads);
}

const std::optional<int> count_variable = count_in("OMP_NUM_THREADS");

}  // namespace

bool has_count_variable() { return count_variable.has_value(); }

#ifdef _OPENMP

namespace {

bool is_told_to_spin() {
  const char* const policy = std::getenv("OMP_WAIT_POLICY");
  return policy && std::ranges::equal(std::string_view(policy), std::string_view("active"), {},
                                      [](unsigned char letter) { return std::tolower(letter); });
}

// Only OpenMP can bind threads to its places, and its team never leaves its cores once told to
// spin.
const bool is_team_asked_for = omp_get_proc_bind() != omp_proc_bind_false || is_told_to_spin();

// Of the last team that this thread led. OpenMP keeps that many waiting.
thread_local int team_size = 1;

// OpenMP ends the process if a thread does not fit under a memory limit, so this looks first.
bool start_team(int size) {
  if (size > team_size) {
    if (!has_room_for_threads(size - team_size)) return false;
#pragma omp parallel num_threads(size)
    make_thread_locals();
  }
  team_size = size;
  return true;
}

#ifdef KMP_VERSION_MAJOR
std::chrono::milliseconds longest_spin() {
  // LLVM's runtime tells its time, which may be infinite.
  return std::chrono::milliseconds(30 + std::min(kmp_get_blocktime(), 1000));
}
#else
// libgomp pauses 300,000 times, which takes 20 ms on the CPUs whose pause is longest.
std::chrono::milliseconds longest_spin() { return std::chrono::milliseconds(30); }

// A forked child would wait for ever on libgomp's threads, which it does not inherit. Stopping them
// first lets both processes start new ones. LLVM's runtime handles fork itself.
[[maybe_unused]] const bool handles_fork =
    (on_fork([] { omp_pause_resource_all(omp_pause_soft), team_size = 1; }, nullptr), true);
#endif

}  // namespace

int max_threads() { return omp_get_max_threads(); }

int thread_limit() {
  const int level = omp_get_active_level();
  return level > 0 && level >= omp_get_max_active_levels() ? 1 : omp_get_thread_limit();
}

int processors() { return omp_get_num_procs(); }

bool try_run_on_team(int size, int cpus, const std::function<void(int)>& work) {
  thread_local TeamWatch watch(longest_spin());
  // A borrowed team keeps its size, since libgomp ends the threads that a region leaves out.
  const int members = is_team_asked_for ? size : std::min(max_threads(), thread_limit());
  const bool may_borrow = size <= members && members <= cpus && omp_get_level() == 0;
  if (!(is_team_asked_for || (may_borrow && watch.should_borrow())) || !start_team(members))
    return false;
  ThreadClock clock;
#pragma omp parallel num_threads(members)
  {
    const int member = omp_get_thread_num();
    if (member == 1 && !is_team_asked_for) clock = ThreadClock::of_this_thread();
    if (member < size) work(member);
  }
  watch.note_use(clock);
  return true;
}

#else

namespace {

const int count_at_load = count_variable.value_or(allowed_cpus());
const int limit_at_load = count_in("OMP_THREAD_LIMIT").value_or(kMaxThreads);

}  // namespace

int max_threads() { return count_at_load; }

int thread_limit() { return limit_at_load; }

int processors() { return allowed_cpus(); }

bool try_run_on_team(int, int, const std::function<void(int)>&) { return false; }

#endif

}  // namespace pyinterp::cpu::openmp

bool pyinterp::has_openmp() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}
