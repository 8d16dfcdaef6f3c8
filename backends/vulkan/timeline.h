// A queue's tickets, as the values of a timeline semaphore.

#ifndef DAVIT_BACKENDS_VULKAN_TIMELINE_H_
#define DAVIT_BACKENDS_VULKAN_TIMELINE_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/common/objects.h"
#include "backends/vulkan/context.h"
#include "davit/abi_work.h"

namespace davit::vulkan {

// A resource, because work that waits for it may outlast its queue.
class Timeline final : public backend::Resource {
 public:
  static absl::StatusOr<std::shared_ptr<Timeline>> Create(Context& context);
  Timeline(Context& context, Owned<VkSemaphore> semaphore)
      : context_(context), semaphore_(std::move(semaphore)) {}

  VkSemaphore semaphore() const { return semaphore_.get(); }
  absl::StatusOr<DavitTicket> Completed() const;
  // False if the time ran out.
  absl::StatusOr<bool> Wait(DavitTicket ticket,
                            absl::Duration timeout = absl::InfiniteDuration()) const;

 private:
  Context& context_;
  const Owned<VkSemaphore> semaphore_;
};

struct Milestone {
  std::shared_ptr<const Timeline> timeline;
  DavitTicket ticket = 0;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_TIMELINE_H_
