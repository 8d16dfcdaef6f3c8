#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/commands.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/imports.h"
#include "driver_api/layer/lone_dispatch.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/translation.h"
#include "driver_api/trace/span.h"
#include "driver_api/trace/work.h"

namespace davit::driver {
namespace {

absl::Status CheckTicket(const Queue& queue, DavitTicket ticket) {
  const DavitTicket last = queue.last_ticket.load(std::memory_order_acquire);
  if (ticket <= last) return absl::OkStatus();
  return Invalid("ticket %d has not been submitted; the queue's last is %d", ticket, last);
}

// Threads that submit at once may come back in either order.
void RecordTicket(Queue& queue, DavitTicket ticket) {
  DavitTicket last = queue.last_ticket.load(std::memory_order_relaxed);
  while (last < ticket && !queue.last_ticket.compare_exchange_weak(last, ticket)) {
  }
}

// Leaves out a wait that the order of `waiting` already meets.
absl::Status AddWait(const DavitWait& wait, const Queue& waiting, Translation& translation) {
  if (wait.queue == nullptr && wait.ticket == 0) return absl::OkStatus();
  const Queue* queue = translation.Find<Queue>(wait.queue, Reach::kPeers);
  if (queue == nullptr) return translation.Refusal<Queue>(wait.queue, "queue", Reach::kPeers);
  DAVIT_RETURN_IF_ERROR(CheckTicket(*queue, wait.ticket));
  if (queue != &waiting && wait.ticket != 0)
    translation.storage().waits.push_back({queue->inner.get(), wait.ticket});
  return absl::OkStatus();
}

absl::Status CheckQueueDesc(const Device& device, const DavitQueueDesc& desc) {
  DAVIT_RETURN_IF_ERROR(CheckReserved(desc.reserved, "DavitQueueDesc"));
  DAVIT_RETURN_IF_ERROR(CheckFlags(desc.flags, DAVIT_QUEUE_IMPORT, "DavitQueueDesc"));
  if ((desc.flags & DAVIT_QUEUE_IMPORT) != 0) {
    if (desc.priority != 0) return Invalid("an imported stream keeps its own priority; give none");
    return device.Require(DAVIT_CAP_INTEROP, "importing a stream");
  }
  if (desc.stream != nullptr) {
    return Invalid("DavitQueueDesc has a stream, but lacks DAVIT_QUEUE_IMPORT");
  }
  if (desc.priority > device.info.max_queue_priority) {
    return PastLimit("a queue priority of %d is past the device's limit of %d", desc.priority,
                     device.info.max_queue_priority);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> WaitFor(Queue& queue, DavitTicket ticket, uint64_t timeout_ns) {
  Device& device = *queue.device;
  DAVIT_RETURN_IF_ERROR(device.Health());
  uint32_t complete = 1;
  if (ticket != 0) {
    DAVIT_RETURN_IF_ERROR(
        device.Note(device.plugin.queue_wait(queue.inner.get(), ticket, timeout_ns, &complete)));
    if (queue.track != nullptr && complete != 0) queue.track->NoteEnded(ticket);
  }
  return complete != 0;
}

// `span` is null unless the call is traced.
[[gnu::noinline]] absl::Status TranslateAndSubmit(Queue& queue, DavitSubmission& submission,
                                                  trace::Span* span, DavitTicket& ticket) {
  Device& device = *queue.device;
  DAVIT_RETURN_IF_ERROR(
      CheckArray(submission.waits, submission.wait_count, "DavitSubmission.waits"));
  Translation translation(device);
  for (uint32_t index = 0; index < submission.wait_count; ++index) {
    if (const absl::Status status = AddWait(submission.waits[index], queue, translation);
        !status.ok()) {
      return At(absl::StrCat("wait ", index), status);
    }
  }
  DAVIT_RETURN_IF_ERROR(TranslateCommands(submission, translation));
  const TranslationStorage& storage = translation.storage();
  submission.commands = storage.commands.data();
  submission.command_count = static_cast<uint32_t>(storage.commands.size());
  submission.command_stride = sizeof(DavitCommand);
  submission.waits = storage.waits.data();
  submission.wait_count = static_cast<uint32_t>(storage.waits.size());
  return device.Note(span == nullptr
                         ? device.plugin.queue_submit(queue.inner.get(), &submission, &ticket)
                         : trace::Submit(*span, queue, submission, translation, ticket));
}

// `copy` calls the plugin, with its queue and its range.
template <typename Copy>
absl::Status Transfer(DavitQueue handle, const DavitBufferRange* given, const void* host_memory,
                      Copy copy) {
  DAVIT_ACQUIRE(Queue, queue, handle);
  Device& device = *queue->device;
  DAVIT_RETURN_IF_ERROR(device.Health());
  DAVIT_RETURN_IF_ERROR(CheckGiven(given, "the DavitBufferRange"));
  DavitBufferRange range = *given;
  Translation translation(device);
  uint64_t start = 0;
  DAVIT_RETURN_IF_ERROR(translation.Translate(range, start));
  DAVIT_RETURN_IF_ERROR(CheckArray(host_memory, range.size, "the host memory"));
  if (trace::Span* span = trace::Span::Current()) {
    span->details().Add("queue", queue->label).Add("bytes", range.size);
  }
  DAVIT_RETURN_IF_ERROR(device.Note(copy(device.plugin, queue->inner.get(), range)));
  if (queue->track != nullptr) queue->track->Poll();
  return absl::OkStatus();
}

}  // namespace

absl::Status CreateQueue(DavitDevice handle, const DavitQueueDesc* given, DavitQueue* result) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  DavitQueueDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitQueueDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckQueueDesc(*device, desc));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`queue`"));
  auto queue = std::make_unique<Queue>(*device);
  queue->priority = desc.priority;
  queue->label = std::string(OrEmpty(desc.label));
  DAVIT_RETURN_IF_ERROR(device->Note(
      device->plugin.queue_create(device->inner.get(), &desc, queue->inner.receive())));
  if (trace::Span* span = trace::Span::Current()) trace::AddQueue(*span, *queue);
  return Publish(std::move(queue), result);
}

absl::Status DestroyQueue(DavitQueue handle) {
  const ReleasesAtEnd releases;
  // The plugin's own wait would come too late if another thread's call kept the queue alive.
  if (const Ref<Queue> queue(handle); queue.get() != nullptr) {
    WaitFor(*queue, queue->last_ticket.load(), DAVIT_FOREVER).IgnoreError();
    queue->notifier.Drain();
  }
  return Handles::Close(Kind::kQueue, handle);
}

absl::Status GetQueueInfo(DavitQueue handle, DavitQueueInfo* result) {
  DAVIT_ACQUIRE(Queue, queue, handle);
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitQueueInfo"));
  Device& device = *queue->device;
  DavitQueueInfo info = {.size = sizeof(DavitQueueInfo), .priority = queue->priority};
  if (device.has_interop) {
    DAVIT_RETURN_IF_ERROR(device.Note(device.plugin.queue_info(queue->inner.get(), &info)));
  }
  WriteDescriptor(info, result);
  return absl::OkStatus();
}

absl::Status Submit(DavitQueue handle, const DavitSubmission* given, DavitTicket* result) {
  DAVIT_ACQUIRE(Queue, queue, handle);
  Device& device = *queue->device;
  DAVIT_RETURN_IF_ERROR(device.Health());
  DavitSubmission submission;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitSubmission", submission));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`ticket`"));
  DavitTicket ticket = 0;
  trace::Span* const span = trace::Span::Current();
  if (LoneDispatch lone(device); span == nullptr && lone.Accept(submission)) {
    DAVIT_RETURN_IF_ERROR(
        device.Note(device.plugin.queue_submit(queue->inner.get(), &submission, &ticket)));
  } else {
    DAVIT_RETURN_IF_ERROR(TranslateAndSubmit(*queue, submission, span, ticket));
  }
  RecordTicket(*queue, ticket);
  *result = ticket;
  return absl::OkStatus();
}

