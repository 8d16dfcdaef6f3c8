// DXC takes `[[vk::push_constant]] Params p;` for the parameters. glslang honours the attribute
// only on a cbuffer or a ConstantBuffer, and silently makes any other variable a uniform.

#ifndef DAVIT_DRIVER_API_FRONTEND_HLSL_PARAMETERS_H_
#define DAVIT_DRIVER_API_FRONTEND_HLSL_PARAMETERS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

// Respells such declarations as `ConstantBuffer<Params> p`. Every token stays on its line.
std::string RespellParameters(absl::string_view text);

// Refuses an attribute that glslang would still ignore in preprocessed text: one that a macro
// hid from RespellParameters, or one on another kind of declaration.
absl::Status CheckParameters(absl::string_view preprocessed, absl::string_view path);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_HLSL_PARAMETERS_H_
