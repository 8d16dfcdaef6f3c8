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
    {"*cases/defined.*out_of_bounds", DAVIT_CHECK_OUT_OF_BOUNDS},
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
