#include "backends/cuda/queue.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <utility>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "backends/cuda/arena.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/list.h"
#include "backends/cuda/ptx/steering.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Such a range needs no staging: the host copies it once the queue's work has ended.
bool HostCanReach(const backend::BufferRange& range) {
  return range.size == 0 || range.buffer->memory() == DAVIT_MEMORY_HOST;
}

// Null unless the submission is one plain launch. That is the commonest, and needs no encoder.
const backend::DispatchCommand* LoneDispatchOf(const backend::Submission& submission) {
  if (submission.commands.size() != 1 || !submission.waits.empty()) return nullptr;
  const auto* dispatch = std::get_if<backend::DispatchCommand>(submission.commands.data());
  const bool is_plain = dispatch != nullptr && !dispatch->is_indirect() &&
                        dispatch->launch.fixpoint_iterations == 1 && dispatch->launch.flags == 0;
  return is_plain ? dispatch : nullptr;
}

// Another device's loss is not this one's.
absl::Status AboutPeer(const absl::Status& status) {
  if (!absl::IsAborted(status)) return status;
  return absl::FailedPreconditionError(
      absl::StrCat("the submission needs a lost device: ", status.message()));
}

}  // namespace

Queue::Queue(std::unique_ptr<Stream> stream, Memory& memory, BuiltIns& built_ins,
             ThreadPool& threads)
    : context_(stream->context()),
      stream_(std::move(stream)),
      memory_(memory),
      threads_(threads),
      timeline_(*stream_),
      encoder_(built_ins) {
  memory_.Watch(timeline_);
}

Queue::~Queue() {
  {
    const CurrentContext current(context_);
    if (current.entered()) stream_->Quiesce();
  }
  memory_.Forget(timeline_);
}

absl::StatusOr<DavitTicket> Queue::Submit(const backend::Submission& submission) {
  const CurrentContext current(context_);
  DAVIT_RETURN_IF_ERROR(current.status());
  const backend::DispatchCommand* lone = LoneDispatchOf(submission);
  return lone != nullptr ? SubmitLaunch(submission, *lone) : SubmitAny(submission);
}

absl::StatusOr<DavitTicket> Queue::SubmitLaunch(const backend::Submission& submission,
                                                const backend::DispatchCommand& dispatch) {
  ranges_.resize(dispatch.bindings.size());
  std::ranges::transform(dispatch.bindings, ranges_.begin(), [](const backend::BufferRange& range) {
    return ptx::BoundRange{.address = range.address(), .size = range.size};
  });
  const KernelLaunch launch(*dispatch.pipeline, {.plan = dispatch.launch, .bindings = ranges_});
  Choice choice;
  DAVIT_RETURN_IF_ERROR(launch.Choose(choice));
  DAVIT_RETURN_IF_ERROR(timeline_.Begin(submission.commands));
  LogLaunch(*dispatch.pipeline, stream_->log());
  absl::Status status = launch.Encode(choice, /*rendezvous=*/0, *stream_);
  const DavitTicket ticket = timeline_.End();
  if (!status.ok()) return status;
  return ticket;
}

absl::StatusOr<DavitTicket> Queue::SubmitAny(const backend::Submission& submission) {
  DAVIT_RETURN_IF_ERROR(Prepare(submission.commands));
  DAVIT_RETURN_IF_ERROR(timeline_.Begin(submission.commands));
  absl::Status status;
  for (const backend::Dependency& wait : submission.waits) status.Update(Follow(wait));
  if (status.ok()) status = Enqueue(submission.commands);
  const DavitTicket ticket = timeline_.End();
  if (!status.ok()) return status;
  return ticket;
}

absl::Status Queue::Prepare(absl::Span<const backend::Command> commands) {
  encoder_.Clear();
  for (const backend::Command& command : commands) {
    DAVIT_RETURN_IF_ERROR(encoder_.Add(command));
    const auto* copy = std::get_if<backend::CopyCommand>(&command);
    if (copy == nullptr) continue;
    for (const backend::BufferRange& range : {copy->source, copy->target}) {
      Memory& home = HomeOf(range);
      if (&home.context() == &context_) continue;
      DAVIT_RETURN_IF_ERROR(AboutPeer(home.context().Health()));
      // A pool is closed to other devices, even for a copy to or from host memory.
      if (range.buffer->memory() == DAVIT_MEMORY_DEVICE) home.ShareWith(context_);
    }
  }
  if (encoder_.needs_rendezvous() && rendezvous_.address() == 0) {
    DAVIT_ASSIGN_OR_RETURN(rendezvous_, memory_.device().Take(sizeof(ptx::Rendezvous)));
  }
  return absl::OkStatus();
}

