// Noticing that another library, such as PyTorch, keeps the calling thread's OpenMP team spinning.
// The pool's workers then find no free core, and that team is the place to work.
#pragma once

#include <chrono>
#include <optional>

#include "cpu/system.hpp"

namespace pyinterp::cpu {

// OpenMP cannot be asked whether a team exists or spins, so this reads one member's CPU clock.
class TeamWatch {
 public:
  // `longest_spin` is the most CPU time that a member uses after a parallel region.
  explicit TeamWatch(std::chrono::nanoseconds longest_spin) : longest_spin_(longest_spin) {}

  // Whether this call should run on the team. If it does, `note_use` must follow.
  bool should_borrow();
  void note_use(ThreadClock member);

 private:
  using Clock = std::chrono::steady_clock;

  bool are_strangers_busy();

  std::chrono::nanoseconds longest_spin_;
  ThreadClock member_;
  std::chrono::nanoseconds member_time_at_use_{};
  Clock::time_point lease_end_;
  Clock::time_point window_start_;
  std::optional<std::chrono::nanoseconds> strangers_time_at_start_;
};

}  // namespace pyinterp::cpu