absl::Status Wait(DavitQueue handle, DavitTicket ticket, uint64_t timeout_ns, uint32_t* result) {
  DAVIT_ACQUIRE(Queue, queue, handle);
  DAVIT_RETURN_IF_ERROR(queue->device->Health());
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`complete`"));
  DAVIT_RETURN_IF_ERROR(CheckTicket(*queue, ticket));
  if (trace::Span* span = trace::NameWait(timeout_ns)) {
    span->details().Add("queue", queue->label).Add("ticket", ticket);
  }
  DAVIT_ASSIGN_OR_RETURN(const bool ended, WaitFor(*queue, ticket, timeout_ns));
  *result = ended ? 1 : 0;
  return absl::OkStatus();
}

absl::Status NotifyOfTicket(DavitQueue handle, DavitTicket ticket, DavitCallback callback,
                            void* context) {
  DAVIT_ACQUIRE(Queue, queue, handle);
  if (callback == nullptr) return Invalid("`callback` is null");
  DAVIT_RETURN_IF_ERROR(CheckTicket(*queue, ticket));
  // Asked here too, so that a backend which marks only wanted tickets learns of this one in time.
  WaitFor(*queue, ticket, /*timeout_ns=*/0).IgnoreError();
  auto poll = [kept = std::make_shared<const Ref<Queue>>(*queue)](DavitTicket awaited) {
    return WaitFor(**kept, awaited, /*timeout_ns=*/0);
  };
  return queue->notifier.Add(ticket, {.function = callback, .context = context}, std::move(poll));
}

absl::Status WriteBuffer(DavitQueue handle, const DavitBufferRange* target, const void* source) {
  return Transfer(handle, target, source,
                  [&](const DavitApi& plugin, DavitQueue queue, const DavitBufferRange& range) {
                    return plugin.queue_write(queue, &range, source);
                  });
}

absl::Status ReadBuffer(DavitQueue handle, const DavitBufferRange* source, void* target) {
  return Transfer(handle, source, target,
                  [&](const DavitApi& plugin, DavitQueue queue, const DavitBufferRange& range) {
                    return plugin.queue_read(queue, &range, target);
                  });
}

}  // namespace davit::driver
