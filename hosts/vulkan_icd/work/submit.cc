// Turns what a program submits into the queue's operations.

#include <span>
#include <vector>

#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/work/command_buffer.h"
#include "hosts/vulkan_icd/work/queue.h"
#include "hosts/vulkan_icd/work/sync.h"

namespace davit::icd {
namespace {

class Submission {
 public:
  void Wait(VkSemaphore handle, uint64_t value) {
    Semaphore& semaphore = Semaphore::From(handle);
    if (semaphore.is_timeline) operations_.emplace_back(AwaitGoal{{&semaphore.gauge, value}});
  }

  void Run(VkCommandBuffer commands) {
    const std::span<const Operation> recorded = CommandBuffer::From(commands).operations();
    operations_.insert(operations_.end(), recorded.begin(), recorded.end());
  }

  void Signal(VkSemaphore handle, uint64_t value) {
    Semaphore& semaphore = Semaphore::From(handle);
    if (!semaphore.is_timeline) return;
    operations_.emplace_back(SetGauge{.gauge = &semaphore.gauge, .value = value, .prompt = true});
  }

  VkResult Send(VkQueue queue, VkFence fence) {
    if (fence != VK_NULL_HANDLE) operations_.emplace_back(SetGauge{&Fence::From(fence).gauge, 1});
    Queue::From(queue).Submit(operations_);
    return VK_SUCCESS;
  }

 private:
  std::vector<Operation> operations_;
};

// Binary semaphores need none.
uint64_t ValueAt(const uint64_t* values, uint32_t count, uint32_t index) {
  return index < count && values != nullptr ? values[index] : 0;
}

}  // namespace

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  Submission submission;
  for (const VkSubmitInfo& batch : std::span(batches, count)) {
    const auto* given = FindInChain<VkTimelineSemaphoreSubmitInfo>(
        batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const auto values = given == nullptr ? VkTimelineSemaphoreSubmitInfo{} : *given;
    for (uint32_t index = 0; index < batch.waitSemaphoreCount; ++index) {
      submission.Wait(batch.pWaitSemaphores[index],
                      ValueAt(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount, index));
    }
    for (VkCommandBuffer commands : std::span(batch.pCommandBuffers, batch.commandBufferCount)) {
      submission.Run(commands);
    }
    for (uint32_t index = 0; index < batch.signalSemaphoreCount; ++index) {
      submission.Signal(
          batch.pSignalSemaphores[index],
          ValueAt(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount, index));
    }
  }
  return submission.Send(queue, fence);
}

VkResult QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* batches, VkFence fence) {
  Submission submission;
  for (const VkSubmitInfo2& batch : std::span(batches, count)) {
    for (const auto& wait : std::span(batch.pWaitSemaphoreInfos, batch.waitSemaphoreInfoCount)) {
      submission.Wait(wait.semaphore, wait.value);
    }
    for (const auto& run : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount)) {
      submission.Run(run.commandBuffer);
    }
    for (const auto& signal :
         std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
      submission.Signal(signal.semaphore, signal.value);
    }
  }
  return submission.Send(queue, fence);
}

VkResult QueueWaitIdle(VkQueue queue) {
  Queue::From(queue).WaitIdle();
  return VK_SUCCESS;
}

VkResult QueueBindSparse(VkQueue, uint32_t, const VkBindSparseInfo*, VkFence) {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "sparse binding is not supported");
}

}  // namespace davit::icd
