// An open Vulkan device.

#ifndef DAVIT_BACKENDS_VULKAN_DEVICE_H_
#define DAVIT_BACKENDS_VULKAN_DEVICE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/common/backend.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/properties.h"

namespace davit::vulkan {

// Each has a VkDevice of its own, so one that is lost takes no other with it.
absl::StatusOr<std::unique_ptr<backend::Device>> CreateDevice(const Driver& driver,
                                                              const Properties& properties);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_DEVICE_H_
