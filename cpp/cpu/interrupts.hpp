// Stopping the threads of a long call early: for an interrupt, or because one of them has failed.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "plan/interrupt_point.hpp"

namespace pyinterp::cpu {

// The threads of one call. The one that made the call also checks for interrupts.
class WatchedTeam {
 public:
  // Each thread that takes part calls this. The caller's waits for those that have begun.
  void work(bool is_caller, const std::function<void()>& share);
  // Whether this thread is at work in a team, which then watches its nested jobs too.
  static bool includes_this_thread();
  void stop() { is_stopped_ = true; }

 private:
  friend void pyinterp::stop_if_interrupted();
  void wait_for_others();
  void enter();
  void leave();

  std::atomic<bool> is_stopped_{false};
  std::mutex mutex_;
  std::condition_variable has_left_;
  int working_ = 0;  // beside the caller
};

}  // namespace pyinterp::cpu
