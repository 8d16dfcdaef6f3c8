#include "backends/null/executor/instruction_set.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace davit::null {
namespace {

InstructionSet AskProcessor() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  // Not every compiler's __builtin_cpu_supports knows F16C.
  unsigned int unused = 0;
  unsigned int features = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);
  if ((features & bit_F16C) != 0 && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt")) {
    return InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kBaseline;
}

}  // namespace

InstructionSet HostInstructionSet() {
  // A virtual machine traps CPUID, so ask once.
  static const InstructionSet set = AskProcessor();
  return set;
}

absl::StatusOr<InstructionSet> ConfiguredInstructionSet() {
  const char* const setting = std::getenv("DAVIT_SIMD");
  if (setting == nullptr || *setting == '\0') return HostInstructionSet();
  constexpr std::array<absl::string_view, 2> kNames = {"baseline", "avx2"};
  const auto found = std::ranges::find(kNames, absl::string_view(setting));
  if (found == kNames.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("DAVIT_SIMD is \"", setting, "\"; set it to baseline or avx2"));
  }
  return std::min(HostInstructionSet(), static_cast<InstructionSet>(found - kNames.begin()));
}

}  // namespace davit::null
