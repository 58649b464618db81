// What a thread does before its first task.
#pragma once

#include <exception>

#include "cpu/scratch.hpp"

namespace pyinterp::cpu {

// glibc makes a thread's own variables on their first use, and ends the process if memory is short
// just then. Those of exceptions would be first used to report that it is.
inline void make_thread_locals() {
  [[maybe_unused]] const volatile int unwinding = std::uncaught_exceptions();
  const Scratch scratch;
}

}  // namespace pyinterp::cpu
