// Shares a point problem's tiles among threads.
#include "pyinterp/points.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "cpu/block.hpp"
#include "cpu/label/dtypes.hpp"
#include "cpu/point/kernels.hpp"
#include "cpu/point/wide.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"
#include "plan/spline/tables.hpp"
#include "pyinterp/runtime.hpp"

namespace pyinterp {

using cpu::IndexRange;
using cpu::TileJob;

namespace {

// The matrix's gradient is summed in at most this many runs of tiles, and then in their order.
constexpr std::int64_t kMaxPartialSums = 1024;

std::byte* bytes(const void* address) {
  return static_cast<std::byte*>(const_cast<void*>(address));
}

IndexRange part_of(std::int64_t size, std::int64_t part, std::int64_t parts) {
  const auto edge = [&](std::int64_t k) { return size / parts * k + std::min(k, size % parts); };
  return {edge(part), edge(part + 1)};
}

}  // namespace

class PointPlan::Engine {
 public:
  explicit Engine(const PointProblem& problem);

  void sample(const void* data, PointSource points, void* values, bool wide) const;
  void splat(const void* values, PointSource points, void* data, const void* primal,
             void* coords_gradient) const;
  void position_gradient(const void* data, PointSource points, const void* values,
                         void* coords_gradient, double* matrix_gradient) const;

 private:
  class Worker;

  template <class Task>
  void run(std::int64_t tasks, double cost, const void* data, PointSource points,
           const void* values, Task task) const;
  std::int64_t data_size() const;
  void clear(void* data) const;
  std::int64_t carried_parts(std::int64_t wanted) const;

  const cpu::Kernels& kernels_ = cpu::current_kernels();
  const cpu::PointKernels& points_ = *kernels_.points;
  plan::PointSchedule schedule_;
  TileJob blank_job_{};
  cpu::LabelDTypes labels_;
  std::vector<plan::AlignedBytes> tails_;
};

// One thread's share of one run.
class PointPlan::Engine::Worker {
 public:
  TileJob job;
  const void* primal = nullptr;

  Worker(const Engine& engine, const void* data, PointSource points, const void* values)
      : job(engine.blank_job_), s_(engine.schedule_), data_(bytes(data)), matrix_(points.matrix) {
    for (int d = 0; points.first_index && d <= last_; ++d) {
      first_index_[d] = points.first_index[s_.points[d].column];
    }
    job.values = bytes(values);
    job.coords = bytes(points.coords);
    job.rows = rows_;
    job.scratch = scratch_.bytes(cpu::Scratch::kernel, engine.points_.scratch_bytes(s_));
    for (int k = 0; k < s_.matrix_rows; ++k) job.slopes[k] = entry(k, s_.points[last_].column);
    for (int d = 0; s_.matrix_rows > 0 && d <= last_; ++d) {
      for (int k = 0; k <= s_.axis_count; ++k)
        entries_[d][k] = k < s_.matrix_rows && d < last_ ? entry(k, s_.points[d].column) : 0;
    }
  }

  const TileJob& at_tile(std::int64_t number) {
    std::int64_t batch = 0;
    job.next_coords = job.next_values = job.next_gradient = 0;
    bool carry = true;
    for (int d = last_; d >= 0; --d) {
      const PointDim& dim = s_.points[d];
      const std::int64_t first = number % s_.tile_counts[d] * s_.tile[d];
      number /= s_.tile_counts[d];
      box_[d] = {first, std::min(first + s_.tile[d], dim.size)};
      batch += first * dim.data_stride;
      if (!carry) continue;
      carry = box_[d].end == dim.size;
      job.next_coords += (carry ? -first : s_.tile[d]) * dim.coords_stride;
      job.next_values += (carry ? -first : s_.tile[d]) * dim.values_stride;
      job.next_gradient += (carry ? -first : s_.tile[d]) * dim.gradient_stride;
    }
    job.data = data_ + batch;
    job.primal = primal ? bytes(primal) + batch : nullptr;
    job.first = first_index_[last_] + box_[last_].begin;
    job.width = static_cast<int>(box_[last_].end - box_[last_].begin);
    s_.axis_count == 2 ? place_rows<2>() : s_.axis_count == 3 ? place_rows<3>() : place_rows<0>();
    return job;
  }

