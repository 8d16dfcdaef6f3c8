// Mends the invalid SPIR-V that real compilers write and other drivers take.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_REPAIRS_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_REPAIRS_H_

#include <string>
#include <string_view>

#include "davit/program.hpp"

namespace davit::icd {

// As Program::from_spirv, but it also takes a module that uses subgroups or 64-bit atomics without
// declaring them, as Taichi's do, or that has offsets and strides on types outside buffers, as
// Taichi's and wgpu's do. What it mends is validated in full. A failure speaks of `code` as given.
Program ReadModule(std::string_view code, const std::string& name);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_REPAIRS_H_
