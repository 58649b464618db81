// Runs the prefilter's passes: a tile of lines is copied into the lanes, swept, and copied back.
#include "cpu/spline/prefilter.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/spline/kernels.hpp"
#include "cpu/threads.hpp"
#include "cpu/transfer/transfer.hpp"
#include "plan/spline/schedule.hpp"

namespace pyinterp {
namespace {

using cpu::Block;
using cpu::TileView;
using cpu::Transfer;
using plan::divide_up;
using plan::StridedLoop;

// Ten times the widest halo, and an odd number of cache lines, which spreads them over L1.
constexpr std::int64_t kSegment = 33 * 16;
// A tile sits in L1, unless its rows are runs of memory, which must be long to be prefetched.
constexpr std::int64_t kTileBytes = 16 << 10, kRunBytes = 2048, kMostTileBytes = 256 << 10;

// A set of lines, cut into tiles along its two innermost loops.
class TiledLines {
 public:
  TiledLines(const plan::PrefilterPass& pass, const plan::LineSet& set, DType compute,
             int vector_bytes)
      : axis_(pass.axis), set_(set), item_(item_size(compute)), poles_(pass.poles) {
    while (set_.loops.size() < 2) set_.loops.insert(set_.loops.begin(), {1, 0, 0});
    choose_tile(cpu::SweepJob::kVectors * vector_bytes);
    compute == DType::float32 ? store_rows<float>(pass.solver) : store_rows<double>(pass.solver);
  }

  std::int64_t tile_count() const {
    std::int64_t count = 1;
    for (std::size_t d = 0; d < tile_.size(); ++d) count *= divide_up(set_.loops[d].size, tile_[d]);
    return count;
  }

  double cycles() const { return 0.3 * double(tile_count() * set_.swept.size() * row_bytes_); }

  // The blocks have only their data and dtype set.
  void run_tile(std::int64_t number, Block source, Block target, const cpu::Kernels& kernels,
                Transfer& transfer) const {
    source.dims[0] = {axis_.size, axis_.source_stride};
    target.dims[0] = {axis_.size, axis_.target_stride};
    for (int d = static_cast<int>(tile_.size()) - 1, dim = 2; d >= 0; --d, --dim) {
      const StridedLoop& loop = set_.loops[d];
      const std::int64_t count = divide_up(loop.size, tile_[d]), first = number % count * tile_[d];
      number /= count;
      source.data += first * loop.source_stride;
      target.data += first * loop.target_stride;
      if (dim < 1) continue;
      source.dims[dim] = {std::min(tile_[d], loop.size - first), loop.source_stride};
      target.dims[dim] = {source.dims[dim].size, loop.target_stride};
    }

    const plan::Range swept = set_.swept, kept = set_.kept;
    std::byte* const tile =
        transfer.scratch().bytes(cpu::Scratch::sums, swept.size() * strides_[0]);
    const auto from_row = [&](std::int64_t index) {
      return TileView{tile + (index - swept.begin) * strides_[0],
                      {strides_[0], strides_[1], strides_[2]}};
    };
    // Stale bytes in spare lanes could be denormal, which is slow.
    if (source.items(1) * item_ < row_bytes_) std::memset(tile, 0, swept.size() * strides_[0]);
    for (std::int64_t index = swept.begin, count; index < swept.end; index += count) {
      const std::int64_t sample = floor_modulo(index, axis_.size);
      count = std::min(axis_.size - sample, swept.end - index);
      transfer.read(source.slice(0, sample, count), from_row(index));
    }
    kernels.splines->sweep_lines(
        {tile, strides_[0], row_bytes_, rows_.data(), swept.size(), target.dtype, poles_});
    transfer.write(from_row(kept.begin), target.slice(0, kept.begin, kept.size()));
  }

