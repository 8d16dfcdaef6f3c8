#include "backends/remote/server/served_device.h"

namespace davit::remote {

DavitError* ServedDevice::Destroy() {
  const std::lock_guard lock(mutex_);
  Disregard(Libdavit().queue_destroy(queue_));
  return ServedHandle::Destroy();
}

DavitQueue ServedDevice::OwnQueue() {
  const std::lock_guard lock(mutex_);
  if (queue_ == nullptr) {
    const DavitQueueDesc desc = {.size = sizeof(desc), .label = "clearing new buffers"};
    check(Libdavit().queue_create(handle, &desc, &queue_));
  }
  return queue_;
}

void ServedDevice::Clear(const ServedBuffer& buffer) {
  if (buffer.bytes == 0 || static_cast<const ServedBackend&>(*parent).clears_buffers) return;
  const DavitCommand fill = {.size = sizeof(fill),
                             .kind = DAVIT_COMMAND_FILL,
                             .pattern_bytes = buffer.bytes % 4 == 0 ? 4U : 1U,
                             .target = {buffer.handle, 0, buffer.bytes}};
  const DavitSubmission submission = {.size = sizeof(submission),
                                      .command_count = 1,
                                      .command_stride = sizeof(fill),
                                      .commands = &fill};
  DavitQueue queue = OwnQueue();
  DavitTicket ticket = 0;
  uint32_t complete = 0;
  check(Libdavit().queue_submit(queue, &submission, &ticket));
  check(Libdavit().queue_wait(queue, ticket, DAVIT_FOREVER, &complete));
}

}  // namespace davit::remote
