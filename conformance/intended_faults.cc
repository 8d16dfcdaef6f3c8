#include "conformance/intended_faults.h"

#include <fnmatch.h>

#include <array>
#include <cstdlib>

#include "davit/abi_check.h"

namespace davit::conformance {
namespace {

struct IntendedFault {
  const char* tests;  // A pattern, as in a shell.
  const char* kind;
};

constexpr auto kIntendedFaults = std::to_array<IntendedFault>({
    // These show the results that Davit defines where Vulkan does not.
    {"*cases/defined.*out_of_bounds", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.batched_loads", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.float_atomic_edges", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.loads_in_loops", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.neighbouring_accesses", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.partial_*", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.wide_accesses", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.wrapping_indices", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"Bindings.AccessesAreCheckedAgainstTheRangeAndNotTheBuffer", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"MatrixMoves.LoadZerosAndDropStoresOutsideTheirBindings", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*/Coarsening.ChangesNoResult/*", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"*cases/defined.integer_division", DAVIT_CHECK_DIVISION_BY_ZERO},
    {"*cases/defined.parameter_divisors", DAVIT_CHECK_DIVISION_BY_ZERO},
    {"*cases/defined.undefined_integers", DAVIT_CHECK_DIVISION_BY_ZERO},
    {"*cases/defined.subgroups_after_returns", DAVIT_CHECK_DIVERGENT_BARRIER},
    {"Indirect.SomeInvocationsMayReturnBeforeABarrier/*", DAVIT_CHECK_DIVERGENT_BARRIER},
    // Their operands include zero, and the last workgroup's spare invocations run past the end.
    {"PtxInstructions.*", DAVIT_CHECK_DIVISION_BY_ZERO},
    {"Sweeps/Arithmetic.*/int*", DAVIT_CHECK_DIVISION_BY_ZERO},
    {"Sweeps/*_folded", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"Sweeps/FloatControls.*_computed", DAVIT_CHECK_OUT_OF_BOUNDS},
    // A workgroup spins on a `coherent` word that another writes with an atomic.
    {"*cases/defined.single_pass_scan", DAVIT_CHECK_RACE},
    // These expect the error that a device gives when it does not check.
    {"Addresses.OneOutsideEveryBufferIsAnErrorWithItsLine", DAVIT_CHECK_OUT_OF_BOUNDS},
    {"Addresses.AWorkgroupDoesNotWaitForOneThatABadAddressEnded", DAVIT_CHECK_OUT_OF_BOUNDS},
});

std::string ValueOfVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool EveryDeviceChecks() { return ValueOfVariable("DAVIT_CHECK") == "1"; }

std::vector<std::string> IntendedFaults(std::string_view test) {
  const std::string name(test);
  std::vector<std::string> kinds;
  for (const IntendedFault& fault : kIntendedFaults) {
    if (fnmatch(fault.tests, name.c_str(), 0) == 0) kinds.emplace_back(fault.kind);
  }
  return kinds;
}

void IgnoreFaults(const std::vector<std::string>& kinds) {
  static const std::string kByUser = ValueOfVariable("DAVIT_CHECK_IGNORE");
  std::string all = kByUser;
  for (const std::string& kind : kinds) all += "," + kind;
  setenv("DAVIT_CHECK_IGNORE", all.c_str(), /*replace=*/1);
}

}  // namespace davit::conformance
