// What threads need from the operating system. Nothing else in cpu/ depends on which one it is.
#pragma once

#include <chrono>
#include <optional>

namespace pyinterp::cpu {

// How many CPUs the calling thread may run on.
int allowed_cpus();

// Whether the address space has room for `count` more threads and their first allocations.
bool has_room_for_threads(int count);

// Either may be null. `before` runs in the parent.
void on_fork(void (*before)(), void (*in_child)());

// The CPU time of one thread, for any other to read. Only Linux gives one.
class ThreadClock {
 public:
  static ThreadClock of_this_thread();
  // None if the thread has ended, or was left behind by a fork.
  std::optional<std::chrono::nanoseconds> time() const;
  // Whether it is known to be on a core just now.
  bool is_running() const { return time() != time(); }

 private:
  std::optional<int> id_;
};

// The CPU time of this process, less that of the calling thread.
std::optional<std::chrono::nanoseconds> other_threads_time();

}  // namespace pyinterp::cpu
