// Sharing independent tasks among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace pyinterp::cpu {

// Hands out the numbers below a count, in runs that shorten towards the end. Long runs keep a
// thread on neighbouring memory, and the short ones even out the finish.
class TaskQueue {
 public:
  TaskQueue(std::int64_t count, int threads) : count_(count), threads_(threads) {}

  // Calls task(number) until no number is left.
  template <class Task>
  void drain(Task task) {
    for (std::int64_t first = next_; first < count_; first = next_) {
      const std::int64_t last =
          first + std::max<std::int64_t>((count_ - first) / (2 * threads_), 1);
      if (!next_.compare_exchange_weak(first, last)) continue;
      for (std::int64_t number = first; number < last; ++number) task(number);
    }
  }

  void cancel() { next_ = count_; }

 private:
  std::atomic<std::int64_t> next_{0};
  std::int64_t count_;
  int threads_;
};

int threads_worth(double cycles);

// Runs `worker` once on each of as many threads as `cycles` of work is worth. If a worker throws,
// the queue is cancelled and the exception is rethrown here.
void share_tasks(std::int64_t count, double cycles, const std::function<void(TaskQueue&)>& worker);

}  // namespace pyinterp::cpu
