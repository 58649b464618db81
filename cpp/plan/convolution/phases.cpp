#include "plan/convolution/phases.hpp"

#include <map>
#include <numeric>

namespace pyinterp::plan::convolution {

std::vector<PhaseClass> classify_phases(const Axis& axis, bool merges) {
  const std::int64_t tap_step = axis.stride / std::gcd(axis.stride, axis.dilation);
  std::vector<std::int64_t> first_taps(axis.stride, axis.kernel);
  for (std::int64_t tap = 0; tap < std::min(tap_step, axis.kernel); ++tap) {
    first_taps[phase_of(axis, tap)] = tap;
  }
  std::vector<PhaseClass> classes;
  std::map<std::vector<std::int64_t>, std::size_t> by_shifts;
  for (std::int64_t phase = 0; phase < axis.stride; ++phase) {
    std::vector<std::int64_t> shifts;
    for (std::int64_t tap = first_taps[phase]; tap < axis.kernel; tap += tap_step) {
      shifts.push_back(shift_of(axis, tap));
    }
    const std::size_t index =
        merges ? by_shifts.emplace(shifts, classes.size()).first->second : classes.size();
    if (index == classes.size()) classes.push_back({{}, shifts, tap_step});
    classes[index].phases.push_back({phase, first_taps[phase]});
  }
  return classes;
}

}  // namespace pyinterp::plan::convolution
