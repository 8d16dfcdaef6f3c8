// The vulkan backend: kernels go unchanged to the system's Vulkan driver.

#ifndef DAVIT_BACKENDS_VULKAN_BACKEND_H_
#define DAVIT_BACKENDS_VULKAN_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"

namespace davit::vulkan {

absl::StatusOr<std::unique_ptr<backend::Backend>> OpenBackend(absl::string_view address);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_BACKEND_H_
