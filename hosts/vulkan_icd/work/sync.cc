#include "hosts/vulkan_icd/work/sync.h"

#include <span>
#include <vector>

#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/work/command_buffer.h"

namespace davit::icd {
namespace {

VkResult WaitForGoals(VkDevice device, std::span<const Goal> goals, bool all, uint64_t timeout) {
  const Queue::Until until = all ? Queue::Until::kAll : Queue::Until::kAny;
  return Device::From(device).queue().Wait(goals, until, timeout) ? VK_SUCCESS : VK_TIMEOUT;
}

Gauge& TimelineOf(VkSemaphore handle) {
  Semaphore& semaphore = Semaphore::From(handle);
  if (!semaphore.is_timeline) {
    throw Failure(VK_ERROR_UNKNOWN,
                  "the semaphore is binary; create it with VK_SEMAPHORE_TYPE_TIMELINE");
  }
  return semaphore.gauge;
}

void RecordEventChange(VkCommandBuffer commands, VkEvent event, uint64_t value) {
  CommandBuffer::From(commands).Add(SetGauge{&Event::From(event).gauge, value});
}

void RecordEventWaits(VkCommandBuffer commands, std::span<const VkEvent> events) {
  for (VkEvent event : events) {
    CommandBuffer::From(commands).Add(AwaitGoal{{&Event::From(event).gauge, 1}});
  }
}

}  // namespace

VkResult CreateFence(VkDevice, const VkFenceCreateInfo* info, const VkAllocationCallbacks*,
                     VkFence* fence) {
  *fence = Fence::Create((info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0);
  return VK_SUCCESS;
}

void DestroyFence(VkDevice, VkFence fence, const VkAllocationCallbacks*) { Fence::Destroy(fence); }

VkResult ResetFences(VkDevice device, uint32_t count, const VkFence* fences) {
  for (VkFence fence : std::span(fences, count)) {
    Device::From(device).queue().Set(Fence::From(fence).gauge, 0);
  }
  return VK_SUCCESS;
}

VkResult GetFenceStatus(VkDevice device, VkFence fence) {
  return Device::From(device).queue().Read(Fence::From(fence).gauge) != 0 ? VK_SUCCESS
                                                                          : VK_NOT_READY;
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  std::vector<Goal> goals;
  for (VkFence fence : std::span(fences, count)) goals.push_back({&Fence::From(fence).gauge, 1});
  return WaitForGoals(device, goals, all != VK_FALSE, timeout);
}

VkResult CreateSemaphore(VkDevice, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks*,
                         VkSemaphore* semaphore) {
  const auto* type = FindInChain<VkSemaphoreTypeCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const bool is_timeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  *semaphore = Semaphore::Create(is_timeline, is_timeline ? type->initialValue : 0);
  return VK_SUCCESS;
}

void DestroySemaphore(VkDevice, VkSemaphore semaphore, const VkAllocationCallbacks*) {
  Semaphore::Destroy(semaphore);
}

VkResult GetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  *value = Device::From(device).queue().Read(TimelineOf(semaphore));
  return VK_SUCCESS;
}

VkResult SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  Device::From(device).queue().Raise(TimelineOf(info->semaphore), info->value);
  return VK_SUCCESS;
}

VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  std::vector<Goal> goals(info->semaphoreCount);
  for (size_t index = 0; index < goals.size(); ++index) {
    goals[index] = {&TimelineOf(info->pSemaphores[index]), info->pValues[index]};
  }
  return WaitForGoals(device, goals, (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0, timeout);
}

VkResult CreateEvent(VkDevice, const VkEventCreateInfo*, const VkAllocationCallbacks*,
                     VkEvent* event) {
  *event = Event::Create();
  return VK_SUCCESS;
}

void DestroyEvent(VkDevice, VkEvent event, const VkAllocationCallbacks*) { Event::Destroy(event); }

VkResult GetEventStatus(VkDevice device, VkEvent event) {
  return Device::From(device).queue().Read(Event::From(event).gauge) != 0 ? VK_EVENT_SET
                                                                          : VK_EVENT_RESET;
}

VkResult SetEvent(VkDevice device, VkEvent event) {
  Device::From(device).queue().Set(Event::From(event).gauge, 1);
  return VK_SUCCESS;
}

VkResult ResetEvent(VkDevice device, VkEvent event) {
  Device::From(device).queue().Set(Event::From(event).gauge, 0);
  return VK_SUCCESS;
}

void CmdSetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags) {
  RecordEventChange(commands, event, 1);
}

void CmdSetEvent2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo*) {
  RecordEventChange(commands, event, 1);
}

void CmdResetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags) {
  RecordEventChange(commands, event, 0);
}

void CmdResetEvent2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2) {
  RecordEventChange(commands, event, 0);
}

void CmdWaitEvents(VkCommandBuffer commands, uint32_t count, const VkEvent* events,
                   VkPipelineStageFlags, VkPipelineStageFlags, uint32_t, const VkMemoryBarrier*,
                   uint32_t, const VkBufferMemoryBarrier*, uint32_t, const VkImageMemoryBarrier*) {
  RecordEventWaits(commands, {events, count});
}

void CmdWaitEvents2(VkCommandBuffer commands, uint32_t count, const VkEvent* events,
                    const VkDependencyInfo*) {
  RecordEventWaits(commands, {events, count});
}

// Each of Davit's commands sees all that the earlier ones wrote, so every barrier already holds.
void CmdPipelineBarrier(VkCommandBuffer, VkPipelineStageFlags, VkPipelineStageFlags,
                        VkDependencyFlags, uint32_t, const VkMemoryBarrier*, uint32_t,
                        const VkBufferMemoryBarrier*, uint32_t, const VkImageMemoryBarrier*) {}

void CmdPipelineBarrier2(VkCommandBuffer, const VkDependencyInfo*) {}

}  // namespace davit::icd
