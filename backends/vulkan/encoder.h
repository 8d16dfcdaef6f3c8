// Turns Davit's commands into Vulkan's.

#ifndef DAVIT_BACKENDS_VULKAN_ENCODER_H_
#define DAVIT_BACKENDS_VULKAN_ENCODER_H_

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/work.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/grid_guard.h"
#include "backends/vulkan/memory.h"
#include "backends/vulkan/recording.h"

namespace davit::vulkan {

// What the queues and lists of one device share.
struct Workshop {
  Context& context;
  Memory& memory;
  GridGuard& grid_guard;
  // Held from reading Replay::last to setting it. One for all lists, so there is no order to keep.
  absl::Mutex& replaying;
};

// Replaces what `recording` holds. No command is a replay. The recording ends with a barrier, so
// the host and all later work on its VkQueue see what it wrote.
absl::Status Encode(const Workshop& workshop, absl::Span<const backend::Command> commands,
                    VkCommandBufferUsageFlags usage, Recording& recording);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_ENCODER_H_
