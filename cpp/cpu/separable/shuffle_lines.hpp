// A pass along the innermost axis by byte shuffles (see plan::ShuffleView). Best when enlarging.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
struct Weighing {
  using Value = Vector<Real>;
  PYINTERP_INLINE static Value weights(const plan::ShuffleView& table, Index step) {
    return load<Value>(static_cast<const std::byte*>(table.weights) + step * kVectorBytes);
  }
  PYINTERP_INLINE static Value add(Value sum, Value weights, Bytes picked) {
    return multiply_add(weights, Value(picked), sum);
  }
};

struct Copying {
  using Value = Bytes;
  PYINTERP_INLINE static Value weights(const plan::ShuffleView&, Index) { return Value{}; }
  PYINTERP_INLINE static Value add(Value sum, Value, Bytes picked) { return sum | picked; }
};

// Several lines at once share each load from the table. `Steps` is 0 where their number varies.
template <class Combine, int Lines, int Steps>
void shuffle_some_lines(const PassJob& job, Index first_line) {
  using Value = typename Combine::Value;
  const plan::ShuffleView table = job.table.shuffles;
  const std::byte* sources[Lines];
  PYINTERP_UNROLL
  for (int line = 0; line < Lines; ++line) {
    sources[line] = opaque(job.source + (first_line + line) * job.source_batch_stride);
  }
  std::byte* const target = job.target + first_line * job.target_batch_stride;
  const Index stride = job.target_batch_stride;
  const Index item = kItemSizes[static_cast<int>(job.source_dtype)];
  const Index last_offset = job.table.targets * job.width * item - kVectorBytes;
  Prefetcher prefetcher(*job.lookahead);
  Index step = 0;
  for (Index v = 0; v < table.vectors; ++v) {
    Value sums[Lines] = {};
    if (Lines > 1) prefetcher.step();
    const auto take_step = [&]() PYINTERP_LAMBDA {
      const Bytes picks = load<Bytes>(table.picks + step * kVectorBytes);
      const Value weights = Combine::weights(table, step);
      const std::int32_t* const windows = table.windows + step * kPieces;
      PYINTERP_UNROLL
      for (int line = 0; line < Lines; ++line) {
        const Bytes pieces = load_pieces([&](int piece) { return sources[line] + windows[piece]; });
        sums[line] = Combine::add(sums[line], weights, pick(pieces, picks));
      }
    };
    if constexpr (Steps > 0) {
      PYINTERP_UNROLL
      for (int s = 0; s < Steps; ++s, ++step) take_step();
    } else {
      for (const Index end = table.begin[v + 1]; step < end; ++step) take_step();
    }
    std::byte* const column = target + min(v * kVectorBytes, last_offset);
    PYINTERP_UNROLL
    for (int line = 0; line < Lines; ++line) store(column + line * stride, sums[line]);
  }
}

template <class Combine>
void shuffle_all_lines(const PassJob& job) {
  constexpr int kLines = 4;
  constexpr void (*kByEvenSteps[])(const PassJob&, Index) = {
      shuffle_some_lines<Combine, kLines, 0>, shuffle_some_lines<Combine, kLines, 1>,
      shuffle_some_lines<Combine, kLines, 2>, shuffle_some_lines<Combine, kLines, 3>,
      shuffle_some_lines<Combine, kLines, plan::kMaxEvenSteps>};
  const auto several = kByEvenSteps[job.table.shuffles.even_steps];
  Index line = 0;
  for (; line + kLines <= job.batch; line += kLines) several(job, line);
  if (line > 0 && job.batch - line > 1) return several(job, job.batch - kLines);
  for (; line < job.batch; ++line) shuffle_some_lines<Combine, 1, 0>(job, line);
}

// A template, so that nothing is instantiated where pick() is missing.
template <class Float = float>
constexpr PassKernel shuffle_lines_if_supported() {
  if constexpr (kPicksBytes) {
    return [](const PassJob& job) {
      if (!job.table.shuffles.weights) return shuffle_all_lines<Copying>(job);
      if (job.source_dtype == DType::float32) return shuffle_all_lines<Weighing<Float>>(job);
      shuffle_all_lines<Weighing<double>>(job);
    };
  } else {
    return nullptr;
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
