#include "cpu/threads.hpp"

#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/scratch.hpp"
#include "pyinterp/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace pyinterp {
namespace {

// Waking a thread costs a few microseconds, so it needs about ten of work.
constexpr double kCyclesPerThread = 30e3;

// Shorter jobs do not check for interrupts.
constexpr double kWatchedCycles = 1e8;

// Our own setting is kept apart from OpenMP's, which is per thread and shared with other libraries.
[[maybe_unused]] std::atomic<int> requested_threads{0};
thread_local bool thread_is_serial = false;
thread_local bool thread_has_called = false;

// glibc makes a thread's own variables on their first use, and ends the process if memory is short
// just then. Those of exceptions would be first used to report that it is.
void make_thread_locals() {
  [[maybe_unused]] const volatile int unwinding = std::uncaught_exceptions();
  const cpu::Scratch scratch;
}

#ifdef _OPENMP
std::atomic<int> openmp_limit_at_request{0};
const int processors_at_load = omp_get_num_procs();
// Of the last team that this thread led. OpenMP keeps that many waiting.
thread_local int team_size = 1;

bool has_room_for_stacks(int count) {
  pthread_attr_t defaults;
  std::size_t stack = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack);
  pthread_attr_destroy(&defaults);
  constexpr std::size_t kSpareBytes = 256 << 10;
  const std::size_t size = count * (stack + kSpareBytes) + kSpareBytes;
  void* const room = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, size) == 0;
}

// OpenMP ends the process if a thread does not fit under a memory limit, so this looks first.
bool start_team(int size) {
  if (size > team_size) {
    if (!has_room_for_stacks(size - team_size)) return false;
#pragma omp parallel num_threads(size)
    make_thread_locals();
  }
  team_size = size;
  return true;
}

// A forked child would wait for ever on libgomp's threads, which it does not inherit. Stopping them
// first lets both processes start new ones. LLVM's runtime handles fork itself.
#ifndef KMP_VERSION_MAJOR
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft), team_size = 1; }, nullptr, nullptr);
#endif
#else
bool start_team(int) { return false; }
#endif

}  // namespace

int cpu::threads_worth(double cycles) {
  const double useful = cycles / kCyclesPerThread;
  return useful < 2 ? 1 : static_cast<int>(std::min<double>(useful, num_threads()));
}

void set_num_threads(int count) {
  requested_threads = std::clamp(count, 1, kMaxThreads);
#ifdef _OPENMP
  openmp_limit_at_request = omp_get_max_threads();
#endif
}

bool set_serial(bool is_serial) { return std::exchange(thread_is_serial, is_serial); }

#ifdef _OPENMP

bool has_openmp() { return true; }

int num_threads() {
  if (thread_is_serial) return 1;
  const int limit = omp_get_max_threads();
  if (const int requested = requested_threads) {
    // A limit set since the request, as by threadpoolctl, still caps it.
    return limit == openmp_limit_at_request ? requested : std::min(limit, requested);
  }
  // OpenMP's default is fixed at load, but the affinity may have narrowed since.
  return std::min(limit, limit == processors_at_load ? omp_get_num_procs() : kMaxThreads);
}

#else

bool has_openmp() { return false; }

int num_threads() { return 1; }

#endif

void cpu::share_tasks(std::int64_t count, double cycles,
                      const std::function<void(TaskQueue&)>& worker) {
  if (!std::exchange(thread_has_called, true)) make_thread_locals();
  const auto threads =
      static_cast<int>(count < 2 ? 1 : std::min<std::int64_t>(count, threads_worth(cycles)));
  std::optional<WatchedTeam> team;
  if (cycles >= kWatchedCycles) team.emplace();
  const auto work = [&](TaskQueue& queue, bool is_caller, int size) {
    team ? team->work(is_caller, size, [&] { worker(queue); }) : worker(queue);
  };
  if (threads == 1 || !start_team(threads)) {
    TaskShare all{0, count};
    TaskQueue queue({&all, 1}, 0);
    return work(queue, true, 1);
  }

#ifdef _OPENMP
  std::vector<TaskShare> shares(threads);
  for (std::int64_t k = 0, first = 0; k < threads; first = shares[k++].end) {
    shares[k].next = first;
    shares[k].end = first + count / threads + (k < count % threads);
  }
  std::exception_ptr failure;
  std::atomic_flag failed;
#pragma omp parallel num_threads(threads)
  {
    const int own = omp_get_thread_num();
    TaskQueue queue(shares, own);
    try {
      work(queue, own == 0, omp_get_num_threads());
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
      queue.cancel();
      if (team) team->stop();
    }
  }
  if (failure) std::rethrow_exception(failure);
#endif
}

}  // namespace pyinterp