  // Planes are shared out if there are several, and else whole groups of channels.
  void take_carried_part(std::int64_t part, std::int64_t parts) {
    if (s_.planes > 1) {
      job.planes = part_of(s_.planes, part, parts);
      return;
    }
    const std::int64_t channels = s_.carried[s_.carried_count - 1].size;
    const IndexRange groups =
        part_of((channels + plan::kChannelGroup - 1) / plan::kChannelGroup, part, parts);
    job.channels = {groups.begin * plan::kChannelGroup,
                    std::min(groups.end * plan::kChannelGroup, channels)};
  }

  void add_row_sums(double* gradient) {
    for_each_row([&](cpu::TileRow& row, const std::int64_t* index) {
      for (int k = 0; k < s_.matrix_rows; ++k) {
        double* const entries = gradient + k * (s_.axis_count + 1);
        for (int d = 0; d < last_; ++d) {
          entries[s_.points[d].column] += row.sums[k][0] * static_cast<double>(index[d]);
        }
        entries[s_.points[last_].column] += row.sums[k][1];
        entries[s_.axis_count] += row.sums[k][0];
      }
    });
  }

 private:
  double entry(int row, int column) const { return matrix_[row * (s_.axis_count + 1) + column]; }

  // Narrow tiles have a row for each vector, so the loops unroll for the usual numbers of axes.
  template <int Axes>
  void place_rows() {
    const int axes = Axes ? Axes : s_.axis_count;
    const auto step = [&](cpu::TileRow& to, const cpu::TileRow& from, int d, std::int64_t index) {
      const PointDim& dim = s_.points[d];
      to.values = from.values + index * dim.values_stride;
      to.coords = from.coords + index * dim.coords_stride;
      to.gradient = from.gradient + index * dim.gradient_stride;
      if (s_.matrix_rows == 0) return;
      const auto place = static_cast<double>(first_index_[d] + index);
      for (int k = 0; k <= axes; ++k) to.origin[k] = from.origin[k] + entries_[d][k] * place;
    };
    // Each dim in turn multiplies the rows so far, from the last so that none is overwritten.
    rows_[0].values = rows_[0].coords = rows_[0].gradient = 0;
    for (int k = 0; k <= axes; ++k) rows_[0].origin[k] = k < s_.matrix_rows ? entry(k, axes) : 0;
    step(rows_[0], rows_[0], last_, box_[last_].begin);
    std::int64_t count = 1;
    for (int d = 0; d < last_; ++d) {
      const std::int64_t first = box_[d].begin, size = box_[d].end - first;
      for (std::int64_t r = count - 1; r >= 0; --r) {
        for (std::int64_t i = size - 1; i >= 0; --i)
          step(rows_[r * size + i], rows_[r], d, first + i);
      }
      count *= size;
    }
    job.row_count = static_cast<int>(count);
  }

  // Calls visit(row, index of its first point).
  template <class Visit>
  void for_each_row(Visit visit) {
    std::int64_t index[kMaxPointDims];
    for (int d = 0; d <= last_; ++d) index[d] = box_[d].begin;
    for (int count = 1;; ++count) {
      visit(rows_[count - 1], index);
      int d = last_ - 1;
      for (; d >= 0 && ++index[d] == box_[d].end; --d) index[d] = box_[d].begin;
      if (d < 0) return;
    }
  }

