// The prefilter along one axis. A group owns a few lines and moves a tile along them, so it can
// work in place. The tile is swept both ways in shared memory, and stored but for a halo at its
// end, which the next tile reads again.
//
// Each thread sweeps a part of one line, after warming up on the samples that lead to it.
#pragma once

#include "device/indexing.hpp"
#include "device/items.hpp"
#include "device/spline/jobs.hpp"

namespace pyinterp::device {

template <class Real>
struct SweepLines {
  using Job = SweepLinesJob;
  using Step = SweepStep<Real>;
  static constexpr int kThreads = Job::threads_for(sizeof(Real)), kPart = Job::kPart;
  // As many as fit in an A100's shared memory.
  static constexpr int kResidentGroups = 4;
  // The loads that a thread has in flight.
  static constexpr int kBatch = 8;

  // Lines change faster than their parts. The padding spreads the parts over the banks.
  struct Shared {
    Real parts[kThreads][kPart + 1];
    std::int64_t sources[kThreads], targets[kThreads];  // by line
  };
  struct Tile {
    int lines, first, count;
  };
  struct Place {
    int line, position;  // in the tile
  };
  struct State {
    Real last, second_last;
  };

  Job job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int width = kPart * kThreads >> job.log2_tile_lines, line = start_of(thread.index).line;
    Tile tile{locate_lines(thread, shared), 0, 0};
    State before{}, after{};
    for (int end = job.swept; tile.first < job.kept_end;) {
      tile.count = lesser(width, end - tile.first);
      const bool is_last = tile.first + tile.count == end;
      const int done = is_last ? job.kept_end - tile.first : width - job.halo;

      thread.barrier();
      load(thread, tile, shared);
      sweep<1>(thread, tile, before, shared);
      if (!is_last) before = {at(shared, {line, done - 1}), at(shared, {line, done - 2})};
      sweep<-1>(thread, tile, is_last ? after : State{}, shared);
      // A ring's first samples are about to be overwritten. Its end leads to their coefficients.
      if (job.is_ring && tile.first == 0 && !is_last) {
        after = {at(shared, {line, job.kept_begin}), at(shared, {line, job.kept_begin + 1})};
        end = job.kept_end;
      }
      store(thread, tile, done, shared);
      tile.first += done;
    }
  }

  // Returns how many the group has.
  PYINTERP_DEVICE int locate_lines(const Thread& thread, Shared& shared) const {
    const std::int64_t first = thread.group << job.log2_tile_lines;
    const int count =
        static_cast<int>(lesser<std::int64_t>(1 << job.log2_tile_lines, job.lines - first));
    if (thread.index >= count) return count;
    std::int64_t number = first + thread.index, source = 0, target = 0;
    PYINTERP_KEEP_LOOP
    for (int d = job.loop_count - 1; d >= 0; --d) {
      const std::int64_t index = take_digit(number, job.loops[d].size);
      source += index * job.loops[d].source_stride;
      target += index * job.loops[d].target_stride;
    }
    shared.sources[thread.index] = source;
    shared.targets[thread.index] = target;
    return count;
  }

  PYINTERP_DEVICE Place start_of(int part) const {
    return {part & ((1 << job.log2_tile_lines) - 1), (part >> job.log2_tile_lines) * kPart};
  }

  PYINTERP_DEVICE Real& at(Shared& shared, Place place) const {
    const auto position = static_cast<unsigned>(place.position);
    return shared.parts[(position / kPart << job.log2_tile_lines) + place.line][position % kPart];
  }

  // Item n of the kPart that a thread copies, so that neighbouring threads take neighbouring items.
  struct Copied {
    int part, index;
  };
  PYINTERP_DEVICE static Copied copied(const Thread& thread, const Job::Side& side, int n) {
    const int index = thread.index % kPart;
    return side.has_adjacent_lines ? Copied{thread.index, n}
                                   : Copied{thread.index - index + n, index};
  }

  PYINTERP_DEVICE static int copy_count(const Job::Side& side, int positions) {
    return side.has_adjacent_lines ? lesser(kPart, positions) : kPart;
  }

