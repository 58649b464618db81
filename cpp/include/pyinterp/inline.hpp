#pragma once

// Leaves no copy of a function behind, so that code for any instruction set or device may share it.
#ifdef __CUDACC__
#define PYINTERP_INLINE __host__ __device__ __forceinline__
#else
#define PYINTERP_INLINE [[gnu::always_inline]] inline
#endif
#define PYINTERP_LAMBDA __attribute__((always_inline))

// For loops of a fixed, small length whose arrays must end up in registers.
#if defined(__CUDA_ARCH__) || defined(__SYCL_DEVICE_ONLY__)
#define PYINTERP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define PYINTERP_UNROLL
#else
#define PYINTERP_UNROLL _Pragma("GCC unroll 16")
#endif

// Between these, a switch that forgets a case or a row that forgets a trait does not compile.
#define PYINTERP_BEGIN_TABLES                                                 \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wswitch\"") \
      _Pragma("GCC diagnostic error \"-Wmissing-field-initializers\"")
#define PYINTERP_END_TABLES _Pragma("GCC diagnostic pop")
