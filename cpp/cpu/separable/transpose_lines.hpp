// A pass along the innermost axis that puts each line in a vector lane. The pass is then a weighted
// sum of whole vectors, whatever the table. Best when shrinking.
#pragma once

#include "cpu/separable/kernels.hpp"
#include "cpu/separable/prefetcher.hpp"
#include "cpu/separable/row_taps.hpp"
#include "cpu/simd/codec.hpp"
#include "cpu/simd/transpose.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Transposes a square of one vector a side, whose rows are at from(r) and at to(r).
template <class Real, class From, class To>
PYINTERP_INLINE void transpose_square(From from, To to) {
  constexpr int kSide = kPieceLanes<Real>;
  PYINTERP_UNROLL
  for (int column = 0; column < kPieces; ++column) {
    Vector<Real> rows[kSide];
    load_transposed<Real>([&](int r) { return from(r) + column * kPieceBytes; }, rows);
    PYINTERP_UNROLL
    for (int r = 0; r < kSide; ++r) store(to(column * kSide + r), rows[r]);
  }
}

// One vector's worth of lines. Spare lanes repeat the last line, and write the same values again.
template <class Real, class Byte>
struct LineGroup {
  Byte* lines[kLanes<Real>];

  template <class Address>
  PYINTERP_INLINE LineGroup(Address address, Index count) {
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) lines[l] = address(min<Index>(l, count - 1));
  }
};

// Item i of every line becomes the vector at lanes + i * Stride.
template <class Real, int Stride>
void lines_to_lanes(const PassJob& job, Index first_line, Index count, Index offset, Index items,
                    std::byte* lanes) {
  const LineGroup<Real, const std::byte> group(
      [&](Index l) { return source_of(job, first_line + l) + offset; }, count);
  constexpr Index kItem = sizeof(Real);
  if (items >= kLanes<Real>) {
    return for_each_block<kLanes<Real>>(items, [&](Index i) {
      transpose_square<Real>([&](int l) { return group.lines[l] + i * kItem; },
                             [&](int r) { return lanes + (i + r) * Stride; });
    });
  }
  for (Index i = 0; i < items; ++i) {
    Vector<Real> column;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) column[l] = load<Real>(group.lines[l] + i * kItem);
    store(lanes + i * Stride, column);
  }
}

template <class Real, int Stride>
void lanes_to_lines(const std::byte* lanes, std::byte* first, Index stride, Index count,
                    Index items) {
  const LineGroup<Real, std::byte> group([&](Index l) { return first + l * stride; }, count);
  constexpr Index kItem = sizeof(Real);
  if (items >= kLanes<Real>) {
    return for_each_block<kLanes<Real>>(items, [&](Index i) {
      transpose_square<Real>([&](int r) { return lanes + (i + r) * Stride; },
                             [&](int l) { return group.lines[l] + i * kItem; });
    });
  }
  for (Index i = 0; i < items; ++i) {
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) {
      store(group.lines[l] + i * kItem, load<Real>(lanes + i * Stride + l * kItem));
    }
  }
}

// A position is `vectors >= Count` vectors: one for each channel and group of lines.
template <class Real, int Count>
void blend_lanes(const PassJob& job, plan::Chunk chunk, Index vectors, const std::byte* sources,
                 std::byte* targets) {
  const plan::TableView& table = job.table;
  Prefetcher prefetcher(*job.lookahead);
  const Index stride = vectors * kVectorBytes;
  const std::int32_t* const begin = table.begin;
  const std::int32_t* const indices = table.sources;
  const auto* const weights = static_cast<const Real*>(table.weights);
  for_each_block<Count>(vectors, [&](Index v) PYINTERP_LAMBDA {
    const std::byte* const origin = sources + v * kVectorBytes - chunk.first_source * stride;
    std::byte* target = targets + v * kVectorBytes;
    for (int t = chunk.first_target; t < chunk.last_target; ++t, target += stride) {
      const int first = begin[t];
      const RowTaps<Real> taps{origin, stride, indices + first, weights + first,
                               begin[t + 1] - first};
      prefetcher.step();
      const auto write = [&](const auto& filter) PYINTERP_LAMBDA {
        Vector<Real> sums[Count];
        filter(0, sums);
        write_vectors<Plain<Real>, Count>(target, sums);
      };
      if (taps.count > plan::kMaxRunningSum) [[unlikely]] {
        write(LongFilter<Plain<Real>>{taps});
      } else {
        write(AnyFilter<Plain<Real>>{taps});
      }
    }
  });
}

// Takes `count` lines, which fill `Groups` vectors but for some lanes of the last.
template <class Real, int Groups>
void transpose_some_lines(const PassJob& job, Index first_line, Index count) {
  constexpr int kStride = Groups * kVectorBytes;
  const Index channels = job.width, pixel = channels * sizeof(Real), vectors = channels * Groups;
  const auto blend = vectors % 4 == 0 ? blend_lanes<Real, 4>
                     : vectors >= 6   ? blend_lanes<Real, 6>
                     : vectors >= 3   ? blend_lanes<Real, 3>
                     : vectors == 2   ? blend_lanes<Real, 2>
                                      : blend_lanes<Real, 1>;
  for (int c = 0; c < job.table.chunk_count; ++c) {
    const plan::Chunk chunk = job.table.chunks[c];
    const Index source_items = (chunk.last_source - chunk.first_source) * channels;
    const Index target_items = (chunk.last_target - chunk.first_target) * channels;
    std::byte* const target =
        job.target + first_line * job.target_batch_stride + chunk.first_target * pixel;
    std::byte* const sources = job.scratch;
    std::byte* const targets = sources + source_items * kStride;
    for (Index g = 0, line = 0; g < Groups; ++g, line += kLanes<Real>) {
      // The stores come in a burst over many lines, too short for the hardware to get ahead of.
      for (Index l = line; l < min<Index>(line + kLanes<Real>, count); ++l) {
        prefetch_for_writing(target + l * job.target_batch_stride, target_items * sizeof(Real));
      }
      lines_to_lanes<Real, kStride>(job, first_line + line, count - line,
                                    chunk.first_source * pixel, source_items,
                                    sources + g * kVectorBytes);
    }
    blend(job, chunk, vectors, sources, targets);
    for (Index g = 0, line = 0; g < Groups; ++g, line += kLanes<Real>) {
      lanes_to_lines<Real, kStride>(targets + g * kVectorBytes,
                                    target + line * job.target_batch_stride,
                                    job.target_batch_stride, count - line, target_items);
    }
  }
}

template <class Real>
void transpose_all_lines(const PassJob& job) {
  for (Index line = 0, count; line < job.batch; line += count) {
    count = min<Index>(job.batch - line, job.table.line_groups * kLanes<Real>);
    if (count > 3 * kLanes<Real>) {
      transpose_some_lines<Real, 4>(job, line, count);
    } else if (count > 2 * kLanes<Real>) {
      transpose_some_lines<Real, 3>(job, line, count);
    } else if (count > kLanes<Real>) {
      transpose_some_lines<Real, 2>(job, line, count);
    } else {
      transpose_some_lines<Real, 1>(job, line, count);
    }
  }
}

// The scratch holds Segment::scratch_bytes().
inline void transpose_lines(const PassJob& job) {
  if (job.source_dtype == DType::float32) return transpose_all_lines<float>(job);
  transpose_all_lines<double>(job);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
