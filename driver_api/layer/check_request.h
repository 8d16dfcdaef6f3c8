// Whether and how a device is to check its kernels: the host's wish, and the environment's.

#ifndef DAVIT_DRIVER_API_LAYER_CHECK_REQUEST_H_
#define DAVIT_DRIVER_API_LAYER_CHECK_REQUEST_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "davit/abi_check.h"

namespace davit::driver {

struct CheckRequest {
  const char* asker = "";            // For messages.
  std::vector<std::string> ignored;  // The host's, then the environment's.
  size_t ignored_by_host = 0;
  uint64_t step_budget = 0;
  std::string report_path;  // Empty for none.
};

// Reads $DAVIT_CHECK.
absl::StatusOr<bool> EnvironmentAsksToCheck();

// Nothing if neither asks. `given` may be null. The environment adds to its ignored kinds, and
// gives the budget if it has none.
absl::StatusOr<std::optional<CheckRequest>> ReadCheckRequest(const DavitCheckDesc* given);

// Only a plugin knows its kinds. If it refuses one of the environment's, this names the variable.
absl::Status BlameEnvironment(const CheckRequest& request, const absl::Status& refusal);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_CHECK_REQUEST_H_
