// Serves SPIR-V 1.6 on a device with Vulkan 1.2. What 1.6 added for kernels, 1.5 has as extensions.

#ifndef DAVIT_BACKENDS_VULKAN_OLDER_SPIRV_H_
#define DAVIT_BACKENDS_VULKAN_OLDER_SPIRV_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace davit::vulkan {

// The module as SPIR-V 1.5, with the extensions that it then needs. Nothing unless it is 1.6.
std::optional<std::vector<uint32_t>> AsSpirv15(absl::Span<const uint32_t> words);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_OLDER_SPIRV_H_
