// Refuses a kernel that the device cannot run. A driver need not check, and may crash on one.

#ifndef DAVIT_BACKENDS_VULKAN_REQUIREMENTS_H_
#define DAVIT_BACKENDS_VULKAN_REQUIREMENTS_H_

#include "absl/status/status.h"
#include "backends/vulkan/module.h"
#include "backends/vulkan/properties.h"

namespace davit::vulkan {

// UNIMPLEMENTED, with the SPIR-V name and the Vulkan feature that it takes.
absl::Status CheckRequirements(const ModuleFacts& facts, const Properties& properties);

bool UsesSubgroups(const ModuleFacts& facts);
// It may then reach memory outside its bindings.
bool UsesAddresses(const ModuleFacts& facts);
// Whether a run's outputs may stand in for another's. False where that would take analysis.
bool IsPlainlyPure(const ModuleFacts& facts);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_REQUIREMENTS_H_
