#include "cpu/interrupts.hpp"

#include <chrono>
#include <utility>

#include "pyinterp/runtime.hpp"

namespace pyinterp {
namespace {

using Clock = std::chrono::steady_clock;
// A check may have to wait for a lock, such as Python's.
constexpr std::chrono::milliseconds kCheckPeriod{100};

std::atomic<void (*)()> interrupt_check{nullptr};

struct Membership {
  cpu::WatchedTeam* team;
  bool is_caller;
};
thread_local Membership membership{};
thread_local Clock::time_point next_check{};

// Restores the one before, as a check may itself make a call.
class Joined {
 public:
  explicit Joined(Membership now) : before_(std::exchange(membership, now)) {}
  ~Joined() { membership = before_; }

 private:
  Membership before_;
};

struct Stopped {};

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void stop_if_interrupted() {
  const auto [team, is_caller] = membership;
  if (!team) return;
  if (team->is_stopped_) throw Stopped{};
  if (!is_caller || Clock::now() < next_check) return;
  const Joined none({});
  if (const auto check = interrupt_check.load()) check();
  next_check = Clock::now() + kCheckPeriod;
}

bool cpu::WatchedTeam::includes_this_thread() { return membership.team; }

void cpu::WatchedTeam::work(bool is_caller, const std::function<void()>& share) {
  const Joined joined({this, is_caller});
  if (!is_caller) enter();
  share();
  is_caller ? wait_for_others() : leave();
}

void cpu::WatchedTeam::wait_for_others() {
  std::unique_lock lock(mutex_);
  while (!has_left_.wait_for(lock, kCheckPeriod, [&] { return working_ == 0 || is_stopped_; })) {
    lock.unlock();
    stop_if_interrupted();
    lock.lock();
  }
}

void cpu::WatchedTeam::enter() {
  const std::lock_guard lock(mutex_);
  ++working_;
}

void cpu::WatchedTeam::leave() {
  const std::lock_guard lock(mutex_);
  if (--working_ == 0) has_left_.notify_one();
}

}  // namespace pyinterp