 private:
  void choose_tile(std::int64_t strip_bytes) {
    const std::size_t last = set_.loops.size() - 1;
    const StridedLoop inner = set_.loops[last], outer = set_.loops[last - 1];
    const std::int64_t rows = set_.swept.size(), strip = strip_bytes / item_;
    const bool has_runs = inner.target_stride == item_ && inner.size >= strip / 2;
    const std::int64_t bytes =
        std::max(kTileBytes / rows, has_runs ? std::min(kRunBytes, kMostTileBytes / rows) : 0);
    const std::int64_t lines = std::max<std::int64_t>(bytes / strip_bytes, 1) * strip;
    const auto even_part = [&](std::int64_t size, std::int64_t most) {
      const std::int64_t part = divide_up(size, divide_up(size, most));
      return std::min(size, most < strip ? part : plan::round_up(part, strip));
    };

    tile_.assign(last + 1, 1);
    // A few channels stay next to their sample, so that the copy is one plain transposition.
    const bool has_pixels = inner.size < strip / 2 && outer.size >= strip;
    tile_[last] = even_part(inner.size, lines);
    tile_[last - 1] = even_part(outer.size, std::max(lines / tile_[last], has_pixels ? strip : 1));
    row_bytes_ = divide_up(tile_[last] * tile_[last - 1], strip) * strip_bytes;
    if (has_pixels) {
      strides_ = {row_bytes_, item_, tile_[last - 1] * item_};
    } else {
      strides_ = {cpu::odd_cache_lines(row_bytes_), tile_[last] * item_, item_};
    }
  }

  template <class Real>
  void store_rows(const plan::SplineSolver& solver) {
    rows_ = plan::AlignedBytes(set_.swept.size() * sizeof(plan::SweepRow<Real>));
    for (std::int64_t r = 0; r < set_.swept.size(); ++r) {
      rows_.data<plan::SweepRow<Real>>()[r] = solver.row<Real>(set_.swept.begin + r);
    }
  }

  StridedLoop axis_;
  plan::LineSet set_;
  std::int64_t item_;
  int poles_;
  std::vector<std::int64_t> tile_;         // by loop
  std::array<std::ptrdiff_t, 3> strides_;  // in a tile: of the axis, and of the last two loops
  std::int64_t row_bytes_;
  plan::AlignedBytes rows_;
};

}  // namespace

class PrefilterPlan::Engine {
 public:
  explicit Engine(const PrefilterProblem& problem)
      : source_(problem.source.dtype, problem.source.byte_swapped, 3),
        target_(problem.target.dtype, false, 3) {
    for (const auto& pass : plan::make_prefilter_passes(problem, kSegment)) {
      std::vector<TiledLines>& sets = passes_.emplace_back();
      for (const plan::LineSet& set : pass.sets) {
        sets.emplace_back(pass, set, target_.dtype, kernels_.vector_bytes);
      }
    }
  }

  void run(const void* source_items, void* target_items) const {
    Block source = source_.at(source_items), target = target_.at(target_items);
    for (const std::vector<TiledLines>& sets : passes_) {
      for (const TiledLines& lines : sets) {
        const auto work = [&](cpu::TaskQueue& queue) {
          cpu::Scratch scratch;
          Transfer transfer(kernels_, target.dtype, scratch);
          queue.drain(
              [&](std::int64_t tile) { lines.run_tile(tile, source, target, kernels_, transfer); });
        };
        cpu::share_tasks(lines.tile_count(), lines.cycles(), std::cref(work));
      }
      source = target;
    }
  }

 private:
  const cpu::Kernels& kernels_ = cpu::current_kernels();
  Block source_, target_;
  std::vector<std::vector<TiledLines>> passes_;
};

PrefilterPlan::PrefilterPlan(const PrefilterProblem& problem)
    : engine_(std::make_unique<const Engine>(problem)) {}

PrefilterPlan::~PrefilterPlan() = default;

void PrefilterPlan::run(const void* source, void* target) const { engine_->run(source, target); }

}  // namespace pyinterp
