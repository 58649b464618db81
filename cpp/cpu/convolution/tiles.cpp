#include "cpu/convolution/tiles.hpp"

#include "cpu/threads.hpp"

namespace pyinterp::cpu::convolution {
namespace {

constexpr double kCyclesToPackAWeight = 1;

// Channels change fastest, so that neighbouring tiles share their positions' data and terms.
constexpr int kLoopOrder[] = {kBatch, kGroup,   kPosition, kPosition + 1,  kPosition + 2,
                              kTap,   kTap + 1, kTap + 2,  kCoarseChannel, kFineChannel};

TileGrid grid_over(const Shape& shape, const Schedule& schedule, bool result_loops) {
  std::vector<int> loops;
  for (const int loop : kLoopOrder) {
    if (is_result_loop(shape, loop) == result_loops) loops.push_back(loop);
  }
  return {schedule, loops};
}

Block narrowed(Block block, const std::array<Range, kArrayRank>& ranges) {
  for (int d = 0; d < kArrayRank; ++d) block.narrow(d, ranges[d].begin, ranges[d].size());
  return block;
}

template <class Real>
void add_parts(std::byte* first, std::size_t bytes, std::int64_t parts) {
  auto* const total = reinterpret_cast<Real*>(first);
  const std::size_t items = bytes / sizeof(Real);
  for (std::int64_t part = 1; part < parts; ++part) {
    for (std::size_t i = 0; i < items; ++i) total[i] += total[part * items + i];
  }
}

}  // namespace

Block Arrays::coarse_in(const Box& box, const std::array<Range, kAxes>& window) const {
  return narrowed(coarse,
                  {box[kBatch], box[kGroup], box[kCoarseChannel], window[0], window[1], window[2]});
}

Block Arrays::fine_in(const Box& box, const std::array<Range, kAxes>& window) const {
  return narrowed(fine,
                  {box[kBatch], box[kGroup], box[kFineChannel], window[0], window[1], window[2]});
}

Block Arrays::weight_in(const Box& box) const {
  return narrowed(weight, {box[kGroup], box[kCoarseChannel], box[kFineChannel], box[kTap],
                           box[kTap + 1], box[kTap + 2]});
}

TileLoop::TileLoop(const Shape& shape, const Schedule& schedule)
    : compute_(shape.compute),
      parts_(schedule.parts),
      cycles_(schedule.cycles),
      tasks_(grid_over(shape, schedule, true)),
      steps_(grid_over(shape, schedule, false)) {}

void TileLoop::run(std::size_t sums_bytes,
                   const std::function<std::unique_ptr<TileWorker>(Scratch&)>& make_worker) const {
  sums_bytes = round_up(sums_bytes, plan::kCacheLine);
  const std::int64_t split_tasks = parts_ > 1 ? tasks_.count() : 0;
  const plan::AlignedBytes partial_sums(split_tasks * parts_ * sums_bytes);
  std::vector<std::atomic<std::int64_t>> parts_done(split_tasks);

  const auto work = [&](TaskQueue& queue) {
    Scratch scratch;
    const std::unique_ptr<TileWorker> worker = make_worker(scratch);
    queue.drain([&](std::int64_t number) {
      const std::int64_t task = number / parts_, part = number % parts_;
      std::byte* sums = split_tasks ? partial_sums.data() + number * sums_bytes
                                    : scratch.bytes(Scratch::sums, sums_bytes);
      Box box;
      tasks_.place(task, box);
      worker->start(box, sums);
      for (std::int64_t step = steps_.count() * part / parts_;
           step < steps_.count() * (part + 1) / parts_; ++step) {
        steps_.place(step, box);
        worker->add(box, sums);
      }
      if (split_tasks) {
        // Whichever thread ends the last part adds them all, always in the same order.
        if (++parts_done[task] < parts_) return;
        sums -= part * sums_bytes;
        (compute_ == DType::float32 ? add_parts<float> : add_parts<double>)(sums, sums_bytes,
                                                                            parts_);
      }
      worker->finish(box, sums);
    });
  };
  share_tasks(tasks_.count() * parts_, cycles_, std::cref(work));
}

void for_each_weight_tile(const Kernels& kernels, const Shape& shape, const Schedule& schedule,
                          const std::function<void(const Box&, Transfer&)>& pack) {
  const TileGrid grid(schedule, {kGroup, kCoarseChannel, kFineChannel});
  const auto work = [&](TaskQueue& queue) {
    Scratch scratch;
    Transfer transfer(kernels, shape.compute, scratch);
    Box box;
    for (int a = 0; a < kAxes; ++a) box[kTap + a] = {0, shape.axes[a].kernel};
    queue.drain([&](std::int64_t number) {
      grid.place(number, box);
      pack(box, transfer);
    });
  };
  share_tasks(grid.count(), shape.weights() * kCyclesToPackAWeight, std::cref(work));
}

}  // namespace pyinterp::cpu::convolution
