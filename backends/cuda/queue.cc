#include "backends/cuda/queue.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <utility>
#include <variant>

#include "absl/time/clock.h"
#include "backends/cuda/memory.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Such a range needs no staging: the host copies it once the queue's work has ended.
bool HostCanReach(const backend::BufferRange& range) {
  return range.size == 0 || range.buffer->memory() == DAVIT_MEMORY_HOST;
}

}  // namespace

void QueueSet::Add(Timeline& timeline) {
  const absl::MutexLock lock(&mutex_);
  timelines_.insert(&timeline);
}

void QueueSet::Remove(Timeline& timeline) {
  const absl::MutexLock lock(&mutex_);
  timelines_.erase(&timeline);
}

void QueueSet::ReturnBlocks(bool wait_for_work) {
  const absl::MutexLock lock(&mutex_);
  for (Timeline* timeline : timelines_) {
    // A fault is sticky, so the allocation that follows reports it.
    (wait_for_work ? timeline->Wait(timeline->newest()) : timeline->Collect()).IgnoreError();
  }
}

Queue::Queue(std::unique_ptr<Stream> stream, QueueSet& siblings, BlockPool& pinned, Clock& clock)
    : context_(stream->context()),
      stream_(std::move(stream)),
      siblings_(siblings),
      pinned_(pinned),
      clock_(clock),
      timeline_(*stream_) {
  siblings_.Add(timeline_);
}

Queue::~Queue() {
  {
    const CurrentContext current(context_);
    if (current.entered()) stream_->Synchronize().IgnoreError();
  }
  siblings_.Remove(timeline_);
}

absl::StatusOr<DavitTicket> Queue::Submit(const backend::Submission& submission) {
  const CurrentContext current(context_);
  DAVIT_RETURN_IF_ERROR(current.status());
  DAVIT_RETURN_IF_ERROR(Prepare(submission.commands));
  DAVIT_RETURN_IF_ERROR(timeline_.Begin(submission.commands));
  absl::Status status;
  for (const backend::Dependency& wait : submission.waits) {
    status.Update(static_cast<Queue*>(wait.queue)->timeline_.HoldUp(*stream_, wait.ticket));
  }
  if (status.ok()) status = Enqueue(submission.commands);
  const DavitTicket ticket = timeline_.End();
  if (!status.ok()) return status;
  return ticket;
}

absl::Status Queue::Prepare(absl::Span<const backend::Command> commands) {
  ranges_.clear();
  variants_.clear();
  for (const backend::Command& command : commands) {
    if (const auto* dispatch = std::get_if<backend::DispatchCommand>(&command)) {
      for (const backend::BufferRange& range : dispatch->bindings) {
        ranges_.push_back({.address = AddressOf(range), .size = range.size});
      }
      const KernelLaunch launch = {
          .pipeline = *dispatch->pipeline,
          .plan = dispatch->launch,
          .bindings = absl::MakeConstSpan(ranges_).last(dispatch->bindings.size())};
      DAVIT_ASSIGN_OR_RETURN(const Variant* variant, launch.Prepare());
      variants_.push_back(variant);
    } else if (std::holds_alternative<backend::TimestampCommand>(command) &&
               timestamp_ == nullptr) {
      DAVIT_ASSIGN_OR_RETURN(timestamp_, clock_.Kernel());
    }
  }
  return absl::OkStatus();
}

absl::Status Queue::Enqueue(absl::Span<const backend::Command> commands) {
  absl::Span<const ptx::BoundRange> ranges = ranges_;
  auto variant = variants_.begin();
  for (const backend::Command& command : commands) {
    if (const auto* dispatch = std::get_if<backend::DispatchCommand>(&command)) {
      const KernelLaunch launch = {.pipeline = *dispatch->pipeline,
                                   .plan = dispatch->launch,
                                   .bindings = ranges.first(dispatch->bindings.size())};
      ranges.remove_prefix(launch.bindings.size());
      DAVIT_RETURN_IF_ERROR(launch.Enqueue(**variant++, *stream_));
    } else {
      DAVIT_RETURN_IF_ERROR(EnqueueTransfer(command));
    }
  }
  return absl::OkStatus();
}

absl::Status Queue::EnqueueTransfer(const backend::Command& command) {
  if (const auto* copy = std::get_if<backend::CopyCommand>(&command)) {
    return stream_->Copy(AddressOf(copy->target), AddressOf(copy->source), copy->target.size);
  }
  if (const auto* fill = std::get_if<backend::FillCommand>(&command)) {
    return stream_->Fill(AddressOf(fill->target), fill->target.size, fill->pattern,
                         fill->pattern_bytes);
  }
  CUdeviceptr target = AddressOf(std::get<backend::TimestampCommand>(command).target);
  void* argument = &target;
  return timestamp_->Launch(*stream_, {}, &argument);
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

absl::Status Queue::Write(const backend::BufferRange& target, const void* source) {
  return Stage([&](Arena& pinned) {
    if (!HostCanReach(target))
      return Upload(*stream_, pinned, AddressOf(target), source, target.size);
    DAVIT_RETURN_IF_ERROR(timeline_.Wait(timeline_.newest()));
    if (target.size != 0) std::memcpy(HostPointer(AddressOf(target)), source, target.size);
    return absl::OkStatus();
  });
}

absl::Status Queue::Read(const backend::BufferRange& source, void* target) {
  return Stage([&](Arena& pinned) {
    if (!HostCanReach(source)) {
      return Download(*stream_, pinned, target, AddressOf(source), source.size);
    }
    DAVIT_RETURN_IF_ERROR(timeline_.Wait(timeline_.newest()));
    if (source.size != 0) std::memcpy(target, HostPointer(AddressOf(source)), source.size);
    return absl::OkStatus();
  });
}

absl::Status Queue::Stage(absl::FunctionRef<absl::Status(Arena&)> transfer) {
  const CurrentContext current(context_);
  DAVIT_RETURN_IF_ERROR(current.status());
  Arena pinned(pinned_);
  absl::Status status = transfer(pinned);
  status.Update(timeline_.Drain());
  return status;
}

}  // namespace davit::cuda