  const plan::PointSchedule& s_;
  const int last_ = s_.point_dim_count - 1;
  std::byte* data_;
  const double* matrix_;
  cpu::Scratch scratch_;
  IndexRange box_[kMaxPointDims];
  std::int64_t first_index_[kMaxPointDims] = {};
  double entries_[kMaxPointDims][kMaxSampledAxes + 1];  // of the matrix, by point dim
  cpu::TileRow rows_[plan::kMaxTileRows];
};

PointPlan::Engine::Engine(const PointProblem& problem)
    : schedule_(plan::make_point_schedule(problem, kernels_.vector_bytes)) {
  const plan::PointSchedule& s = schedule_;
  const auto conversion = [&](DType from, DType to) {
    return from == to ? nullptr : cpu::find_conversion(kernels_, from, to);
  };
  blank_job_.schedule = &s;
  blank_job_.planes = {0, s.planes};
  blank_job_.channels = {0, s.carried[s.carried_count - 1].size};
  blank_job_.read_data = conversion(s.data_dtype, s.compute);
  blank_job_.read_values = conversion(s.values_dtype, s.compute);
  blank_job_.write_values = conversion(s.compute, s.values_dtype);
  for (int parity = 0; parity < 2; ++parity) {
    const Wide nan = is_integer(s.values_dtype) ? s.fill[parity] : __builtin_nan("");
    cpu::encode_item(kernels_, s.fill[parity], s.values_dtype, blank_job_.fill_items[parity]);
    cpu::encode_item(kernels_, nan, s.values_dtype, blank_job_.nan_items[parity]);
  }
  if (s.votes) {
    labels_ = labels_.describe(kernels_, s.data_dtype, s.values_dtype, s.fill[0], s.omits_nan);
    blank_job_.labels = &labels_;
  }
  for (int index = 0; index < s.axis_count; ++index) {
    const SampledAxis& axis = s.axes[index];
    const auto rows = plan::spline_tail({0, s.filter, axis.boundary, s.tail}, axis.size);
    if (rows.empty()) continue;
    const std::ptrdiff_t items = rows.size() * sizeof rows[0] / sizeof(double);
    std::byte* const tail = tails_.emplace_back(items * item_size(s.compute)).data();
    cpu::find_conversion(kernels_, DType::float64, s.compute)(bytes(rows.data()), tail, items);
    blank_job_.tails[index] = tail;
  }
}

// Calls task(worker, number) for each task. `cost` is relative to sampling's.
template <class Task>
void PointPlan::Engine::run(std::int64_t tasks, double cost, const void* data, PointSource points,
                            const void* values, Task task) const {
  const auto work = [&](cpu::TaskQueue& queue) {
    Worker worker(*this, data, points, values);
    queue.drain([&](std::int64_t number) { task(worker, number); });
  };
  cpu::share_tasks(tasks, cost * schedule_.cycles, std::cref(work));
}

// Into how many parts, up to `wanted`, the carried dims can be split.
std::int64_t PointPlan::Engine::carried_parts(std::int64_t wanted) const {
  if (schedule_.planes > 1) return std::min(wanted, schedule_.planes);
  if (schedule_.access == plan::TapAccess::channels) return 1;
  return std::clamp<std::int64_t>(blank_job_.channels.end / plan::kChannelGroup, 1, wanted);
}

void PointPlan::Engine::sample(const void* data, PointSource points, void* values,
                               bool wide) const {
  // A few points on many channels still make enough tasks. Each part weighs its points again.
  const double cost = wide ? 100 : 1;
  const std::int64_t threads = cpu::threads_worth(cost * schedule_.cycles);
  // A vote's kernel depends on the width of its part, which must then not depend on the threads.
  const std::int64_t tasks = schedule_.votes ? 16 : threads == 1 ? 1 : 3 * threads;
  const std::int64_t parts = carried_parts((tasks + schedule_.tiles - 1) / schedule_.tiles);
  const auto kernel = schedule_.votes ? points_.vote
                      : wide          ? cpu::sample_wide_tile
                                      : points_.sample;
  run(schedule_.tiles * parts, cost, data, points, values, [&](Worker& worker, std::int64_t task) {
    worker.take_carried_part(task % parts, parts);
    kernel(worker.at_tile(task / parts));
  });
}

// In bytes, if it is packed.
std::int64_t PointPlan::Engine::data_size() const {
  std::int64_t size = item_size(schedule_.data_dtype) * schedule_.batches * schedule_.planes *
                      blank_job_.channels.end;
  for (int axis = 0; axis < schedule_.axis_count; ++axis) size *= schedule_.axes[axis].size;
  return size;
}

void PointPlan::Engine::clear(void* data) const {
  constexpr std::int64_t kTaskBytes = 256 << 10;
  const std::int64_t size = data_size(), tasks = size / kTaskBytes + 1;
  cpu::share_tasks(tasks, static_cast<double>(size) / 16, [&](cpu::TaskQueue& queue) {
    queue.drain([&](std::int64_t task) {
      const IndexRange part = part_of(size, task, tasks);
      std::fill(bytes(data) + part.begin, bytes(data) + part.end, std::byte{0});
    });
  });
}

// Each task owns a part of the data, and visits in order the tiles that reach it. With `primal`,
// one of each tile's visitors also makes the gradient of its coords.
void PointPlan::Engine::splat(const void* values, PointSource points, void* data,
                              const void* primal, void* coords_gradient) const {
  const plan::PointSchedule& s = schedule_;
  if ((s.data_dtype != DType::float32 && s.data_dtype != DType::float64) || s.data_swapped) {
    throw std::invalid_argument("splat writes float32 or float64 in native byte order");
  }
  const double cost = primal ? 5 : 3;
  const std::int64_t threads = cpu::threads_worth(cost * s.cycles);
  const bool batches_suffice = s.batches % threads == 0 || s.batches >= 4 * threads;
  const std::int64_t wanted = batches_suffice ? 1 : threads;
  const std::int64_t parts = carried_parts(wanted);
  // The kernels tell a slab by its offsets.
  const bool has_slabs =
      s.lowest == 0 && std::all_of(s.axes + 1, s.axes + s.axis_count, [&](const SampledAxis& axis) {
        return axis.size == 1 || axis.stride < s.axes[0].stride;
      });
  // They cost a pass over the points, and the tiles between them are weighed twice.
  const std::int64_t most_slabs =
      std::min<std::int64_t>(cpu::threads_worth(s.cycles), s.axes[0].size);
  const std::int64_t slabs = has_slabs ? std::min((wanted + parts - 1) / parts, most_slabs) : 1;

  // A task that owns one block of memory clears it itself, and so finds it in its cache.
  const std::int64_t batch_size = data_size() / s.batches;
  const bool owns_block = parts * slabs == 1 && s.batches > 1 && s.points[0].size == s.batches &&
                          s.points[0].data_stride == batch_size;
  if (!owns_block) clear(data);

  std::vector<IndexRange> reaches(slabs > 1 ? s.tiles : 0);
  run(std::ssize(reaches), 1, data, points, values, [&](Worker& worker, std::int64_t tile) {
    reaches[tile] = points_.reach(worker.at_tile(tile));
  });
  run(s.batches * parts * slabs, cost, data, points, values,
      [&](Worker& worker, std::int64_t task) {
        const IndexRange owned = worker.job.owned = part_of(s.axes[0].size, task % slabs, slabs);
        const std::int64_t part = task / slabs % parts;
        worker.take_carried_part(part, parts);
        worker.primal = primal;
        if (owns_block) std::fill_n(bytes(data) + task * batch_size, batch_size, std::byte{0});
        const IndexRange tiles = part_of(s.tiles, task / slabs / parts, s.batches);
        for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
          cpu::stop_if_interrupted();
          const IndexRange reach = slabs > 1 ? reaches[tile] : owned;
          if (reach.end <= owned.begin || reach.begin >= owned.end) continue;
          // A large prime spreads the turns evenly, even if all tiles have the same reach.
          const std::int64_t turn = reach.begin + tile / parts * 7919 % (reach.end - reach.begin);
          const bool has_turn = tile % parts == part && owned.begin <= turn && turn < owned.end;
          worker.job.gradient = has_turn ? bytes(coords_gradient) : nullptr;
          points_.splat(worker.at_tile(tile));
        }
      });
}

