#pragma once

// Leaves no copy of a function behind, so that code for any instruction set may share it.
#define PYINTERP_INLINE [[gnu::always_inline]] inline
#define PYINTERP_LAMBDA __attribute__((always_inline))
// For loops of a fixed, small length whose arrays must end up in registers.
#define PYINTERP_UNROLL _Pragma("GCC unroll 16")
