// Runs primitives.cpp for each instruction set of this CPU.
#include <cstdlib>
#include <stdexcept>

#include "checks.hpp"

using CheckPrimitives = void(void (*report)(bool is_true, const char* claim));

namespace pyinterp::cpu {
namespace baseline {
CheckPrimitives check_primitives;
}
namespace avx2 {
CheckPrimitives check_primitives;
}
namespace avx512 {
CheckPrimitives check_primitives;
}
namespace neon {
CheckPrimitives check_primitives;
}
}  // namespace pyinterp::cpu

namespace {

using namespace checks;

CheckPrimitives* checks_of_current_isa() {
#ifdef PYINTERP_WITH_baseline
  if (current_isa() == "baseline") return cpu::baseline::check_primitives;
#endif
#ifdef PYINTERP_WITH_avx2
  if (current_isa() == "avx2") return cpu::avx2::check_primitives;
#endif
#ifdef PYINTERP_WITH_avx512
  if (current_isa() == "avx512") return cpu::avx512::check_primitives;
#endif
#ifdef PYINTERP_WITH_neon
  if (current_isa() == "neon") return cpu::neon::check_primitives;
#endif
  throw std::logic_error("there are no checks for " + current_isa());
}

}  // namespace

int main() {
  if (const char* const expected = std::getenv("PYINTERP_EXPECTED_ISA"))
    check(current_isa() == expected, std::string(expected) + " is chosen by default");
  return run_on_every_isa([] {
    checks_of_current_isa()([](bool is_true, const char* claim) { check(is_true, claim); });
  });
}
