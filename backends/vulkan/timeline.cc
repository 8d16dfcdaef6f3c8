#include "backends/vulkan/timeline.h"

#include <cstdint>

#include "base/status.h"

namespace davit::vulkan {

absl::StatusOr<std::shared_ptr<Timeline>> Timeline::Create(Context& context) {
  DAVIT_RETURN_IF_ERROR(context.Health());
  const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                      .pNext = &type};
  const Functions& vk = context.vk();
  DAVIT_ASSIGN_OR_RETURN(
      Owned<VkSemaphore> semaphore,
      context.Create(vk.CreateSemaphore, vk.DestroySemaphore, info, "creating a queue"));
  return std::make_shared<Timeline>(context, std::move(semaphore));
}

absl::StatusOr<DavitTicket> Timeline::Completed() const {
  DAVIT_RETURN_IF_ERROR(context_.Health());
  uint64_t value = 0;
  VkResult result = context_.vk().GetSemaphoreCounterValue(context_.device(), semaphore(), &value);
  // Some drivers release all waiters in this way when the device is lost.
  if (value == UINT64_MAX) result = VK_ERROR_DEVICE_LOST;
  DAVIT_RETURN_IF_ERROR(context_.Check(result, "polling a queue"));
  return value;
}

absl::StatusOr<bool> Timeline::Wait(DavitTicket ticket, absl::Duration timeout) const {
  DAVIT_RETURN_IF_ERROR(context_.Health());
  VkSemaphore handle = semaphore();
  const VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                    .semaphoreCount = 1,
                                    .pSemaphores = &handle,
                                    .pValues = &ticket};
  const uint64_t nanoseconds =
      timeout == absl::InfiniteDuration() ? UINT64_MAX : absl::ToInt64Nanoseconds(timeout);
  const VkResult result = context_.vk().WaitSemaphores(context_.device(), &info, nanoseconds);
  DAVIT_RETURN_IF_ERROR(context_.Check(result, "waiting for a queue"));
  return result == VK_SUCCESS;
}

}  // namespace davit::vulkan
