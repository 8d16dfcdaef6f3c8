// The simulated driver's controls, as C functions for ctypes. Loading it loads that driver.

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "backends/cuda/simulator/control.h"
#include "davit/abi_base.h"

namespace simulator = davit::cuda::simulator;

// NOLINTBEGIN(misc-use-internal-linkage,readability-identifier-naming)
extern "C" {

DAVIT_EXPORT void hold(CUstream stream) { simulator::Hold(stream); }
DAVIT_EXPORT void release_all() { simulator::ReleaseAll(); }
DAVIT_EXPORT void clear_records() { simulator::ClearRecords(); }
DAVIT_EXPORT uint64_t call_count(const char* call) { return simulator::CallCount(call); }
DAVIT_EXPORT CUstream stream_of_last_launch() { return simulator::Launches().back().stream; }

DAVIT_EXPORT uint64_t print_violations() {
  const std::vector<std::string> violations = simulator::Violations();
  for (const std::string& violation : violations) std::fprintf(stderr, "%s\n", violation.c_str());
  return violations.size();
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage,readability-identifier-naming)