absl::Status Queue::Follow(const backend::Dependency& wait) {
  Queue& other = *static_cast<Queue*>(wait.queue);
  const auto event = [&]() -> absl::StatusOr<std::shared_ptr<const Event>> {
    const CurrentContext current(other.context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return other.timeline_.EventFor(wait.ticket);
  }();
  if (!event.ok()) return &other.context_ == &context_ ? event.status() : AboutPeer(event.status());
  return *event == nullptr ? absl::OkStatus() : stream_->Follow(**event);
}

absl::Status Queue::Enqueue(absl::Span<const backend::Command> commands) {
  if (encoder_.needs_rendezvous() && !rendezvous_is_clear_) {
    DAVIT_RETURN_IF_ERROR(stream_->Fill(rendezvous_.address(), sizeof(ptx::Rendezvous), 0, 1));
    rendezvous_is_clear_ = true;
  }
  Burst burst(*stream_);
  for (size_t place = 0; place < commands.size(); ++place) {
    const backend::Command* command = &commands[place];
    const auto* copy = std::get_if<backend::CopyCommand>(command);
    if (const auto* replay = std::get_if<backend::ReplayCommand>(command)) {
      DAVIT_RETURN_IF_ERROR(static_cast<List*>(replay->list)->Replay(burst.Interrupt(), timeline_));
    } else if (copy != nullptr && CrossesDevices(*copy)) {
      DAVIT_RETURN_IF_ERROR(CopyAcrossDevices(*copy, burst.Interrupt()));
    } else {
      const auto* dispatch = std::get_if<backend::DispatchCommand>(command);
      if (dispatch != nullptr) LogLaunch(*dispatch->pipeline, stream_->log());
      DAVIT_RETURN_IF_ERROR(encoder_.Encode(place, rendezvous_.address(), burst));
    }
  }
  return absl::OkStatus();
}

bool Queue::CrossesDevices(const backend::CopyCommand& copy) {
  return copy.source.buffer->memory() == DAVIT_MEMORY_DEVICE &&
         copy.target.buffer->memory() == DAVIT_MEMORY_DEVICE &&
         &HomeOf(copy.source).context() != &HomeOf(copy.target).context();
}

absl::Status Queue::CopyAcrossDevices(const backend::CopyCommand& copy, Stream& stream) {
  Memory& source = HomeOf(copy.source);
  Memory& target = HomeOf(copy.target);
  source.ShareWith(target.context());
  target.ShareWith(source.context());
  return context_.Check(context_.driver().MemcpyPeerAsync(
                            copy.target.address(), target.context().handle(), copy.source.address(),
                            source.context().handle(), copy.target.size, stream.handle()),
                        "copy memory between devices");
}

absl::StatusOr<bool> Queue::Wait(DavitTicket ticket, absl::Duration timeout) {
  const CurrentContext current(context_);
  DAVIT_RETURN_IF_ERROR(current.status());
  if (timeout != absl::InfiniteDuration()) return PollUntil(ticket, timeout);
  DAVIT_RETURN_IF_ERROR(timeline_.Wait(ticket));
  return true;
}

// The driver has no timed wait. This spins at first, and then sleeps for a small share of the time
// waited so far, which bounds how late it can notice.
absl::StatusOr<bool> Queue::PollUntil(DavitTicket ticket, absl::Duration timeout) {
  constexpr absl::Duration kSpin = absl::Milliseconds(1);
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const absl::Duration waited = absl::FromChrono(std::chrono::steady_clock::now() - start);
    DAVIT_ASSIGN_OR_RETURN(const bool ended, timeline_.Poll(ticket));
    if (ended || waited >= timeout) return ended;
    if (waited > kSpin) absl::SleepFor(std::min({waited / 32, timeout - waited, kSpin}));
  }
}

// The host's side of these two may be a buffer's own memory, so the ranges may overlap.
absl::Status Queue::Write(const backend::BufferRange& target, const void* source) {
  return Stage([&](const Staging& staging) {
    if (!HostCanReach(target)) return staging.Upload(target.address(), source, target.size);
    DAVIT_RETURN_IF_ERROR(timeline_.Drain());
    if (target.size != 0) std::memmove(HostPointer(target.address()), source, target.size);
    return absl::OkStatus();
  });
}

absl::Status Queue::Read(const backend::BufferRange& source, void* target) {
  return Stage([&](const Staging& staging) {
    if (!HostCanReach(source)) return staging.Download(target, source.address(), source.size);
    DAVIT_RETURN_IF_ERROR(timeline_.Drain());
    if (source.size != 0) std::memmove(target, HostPointer(source.address()), source.size);
    return absl::OkStatus();
  });
}

absl::Status Queue::Stage(absl::FunctionRef<absl::Status(const Staging&)> transfer) {
  const CurrentContext current(context_);
  DAVIT_RETURN_IF_ERROR(current.status());
  Arena pinned(memory_.pinned());
  absl::Cleanup on_failure = [this] { stream_->Quiesce(); };
  DAVIT_RETURN_IF_ERROR(transfer({.stream = *stream_, .pinned = pinned, .threads = threads_}));
  DAVIT_RETURN_IF_ERROR(timeline_.Drain());
  std::move(on_failure).Cancel();
  return absl::OkStatus();
}

absl::StatusOr<DavitQueueInfo> Queue::Info() {
  return DavitQueueInfo{.priority = stream_->priority(), .stream = stream_->handle()};
}

}  // namespace davit::cuda
