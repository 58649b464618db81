// Sharing independent tasks among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "cpu/interrupts.hpp"
#include "plan/limits.hpp"

namespace pyinterp::cpu {

// The tasks that are left of one thread's part, on a cache line of their own.
struct alignas(plan::kCacheLine) TaskShare {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

// One thread's way through the tasks: its own share, and then what is left of the others'. A thread
// so writes the same memory in each call, which would otherwise have to leave another core's cache.
class TaskQueue {
 public:
  TaskQueue(std::span<TaskShare> shares, std::size_t own) : shares_(shares), own_(own) {}

  // Calls task(number) until no number is left. Long runs keep a thread on neighbouring memory, and
  // the short ones at the end of a share even out the finish.
  template <class Task>
  void drain(Task task) {
    for (std::size_t k = 0; k < shares_.size(); ++k) {
      TaskShare& share = shares_[(own_ + k) % shares_.size()];
      for (std::int64_t first = share.next; first < share.end; first = share.next) {
        const std::int64_t last = first + std::max<std::int64_t>((share.end - first) / 3, 1);
        if (!share.next.compare_exchange_weak(first, last)) continue;
        for (std::int64_t number = first; number < last; ++number) {
          stop_if_interrupted();
          task(number);
        }
      }
    }
  }

  void cancel() {
    for (TaskShare& share : shares_) share.next = share.end;
  }

 private:
  std::span<TaskShare> shares_;
  std::size_t own_;
};

int threads_worth(double cycles);

// Runs `worker` on this thread, and on as many others as `cycles` of work is worth, if they get a
// core in time. If one throws, the queue is cancelled and the exception is rethrown here.
void share_tasks(std::int64_t count, double cycles, const std::function<void(TaskQueue&)>& worker);

}  // namespace pyinterp::cpu
