// A pass along the innermost axis by byte shuffles (see plan::ShuffleView). Best when enlarging.
#pragma once

#include "cpu/kernels.hpp"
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

// Several lines at once share each load from the table.
template <class Combine, int Lines>
void shuffle_some_lines(const PassJob& job, Index first_line) {
  using Value = typename Combine::Value;
  const plan::ShuffleView table = job.table.shuffles;
  const std::byte* const source = job.source + first_line * job.source_batch_stride;
  std::byte* const target = job.target + first_line * job.target_batch_stride;
  const Index source_stride = job.source_batch_stride, target_stride = job.target_batch_stride;
  const Index item = kItemSizes[static_cast<int>(job.source_dtype)];
  const Index last_offset = job.table.targets * job.width * item - kVectorBytes;
  Index step = 0;
  for (Index v = 0; v < table.vectors; ++v) {
    Value sums[Lines] = {};
    const Index last_step = table.begin[v + 1];
    do {
      const Bytes picks = load<Bytes>(table.picks + step * kVectorBytes);
      const Value weights = Combine::weights(table, step);
      const std::int32_t* const windows = table.windows + step * kPieces;
      PYINTERP_UNROLL
      for (int line = 0; line < Lines; ++line) {
        const Bytes pieces =
            load_pieces([&](int piece) { return source + windows[piece] + line * source_stride; });
        sums[line] = Combine::add(sums[line], weights, pick(pieces, picks));
      }
    } while (++step < last_step);
    std::byte* const column = target + min(v * kVectorBytes, last_offset);
    PYINTERP_UNROLL
    for (int line = 0; line < Lines; ++line) store(column + line * target_stride, sums[line]);
  }
}

template <class Combine>
void shuffle_all_lines(const PassJob& job) {
  Index line = 0;
  for (; line + 4 <= job.batch; line += 4) shuffle_some_lines<Combine, 4>(job, line);
  for (; line < job.batch; ++line) shuffle_some_lines<Combine, 1>(job, line);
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
