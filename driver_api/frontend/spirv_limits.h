// Refuses SPIR-V that would keep the validator busy for minutes, or overflow its stack.

#ifndef DAVIT_DRIVER_API_FRONTEND_SPIRV_LIMITS_H_
#define DAVIT_DRIVER_API_FRONTEND_SPIRV_LIMITS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "driver_api/frontend/spirv_binary.h"

namespace davit::driver {

// Takes linear time, and any words at all after a header. Gives the number of instructions in the
// largest function once its calls are inlined.
absl::StatusOr<uint64_t> CheckSpirvLimits(Words module);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_SPIRV_LIMITS_H_
