// Where long work may be stopped. Whatever runs the work defines this: cpu/interrupts.cpp.
#pragma once

namespace pyinterp {

// Throws if the call that this thread works for is to stop. A long task calls it now and then.
void stop_if_interrupted();

// About how many taps a task may weigh between two such calls.
inline constexpr long kUninterruptedTaps = 1 << 22;

}  // namespace pyinterp
