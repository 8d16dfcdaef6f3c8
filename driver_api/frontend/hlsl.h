// What SPIR-V that glslang made from HLSL still needs.

#ifndef DAVIT_DRIVER_API_FRONTEND_HLSL_H_
#define DAVIT_DRIVER_API_FRONTEND_HLSL_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"

namespace davit::driver {

// glslang is told to add this to every register, because it gives binding 0 to what has none.
inline constexpr uint32_t kRegisterShift = 1;

// glslang drops the letter of a register, so b0, t0 and u0 would be one buffer. Where a space has
// such a clash, its t registers keep their numbers, the u registers follow the highest t, and the b
// registers follow the highest u. Elsewhere, the binding is the register's number.
absl::Status AssignRegisters(std::vector<uint32_t>& module);

// HLSL may pass and copy buffers as Vulkan's SPIR-V may not. This inlines those uses away. It is
// slow, and so only for a module that is not valid as it stands. False if it cannot be done.
bool Legalize(std::vector<uint32_t>& module);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_HLSL_H_
