// HLSL converts the operands of `buffer.InterlockedAdd(0, 1)` to uint. For a byte-address buffer,
// glslang leaves them signed, which SPIR-V does not allow.

#ifndef DAVIT_DRIVER_API_FRONTEND_HLSL_ATOMICS_H_
#define DAVIT_DRIVER_API_FRONTEND_HLSL_ATOMICS_H_

#include <cstdint>
#include <vector>

namespace davit::driver {

// Casts an atomic's operands and result where they differ from its memory in sign alone. False if
// none does.
bool CastAtomicOperands(std::vector<uint32_t>& module);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_HLSL_ATOMICS_H_
