// Copies between the host's own memory and a buffer, after a queue's earlier work.

#ifndef DAVIT_BACKENDS_VULKAN_STAGING_H_
#define DAVIT_BACKENDS_VULKAN_STAGING_H_

#include <cstddef>

#include "absl/status/status.h"
#include "backends/common/objects.h"
#include "backends/vulkan/memory.h"
#include "backends/vulkan/queue.h"

namespace davit::vulkan {

// Both are complete on return. Device memory is reached through two host buffers in turn, so that
// the processor copies one piece while the device copies another.
absl::Status WriteThrough(Queue& queue, Memory& memory, const backend::BufferRange& target,
                          const std::byte* source);
absl::Status ReadThrough(Queue& queue, Memory& memory, const backend::BufferRange& source,
                         std::byte* target);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_STAGING_H_
