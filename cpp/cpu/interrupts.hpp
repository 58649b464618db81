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
  // Each of the team's `size` threads calls this. The caller's returns last.
  void work(bool is_caller, int size, const std::function<void()>& share);
  void stop() { is_stopped_ = true; }

 private:
  friend void pyinterp::stop_if_interrupted();
  void wait_for(int others);
  void leave();

  std::atomic<bool> is_stopped_{false};
  std::mutex mutex_;
  std::condition_variable has_left_;
  int left_ = 0;
};

}  // namespace pyinterp::cpu
