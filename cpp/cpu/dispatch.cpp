// Chooses among the instruction sets that kernels.cpp was compiled for.
#include <atomic>
#include <cstdlib>
#include <stdexcept>

#include "cpu/kernels.hpp"
#include "pyinterp/runtime.hpp"

namespace pyinterp::cpu {

#if defined(__x86_64__)
namespace baseline {
extern const Kernels kernels;
}
namespace avx2 {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}
#else
namespace neon {
extern const Kernels kernels;
}
#endif

namespace {

std::vector<const Kernels*> runnable_kernels() {
#if defined(__x86_64__)
  // Every CPU with these two has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return {&baseline::kernels};
  }
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return {&baseline::kernels, &avx2::kernels, &avx512::kernels};
  }
  return {&baseline::kernels, &avx2::kernels};
#else
  return {&neon::kernels};
#endif
}

const Kernels* kernels_named(const std::string& name) {
  std::string valid;
  for (const Kernels* kernels : runnable_kernels()) {
    if (name == kernels->isa) return kernels;
    valid += (valid.empty() ? "'" : ", '") + std::string(kernels->isa) + "'";
  }
  throw std::invalid_argument("PYINTERP_ISA='" + name +
                              "' is not an instruction set that this machine runs; use one of " +
                              valid);
}

std::atomic<const Kernels*> chosen{nullptr};

}  // namespace

const Kernels& current_kernels() {
  if (!chosen) {
    const char* const forced = std::getenv("PYINTERP_ISA");
    chosen = forced && *forced ? kernels_named(forced) : runnable_kernels().back();
  }
  return *chosen;
}

}  // namespace pyinterp::cpu

namespace pyinterp {

std::vector<std::string> available_isas() {
  std::vector<std::string> names;
  for (const cpu::Kernels* kernels : cpu::runnable_kernels()) names.emplace_back(kernels->isa);
  return names;
}

std::string current_isa() { return cpu::current_kernels().isa; }

void set_isa(const std::string& name) { cpu::chosen = cpu::kernels_named(name); }

}  // namespace pyinterp
