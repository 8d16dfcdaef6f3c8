#include "backends/null/executor/instruction_set.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace davit::null {

InstructionSet HostInstructionSet() {
#if defined(__x86_64__)
  // A virtual machine traps CPUID, so ask once.
  static const bool has_avx2 = [] {
    __builtin_cpu_init();
    // Not every compiler's __builtin_cpu_supports knows F16C.
    unsigned int unused = 0;
    unsigned int features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    return (features & bit_F16C) != 0 && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  }();
  if (has_avx2) return InstructionSet::kAvx2;
#endif
  return InstructionSet::kBaseline;
}

}  // namespace davit::null
