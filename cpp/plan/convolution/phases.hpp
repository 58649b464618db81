// The phases of an axis. Fine index `q * stride + phase` is position q of that phase, and between
// a phase and the coarse array there is an ordinary convolution of stride 1.
#pragma once

#include <vector>

#include "plan/convolution/shape.hpp"

namespace pyinterp::plan::convolution {

// A tap joins coarse index i to position `i + shift` of one phase.
inline std::int64_t shift_of(const Axis& axis, std::int64_t tap) {
  return divide_down(axis.offset(tap), axis.stride);
}

inline std::int64_t phase_of(const Axis& axis, std::int64_t tap) {
  return axis.offset(tap) - shift_of(axis, tap) * axis.stride;
}

// How much longer a window is than the positions that it serves.
inline std::int64_t halo_of(const Axis& axis) {
  return shift_of(axis, axis.kernel - 1) - shift_of(axis, 0);
}

// Phases whose taps have the same shifts, so that one load of the coarse array serves them all.
struct PhaseClass {
  struct Phase {
    std::int64_t index, first_tap;
  };

  std::vector<Phase> phases;
  std::vector<std::int64_t> shifts;  // empty for the phases that no tap reaches
  std::int64_t tap_step;             // between the taps of a phase
};

// Unless it `merges`, each phase is a class, in their order.
std::vector<PhaseClass> classify_phases(const Axis& axis, bool merges);

}  // namespace pyinterp::plan::convolution
