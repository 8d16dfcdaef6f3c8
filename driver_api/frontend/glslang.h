// GLSL and HLSL to valid SPIR-V, through glslang.

#ifndef DAVIT_DRIVER_API_FRONTEND_GLSLANG_H_
#define DAVIT_DRIVER_API_FRONTEND_GLSLANG_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Not optimised, and with its source lines. Each error starts with "file:line". The version is 1.3
// unless the source asks for another or needs a later one.
absl::StatusOr<std::vector<uint32_t>> CompileSource(const Source& source, IncludedFiles& files);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_GLSLANG_H_
