#include "cpu/threads.hpp"

#include <cfenv>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/openmp.hpp"
#include "cpu/pool.hpp"
#include "cpu/quota.hpp"
#include "cpu/thread_locals.hpp"
#include "pyinterp/runtime.hpp"

namespace pyinterp {
namespace {

namespace openmp = cpu::openmp;

// Waking a thread costs a few microseconds, so it needs about ten of work.
constexpr double kCyclesPerThread = 30e3;

// A job checks for interrupts once it and those before it, such as the stages of one call, add up
// to this much.
constexpr double kWatchedCycles = 1e8;

const int processors_at_load = openmp::processors();
const int quota_at_load = cpu::cpu_quota("").value_or(kMaxThreads);
const int cpus_at_load = std::min({processors_at_load, quota_at_load, kMaxThreads});

// Our own setting is kept apart from OpenMP's, which is per thread and shared with other libraries.
std::atomic<int> requested_threads{0};
std::atomic<int> openmp_count_at_request{0};
thread_local bool thread_is_serial = false;
thread_local bool thread_has_called = false;
thread_local double unwatched_cycles = 0;

int wanted_threads() {
  int count = openmp::max_threads();
  if (const int requested = requested_threads) {
    // A limit set since the request, as by threadpoolctl, still caps it.
    return count == openmp_count_at_request ? requested : std::min(count, requested);
  }
  // OpenMP's default is fixed at load, but the affinity may have narrowed since.
  if (count == processors_at_load) count = std::min(count, openmp::processors());
  // The quota also caps a count set at run time, since PyTorch sets one from the host's cores.
  return openmp::has_count_variable() ? count : std::min(count, quota_at_load);
}

// Calls that overlap share one worker for each CPU. A long one gets its own if those are taken, or
// it would stay short of threads long after they were free.
int most_workers(int threads, bool is_long) {
  return (is_long ? kMaxThreads : std::max(cpus_at_load, threads)) - 1;
}

}  // namespace

int cpu::threads_worth(double cycles) {
  const double useful = cycles / kCyclesPerThread;
  return useful < 2 ? 1 : static_cast<int>(std::min<double>(useful, num_threads()));
}

void set_num_threads(int count) {
  requested_threads = std::clamp(count, 1, kMaxThreads);
  openmp_count_at_request = openmp::max_threads();
}

bool set_serial(bool is_serial) { return std::exchange(thread_is_serial, is_serial); }

int num_threads() {
  if (thread_is_serial) return 1;
  // The counts are 0 if another file's static constructor calls before ours have run.
  return std::clamp(std::min(wanted_threads(), openmp::thread_limit()), 1, kMaxThreads);
}

void cpu::share_tasks(std::int64_t count, double cycles,
                      const std::function<void(TaskQueue&)>& worker) {
  if (!std::exchange(thread_has_called, true)) make_thread_locals();
  const auto threads =
      static_cast<int>(count < 2 ? 1 : std::min<std::int64_t>(count, threads_worth(cycles)));
  std::optional<WatchedTeam> team;
  if ((unwatched_cycles += cycles) >= kWatchedCycles && !WatchedTeam::includes_this_thread())
    team.emplace(), unwatched_cycles = 0;
  const auto work = [&](TaskQueue& queue, bool is_caller) {
    team ? team->work(is_caller, [&] { worker(queue); }) : worker(queue);
  };
  if (threads == 1) {
    TaskShare all{0, count};
    TaskQueue queue({&all, 1}, 0);
    return work(queue, true);
  }

  std::vector<TaskShare> shares(threads);
  for (std::int64_t k = 0, first = 0; k < threads; first = shares[k++].end) {
    shares[k].next = first;
    shares[k].end = first + count / threads + (k < count % threads);
  }
  std::exception_ptr failure;
  std::atomic_flag failed;
  // Rounding, and the flushing of denormals, are set for each thread, and must be the caller's.
  std::fenv_t callers;
  std::fegetenv(&callers);
  const auto take_part = [&](int member) {
    std::fenv_t own;
    if (member > 0) std::fegetenv(&own), std::fesetenv(&callers);
    TaskQueue queue(shares, member);
    try {
      work(queue, member == 0);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
      queue.cancel();
      if (team) team->stop();
    }
    if (member > 0) std::fesetenv(&own);
  };
  if (!openmp::try_run_on_team(threads, cpus_at_load, std::cref(take_part)))
    run_on_pool(threads, most_workers(threads, cycles >= kWatchedCycles), std::cref(take_part));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pyinterp
