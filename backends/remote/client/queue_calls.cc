#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/destruction.h"
#include "backends/remote/client/objects.h"

namespace davit::remote::client {
namespace {

// A larger submission may pass one of the server's limits.
constexpr size_t kMostPostedBytes = 64 << 10;
// How long one wait holds its lane when they are scarce.
constexpr uint64_t kCrowdedWaitNs = 10'000'000;

// Whether the ABI lets a backend refuse a command that libdavit has accepted.
bool MayBeRefused(const DavitCommand& command) {
  if (command.launch == nullptr) return false;
  const DavitLaunchPlan& launch = *command.launch;
  if ((launch.flags & DAVIT_LAUNCH_COOPERATIVE) != 0) return true;
  return !As<Pipeline>(command.pipeline).is_spirv &&
         (command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT || launch.flags != 0 ||
          launch.fixpoint_iterations != 1 || launch.feedback_count != 0);
}

// A posted submission that fails takes its queue with it, so one that may be refused is not posted.
bool MayBeRefused(const DavitSubmission& submission) {
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    if (MayBeRefused(ElementAt(submission.commands, submission.command_stride, index))) return true;
  }
  return false;
}

// Once a host has seen a queue fail, its next submission must say so, which a post cannot.
template <typename Use>
auto NotingFailure(Queue& queue, Use use) {
  try {
    return use();
  } catch (const Error&) {
    queue.has_failed = true;
    throw;
  }
}

bool WaitOnServer(Queue& queue, DavitTicket ticket, uint64_t timeout_ns) {
  wire::Request request;
  wire::Wait& wait = *request.mutable_wait();
  wait.set_queue(queue.id);
  wait.set_ticket(ticket);
  wait.set_timeout_ns(timeout_ns);
  if (NotingFailure(queue, [&] { return queue.device.Ask(request).value(); }) == 0) return false;
  DavitTicket known = queue.ended;
  while (known < ticket && !queue.ended.compare_exchange_weak(known, ticket)) {
  }
  return true;
}

void EncodeTransfer(const Queue& queue, const DavitBufferRange& range, wire::Transfer& message) {
  message.set_queue(queue.id);
  Encode(range, *message.mutable_range(), IdOfHandle);
}

}  // namespace

void CreateQueue(DavitDevice handle, const DavitQueueDesc* desc, DavitQueue* result) {
  Device& device = As<Device>(handle);
  auto queue = std::make_unique<Queue>(device);
  wire::Request request;
  wire::CreateQueue& create = *request.mutable_create_queue();
  create.set_device(device.id);
  create.set_priority(desc->priority);
  if (desc->label != nullptr) create.set_label(desc->label);
  queue->id = NewId(device.Ask(request), device.connection);
  Publish(std::move(queue), result);
}

void DestroyQueue(DavitQueue handle) { DestroyChild<Queue>(handle, Ending::kAwaited); }

void Submit(DavitQueue handle, const DavitSubmission* submission, DavitTicket* result) {
  Queue& queue = As<Queue>(handle);
  wire::Request request;
  Encode(*submission, *request.mutable_submit(), IdOfHandle);
  request.mutable_submit()->set_queue(queue.id);
  const bool needs_reply = MayBeRefused(*submission) || request.ByteSizeLong() > kMostPostedBytes;
  const std::scoped_lock lock(queue.submitting);
  if (needs_reply || queue.has_failed.exchange(false)) {
    NotingFailure(queue, [&] { queue.device.Ask(request); });
  } else {
    queue.device.connection.Post(request, queue.device.traffic);
  }
  *result = ++queue.last;
}

void Wait(DavitQueue handle, DavitTicket ticket, uint64_t timeout_ns, uint32_t* complete) {
  Queue& queue = As<Queue>(handle);
  Connection& connection = queue.device.connection;
  connection.ThrowIfLost();
  const Clock::time_point start = Clock::now();
  for (uint64_t left = timeout_ns; ticket > queue.ended;) {
    const Connection::LongHold hold(connection);
    const uint64_t turn = hold.is_granted() ? left : std::min(left, kCrowdedWaitNs);
    if (WaitOnServer(queue, ticket, turn)) break;
    if (timeout_ns == DAVIT_FOREVER) continue;
    const uint64_t spent = std::chrono::nanoseconds(Clock::now() - start).count();
    if (spent >= timeout_ns) {
      *complete = 0;
      return;
    }
    left = timeout_ns - spent;
  }
  *complete = 1;
}

void Write(DavitQueue handle, const DavitBufferRange* target, const void* source) {
  Queue& queue = As<Queue>(handle);
  wire::Request request;
  EncodeTransfer(queue, *target, *request.mutable_write());
  const DavitBytes payload = {source, target->size};
  NotingFailure(queue, [&] { queue.device.Ask(request, {&payload, 1}); });
}

void Read(DavitQueue handle, const DavitBufferRange* source, void* target) {
  Queue& queue = As<Queue>(handle);
  wire::Request request;
  EncodeTransfer(queue, *source, *request.mutable_read());
  NotingFailure(queue, [&] {
    Exchange exchange(queue.device.connection, queue.device.traffic, request);
    exchange.ExpectPayload(source->size);
    exchange.Read({target, source->size});
  });
}

void PrepareList(DavitDevice handle, const DavitListDesc* desc, DavitList* result) {
  Device& device = As<Device>(handle);
  auto list = std::make_unique<List>(device);
  wire::Request request;
  Encode(*desc, *request.mutable_prepare_list(), IdOfHandle);
  request.mutable_prepare_list()->set_device(device.id);
  list->id = NewId(device.Ask(request), device.connection);
  Publish(std::move(list), result);
}

void UpdateList(DavitList handle, const DavitListUpdate* updates, uint32_t count, uint32_t stride) {
  const List& list = As<List>(handle);
  wire::Request request;
  wire::UpdateList& message = *request.mutable_update_list();
  message.set_list(list.id);
  for (uint32_t index = 0; index < count; ++index) {
    Encode(ElementAt(updates, stride, index), *message.add_updates(), IdOfHandle);
  }
  list.device.Ask(request);
}

void DestroyList(DavitList handle) { DestroyChild<List>(handle, Ending::kPosted); }

}  // namespace davit::remote::client