  PYINTERP_DEVICE std::int64_t sample_at(int position) const {
    std::int64_t sample = job.first_sample + position;
    if (static_cast<std::uint64_t>(sample) < static_cast<std::uint64_t>(job.axis_size)) {
      return sample;
    }
    // A halo goes round a short axis many times.
    const int excess = static_cast<int>(sample < 0 ? -1 - sample : sample - job.axis_size);
    const int rest = excess % static_cast<int>(lesser<std::int64_t>(job.axis_size, excess + 1));
    return sample < 0 ? job.axis_size - 1 - rest : rest;
  }

  PYINTERP_DEVICE void load(const Thread& thread, const Tile& tile, Shared& shared) const {
    PYINTERP_KEEP_LOOP
    for (int first = 0; first < copy_count(job.source_side, tile.count); first += kBatch) {
      // A place beyond the tile reads the nearest one inside, and is never used.
      std::int64_t offsets[kBatch];
      repeat<true>(kBatch, [&](int n) {
        const auto [part, index] = copied(thread, job.source_side, first + n);
        const Place start = start_of(part);
        const int position = tile.first + lesser(start.position + index, tile.count - 1);
        offsets[n] = shared.sources[lesser(start.line, tile.lines - 1)] +
                     sample_at(position) * job.source_side.stride;
      });
      Real values[kBatch];
      with_source_type([&](auto item) {
        const auto* const items = static_cast<const decltype(item)*>(job.source);
        repeat<true>(kBatch, [&](int n) { values[n] = decode<Real>(items[offsets[n]]); });
      });
      repeat<true>(kBatch, [&](int n) {
        const auto [part, index] = copied(thread, job.source_side, first + n);
        shared.parts[part][index] = values[n];
      });
    }
    thread.barrier();
  }

  template <class Use>
  PYINTERP_DEVICE void with_source_type(Use use) const {
    if constexpr (sizeof(Real) == 8) {
      if (job.source_dtype == DType::int64) return use(std::int64_t{});
      if (job.source_dtype == DType::uint64) return use(std::uint64_t{});
    }
    with_item_type<Real>(job.source_dtype, use);
  }

  // `state` is that with which the sweep enters the tile.
  template <int Direction>
  PYINTERP_DEVICE void sweep(const Thread& thread, const Tile& tile, State state,
                             Shared& shared) const {
    const auto* const steps =
        static_cast<const Step*>(Direction > 0 ? job.forward_steps : job.backward_steps);
    const auto advance = [&](int position, Real value) {
      position += tile.first;
      const Step step =
          steps[lesser(position, job.settled_first) + greater(position - job.settled_last, 0)];
      const Real sum = math::fma(step.far, state.second_last,
                                 Direction > 0 ? math::fma(value, step.scale, step.addend) : value);
      state = {math::fma(step.near, state.last, sum), state.last};
      return state.last;
    };
    const Place start = start_of(thread.index);
    const int count = start.line < tile.lines ? lesser(kPart, tile.count - start.position) : 0;
    const int first = Direction > 0 ? 0 : count - 1, entry = start.position + first;

    const int leading = Direction > 0 ? entry : tile.count - 1 - entry;
    if (leading > job.halo) state = {};
    for (int ahead = count > 0 ? lesser(leading, job.halo) : 0; ahead > 0; --ahead) {
      const int position = entry - Direction * ahead;
      advance(position, at(shared, {start.line, position}));
    }
    thread.barrier();
    for (int n = 0; n < count; ++n) {
      Real& value = shared.parts[thread.index][first + Direction * n];
      value = advance(entry + Direction * n, value);
    }
    thread.barrier();
  }

  PYINTERP_DEVICE void store(const Thread& thread, const Tile& tile, int count,
                             const Shared& shared) const {
    for (int n = 0; n < copy_count(job.target_side, count); ++n) {
      const auto [part, index] = copied(thread, job.target_side, n);
      const Place start = start_of(part);
      const int position = tile.first + start.position + index;
      if (start.line < tile.lines && job.kept_begin <= position && position < tile.first + count) {
        const std::int64_t along = (job.first_sample + position) * job.target_side.stride;
        static_cast<Real*>(job.target)[shared.targets[start.line] + along] =
            shared.parts[part][index];
      }
    }
  }
};

}  // namespace pyinterp::device
