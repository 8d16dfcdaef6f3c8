// Puts into a shader what Vulkan gives it from outside, and Davit does not.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_EDITS_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_EDITS_H_

#include <array>
#include <cstdint>

#include "davit/program.hpp"
#include "hosts/vulkan_icd/device/layouts.h"

namespace davit::icd {

// Gives each array of buffers that has no length the length of its binding in `layout`.
Program SizeBufferArrays(const Program& program, const PipelineLayout& layout);

// Makes the workgroups' ids start from `base`, for vkCmdDispatchBase.
Program ShiftWorkgroups(const Program& program, const std::array<uint32_t, 3>& base,
                        const std::array<uint32_t, 3>& workgroup_size);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_SPIRV_EDITS_H_
