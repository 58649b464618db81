#include "cpu/pool.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "cpu/system.hpp"
#include "cpu/thread_locals.hpp"
#include "plan/limits.hpp"
#include "pyinterp/runtime.hpp"

namespace pyinterp::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// About what waking takes, and longer than Python needs between two calls.
constexpr microseconds kWorkerSpin{50};
// The caller spins for a worker's last task while that worker has a core, as it sees after each
// round. Beyond the longest spin, the time to wake is a small share of the wait.
constexpr microseconds kCallerRound{20}, kLongestCallerSpin{500};

template <class Condition>
bool spin_until(Condition is_met, microseconds longest) {
  for (const auto end = Clock::now() + longest; !is_met();) {
    if (Clock::now() >= end) return false;
  }
  return true;
}

// Where one thread sleeps until another wakes it.
class Sleeper {
 public:
  template <class Condition>
  void sleep_unless(Condition is_met) {
    std::unique_lock lock(mutex_);
    is_asleep_ = true;
    woken_.wait(lock, [&] { return !is_asleep_ || is_met(); });
    is_asleep_ = false;
  }

  void wake() {
    if (!is_asleep_ || !is_asleep_.exchange(false)) return;
    // The sleeper holds the lock from its last look until it can be notified.
    mutex_.lock();
    mutex_.unlock();
    woken_.notify_one();
  }

 private:
  std::atomic<bool> is_asleep_{false};
  std::mutex mutex_;
  std::condition_variable woken_;
};

// A thread that serves one caller at a time. It lasts as long as the process.
class alignas(plan::kCacheLine) Worker {
 public:
  // Null if the system refuses another thread.
  static Worker* start() try {
    auto worker = std::make_unique<Worker>();
    std::thread(&Worker::serve, worker.get()).detach();
    return worker.release();
  } catch (const std::exception&) {
    return nullptr;
  }

  // Fails if another caller has this worker. Otherwise the caller must dismiss it.
  bool hire(const std::function<void(int)>& work, int member) {
    if (is_hired_.exchange(true)) return false;
    work_ = &work;
    member_ = member;
    state_ = State::offered;
    for_offer_.wake();
    return true;
  }

  void withdraw_offer() { change(State::offered, State::idle); }

  void dismiss() {
    // Yielding here would hand a whole time slice to any other process on this core.
    const auto is_idle = [&] { return state_ == State::idle; };
    const auto end = Clock::now() + kLongestCallerSpin;
    while (!spin_until(is_idle, kCallerRound)) {
      if (Clock::now() >= end || !clock_.is_running()) for_finish_.sleep_unless(is_idle);
    }
    is_hired_ = false;
  }

  void wait_until_started() {
    const auto is_idle = [&] { return state_ == State::idle; };
    while (!is_idle()) for_finish_.sleep_unless(is_idle);
  }

  const ThreadClock& clock() const { return clock_; }

 private:
  enum class State { starting, idle, offered, working };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void take_offer() {
    const auto has_offer = [&] { return state_ == State::offered; };
    // The spin yields, so that it only uses a core that nobody else wants.
    const auto takes_or_yields = [&] {
      if (has_offer() && change(State::offered, State::working)) return true;
      std::this_thread::yield();
      return false;
    };
    while (!spin_until(takes_or_yields, kWorkerSpin)) for_offer_.sleep_unless(has_offer);
  }

  [[noreturn]] void serve() {
    make_thread_locals();
    clock_ = ThreadClock::of_this_thread();
    while (true) {
      state_ = State::idle;
      for_finish_.wake();
      take_offer();
      (*work_)(member_);
    }
  }

  std::atomic<State> state_{State::starting};
  std::atomic<bool> is_hired_{false};
  const std::function<void(int)>* work_ = nullptr;
  int member_ = 0;
  Sleeper for_offer_, for_finish_;
  ThreadClock clock_;
};

class Pool {
 public:
  // Null at or beyond the number of workers.
  Worker* at(int index) const { return index < size_ ? workers_[index] : nullptr; }

  // Adds up to `count` workers, but not beyond `most` in all.
  void grow(int count, int most) {
    const std::lock_guard lock(growth_);
    const int first = size_, wanted = std::min(first + count, most);
    if (wanted <= first || !has_room_for_threads(wanted - first)) return;
    int last = first;
    while (last < wanted && (workers_[last] = Worker::start())) ++last;
    // They must make their variables while the room is still there.
    for (int index = first; index < last; ++index) workers_[index]->wait_until_started();
    size_ = last;
  }

 private:
  std::array<Worker*, kMaxThreads> workers_;
  std::atomic<int> size_{0};
  std::mutex growth_;
};

// Never destroyed, as other threads may be in a call at exit.
std::atomic<Pool*> current_pool{nullptr};

// A child has none of the threads, and their locks may be held.
[[maybe_unused]] const bool handles_fork = (on_fork(nullptr, [] { current_pool = nullptr; }), true);

Pool& the_pool() {
  Pool* pool = current_pool;
  if (pool) return *pool;
  auto made = std::make_unique<Pool>();
  return current_pool.compare_exchange_strong(pool, made.get()) ? *made.release() : *pool;
}

}  // namespace

void run_on_pool(int size, int most_workers, const std::function<void(int)>& work) {
  Pool& pool = the_pool();
  std::vector<Worker*> hired;
  hired.reserve(size - 1);
  // Always in one order, so that a worker gets the same part of the memory in each call.
  for (int index = 0, member = 1; member < size && index < most_workers; ++index) {
    if (!pool.at(index)) pool.grow(size - member, most_workers);
    Worker* const worker = pool.at(index);
    if (!worker) break;
    if (!worker->hire(work, member)) continue;
    hired.push_back(worker);
    ++member;
  }
  work(0);
  for (Worker* worker : hired) worker->withdraw_offer();
  for (Worker* worker : hired) worker->dismiss();
}

std::chrono::nanoseconds pool_time() {
  const Pool& pool = the_pool();
  std::chrono::nanoseconds sum{};
  for (int index = 0; const Worker* worker = pool.at(index); ++index) {
    if (const auto time = worker->clock().time()) sum += *time;
  }
  return sum;
}

}  // namespace pyinterp::cpu