void PointPlan::Engine::position_gradient(const void* data, PointSource points, const void* values,
                                          void* coords_gradient, double* matrix_gradient) const {
  const std::int64_t runs = std::min(schedule_.tiles, kMaxPartialSums);
  const int entries = matrix_gradient ? schedule_.matrix_rows * (schedule_.axis_count + 1) : 0;
  std::vector<double> partial_sums(runs * entries);
  run(runs, 2, data, points, values, [&](Worker& worker, std::int64_t number) {
    worker.primal = data;
    worker.job.gradient = bytes(coords_gradient);
    worker.job.wants_sums = entries > 0;
    const IndexRange tiles = part_of(schedule_.tiles, number, runs);
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      cpu::stop_if_interrupted();
      points_.position_gradient(worker.at_tile(tile));
      if (entries > 0) worker.add_row_sums(&partial_sums[number * entries]);
    }
  });
  std::fill_n(matrix_gradient, entries, 0);
  for (std::size_t i = 0; i < partial_sums.size(); ++i)
    matrix_gradient[i % entries] += partial_sums[i];
}

PointPlan::PointPlan(const PointProblem& problem)
    : engine_(std::make_unique<const Engine>(problem)) {}

PointPlan::~PointPlan() = default;

void PointPlan::sample(const void* data, PointSource points, void* values, bool wide) const {
  engine_->sample(data, points, values, wide);
}

void PointPlan::splat(const void* values, PointSource points, void* data) const {
  engine_->splat(values, points, data, nullptr, nullptr);
}

void PointPlan::pull_back(const void* data, PointSource points, const void* values,
                          void* data_gradient, void* coords_gradient) const {
  engine_->splat(values, points, data_gradient, data, coords_gradient);
}

void PointPlan::position_gradient(const void* data, PointSource points, const void* values,
                                  void* coords_gradient, double* matrix_gradient) const {
  engine_->position_gradient(data, points, values, coords_gradient, matrix_gradient);
}

}  // namespace pyinterp
