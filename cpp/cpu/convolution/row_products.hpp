// Depthwise layers on planes, written straight into the result. They have so few terms that a tile
// of sums would cost more than the arithmetic.
#pragma once

#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Vectors>
PYINTERP_INLINE Sums<Real, 1, Vectors> sum_taps(const RowJob& job, const PlaneBlock& phase,
                                                const std::byte* source) {
  using V = Vector<Real>;
  Sums<Real, 1, Vectors> sums;
  if (job.bias)
    sums.for_each([&](V& sum, int, int) PYINTERP_LAMBDA { sum = load_broadcast<Real>(job.bias); });
  const std::byte* const weights = job.weights + phase.weights;
  for (Index tap = 0; tap < phase.taps; ++tap) {
    const std::byte* const run = source + phase.places[tap];
    sums.add_products(
        [&](int) PYINTERP_LAMBDA { return load_broadcast<Real>(weights + tap * sizeof(Real)); },
        [&](int v) PYINTERP_LAMBDA { return load<V>(run + v * kVectorBytes); });
  }
  return sums;
}

// Writes `Vectors` of each phase, from item `at` of a row on.
template <class Real, int Phases, int Vectors>
PYINTERP_INLINE void write_run(const RowJob& job, const PlaneBlock* phases, const std::byte* source,
                               std::byte* row, std::size_t at) {
  const auto sums_from = [&](std::size_t item) PYINTERP_LAMBDA {
    return sum_taps<Real, Vectors>(job, phases[item % Phases],
                                   source + item / Phases * sizeof(Real));
  };
  const auto first = sums_from(at), second = Phases == 2 ? sums_from(at + 1) : first;
  const auto write = [&](auto put) PYINTERP_LAMBDA {
    std::byte* to = row + at * sizeof(Real);
    PYINTERP_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Vector<Real> a = first.sums[0][v], b = second.sums[0][v];
      const Vector<Real> woven[2] = {Phases == 2 ? zip_low(a, b) : a, zip_high(a, b)};
      PYINTERP_UNROLL
      for (int p = 0; p < Phases * kPieces; ++p, to += kPieceBytes)
        put(to, piece_of(woven[p % Phases], p / Phases));
    }
  };
  if (job.streams)
    return write([](std::byte* to, Piece piece) PYINTERP_LAMBDA { stream_piece(to, piece); });
  write([](std::byte* to, Piece piece) PYINTERP_LAMBDA { store(to, piece); });
}

template <class Real, int Phases>
void write_rows_of(const RowJob job) {
  constexpr int kVectors = 8 / Phases;
  constexpr Index kStep = Phases * kLanes<Real>;
  const std::byte* source = job.source;
  for (Index y = 0, phase = 0; y < job.rows; ++y) {
    std::byte* const row = job.target + y * job.target_pitch;
    const PlaneBlock* const phases = job.phases + phase * Phases;
    Index at = 0;
    for (; at + kVectors * kStep <= job.width; at += kVectors * kStep) {
      prefetch_during(8 * phases->taps, *job.upcoming);
      write_run<Real, Phases, kVectors>(job, phases, source, row, at);
    }
    for (; at + 2 * kStep <= job.width; at += 2 * kStep)
      write_run<Real, Phases, 2>(job, phases, source, row, at);
    // The last run may overlap the one before.
    for (; at < job.width; at += kStep)
      write_run<Real, Phases, 1>(job, phases, source, row, min(at, job.width - kStep));
    if (++phase == job.y_phases) phase = 0, source += job.source_pitch;
  }
}

template <class Real>
void write_rows(const RowJob& job) {
  job.x_phases == 1 ? write_rows_of<Real, 1>(job) : write_rows_of<Real, 2>(job);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
