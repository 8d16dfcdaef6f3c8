#include "backends/vulkan/queue.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>

#include "backends/vulkan/staging.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

// A host that runs this far ahead waits, since each recording holds a command pool.
constexpr size_t kMostRunning = 256;

}  // namespace

void OpenQueues::Add(Queue& queue) {
  const absl::MutexLock lock(&mutex_);
  queues_.insert(&queue);
}

void OpenQueues::Remove(Queue& queue) {
  const absl::MutexLock lock(&mutex_);
  queues_.erase(&queue);
}

void OpenQueues::Retire(absl::Duration patience) {
  const absl::MutexLock lock(&mutex_);
  for (Queue* queue : queues_) queue->Finish(patience).IgnoreError();
}

absl::StatusOr<std::unique_ptr<Queue>> Queue::Create(const Workshop& workshop, OpenQueues& open) {
  DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<Timeline> timeline, Timeline::Create(workshop.context));
  return std::make_unique<Queue>(workshop, open, std::move(timeline));
}

Queue::Queue(const Workshop& workshop, OpenQueues& open, std::shared_ptr<Timeline> timeline)
    : workshop_(workshop),
      open_(open),
      engine_(workshop.context.NextEngine()),
      timeline_(std::move(timeline)) {
  open_.Add(*this);
}

Queue::~Queue() {
  open_.Remove(*this);
  if (Finish().ok() || !DriverIsUsable()) return;
  // Even on a lost device, objects are in use until a wait for them has returned.
  const absl::MutexLock lock(&engine_.mutex);
  workshop_.context.vk().QueueWaitIdle(engine_.queue);
}

absl::StatusOr<DavitTicket> Queue::Submit(const backend::Submission& submission) {
  DAVIT_RETURN_IF_ERROR(WaitForRoom());
  const absl::MutexLock lock(&mutex_);
  DAVIT_RETURN_IF_ERROR(Retire());
  Batch batch;
  for (const backend::Dependency& wait : submission.waits) {
    AddWait(*static_cast<Queue*>(wait.queue)->timeline_, wait.ticket, batch);
  }
  absl::Status status = AddCommands(submission.commands, batch);
  if (status.ok()) status = batch.taking_turns.empty() ? Send(batch) : SendInTurn(batch);
  if (status.ok()) return submitted_;
  while (!running_.empty() && running_.back().ticket > submitted_) running_.pop_back();
  return status;
}

absl::StatusOr<bool> Queue::Wait(DavitTicket ticket, absl::Duration timeout) {
  DAVIT_ASSIGN_OR_RETURN(const bool ended, timeline_->Wait(ticket, timeout));
  const absl::MutexLock lock(&mutex_);
  DAVIT_RETURN_IF_ERROR(Retire());
  return ended;
}

absl::Status Queue::Write(const backend::BufferRange& target, const void* source) {
  return WriteThrough(*this, workshop_.memory, target, static_cast<const std::byte*>(source));
}

absl::Status Queue::Read(const backend::BufferRange& source, void* target) {
  return ReadThrough(*this, workshop_.memory, source, static_cast<std::byte*>(target));
}

absl::Status Queue::Finish(absl::Duration timeout) {
  absl::ReleasableMutexLock lock(&mutex_);
  const DavitTicket last = submitted_;
  lock.Release();
  return Wait(last, timeout).status();
}

// Without the lock, so that other threads' polls and time-outs are not held up.
absl::Status Queue::WaitForRoom() {
  absl::ReleasableMutexLock lock(&mutex_);
  if (running_.size() < kMostRunning) return absl::OkStatus();
  const DavitTicket oldest = std::min(running_.front().ticket, submitted_);
  lock.Release();
  return timeline_->Wait(oldest).status();
}

absl::Status Queue::Retire() {
  DAVIT_ASSIGN_OR_RETURN(const DavitTicket completed, timeline_->Completed());
  for (; !running_.empty() && running_.front().ticket <= completed; running_.pop_front()) {
    spare_.push_back(std::move(running_.front().recording));
  }
  resources_.Release(completed);
  return absl::OkStatus();
}

// Each replay is a command buffer, and so is each stretch of commands between replays.
absl::Status Queue::AddCommands(absl::Span<const backend::Command> commands, Batch& batch) {
  resources_.Hold(commands, next_ticket());
  // An empty submission still takes a barrier, which holds later work back until its waits are
  // over.
  if (commands.empty()) return AddRecording(commands, batch);
  while (!commands.empty()) {
    const auto* replay = std::ranges::find_if(commands, [](const backend::Command& command) {
      return std::holds_alternative<backend::ReplayCommand>(command);
    });
    const size_t plain = replay - commands.begin();
    if (plain != 0) DAVIT_RETURN_IF_ERROR(AddRecording(commands.first(plain), batch));
    if (replay == commands.end()) break;
    const std::shared_ptr<Replay> recorded =
        static_cast<List*>(std::get<backend::ReplayCommand>(*replay).list)->current();
    resources_.Hold(recorded.get(), next_ticket());
    batch.commands.push_back(recorded->recording.commands());
    if (recorded->takes_turns) batch.taking_turns.push_back(recorded.get());
    commands.remove_prefix(plain + 1);
  }
  return absl::OkStatus();
}

absl::Status Queue::AddRecording(absl::Span<const backend::Command> commands, Batch& batch) {
  if (spare_.empty()) {
    spare_.push_back(std::make_unique<Recording>(workshop_.context, workshop_.memory));
  }
  Running running = {.ticket = next_ticket(), .recording = std::move(spare_.back())};
  spare_.pop_back();
  Recording& recording = *running_.emplace_back(std::move(running)).recording;
  DAVIT_RETURN_IF_ERROR(
      Encode(workshop_, commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, recording));
  batch.commands.push_back(recording.commands());
  return absl::OkStatus();
}

void Queue::AddWait(const Timeline& timeline, DavitTicket ticket, Batch& batch) {
  if (&timeline == timeline_.get()) return;
  resources_.Hold(&timeline, next_ticket());
  batch.semaphores.push_back(timeline.semaphore());
  batch.tickets.push_back(ticket);
}

absl::Status Queue::SendInTurn(Batch& batch) {
  const absl::MutexLock lock(&workshop_.replaying);
  for (const Replay* replay : batch.taking_turns) {
    if (replay->last.timeline != nullptr)
      AddWait(*replay->last.timeline, replay->last.ticket, batch);
  }
  DAVIT_RETURN_IF_ERROR(Send(batch));
  for (Replay* replay : batch.taking_turns) replay->last = {timeline_, submitted_};
  return absl::OkStatus();
}

absl::Status Queue::Send(const Batch& batch) {
  const DavitTicket ticket = next_ticket();
  VkSemaphore signalled = timeline_->semaphore();
  const auto waits = static_cast<uint32_t>(batch.semaphores.size());
  const absl::InlinedVector<VkPipelineStageFlags, 2> stages(waits,
                                                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo values = {
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = batch.tickets.data(),
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &ticket};
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = &values,
                             .waitSemaphoreCount = waits,
                             .pWaitSemaphores = batch.semaphores.data(),
                             .pWaitDstStageMask = stages.data(),
                             .commandBufferCount = static_cast<uint32_t>(batch.commands.size()),
                             .pCommandBuffers = batch.commands.data(),
                             .signalSemaphoreCount = 1,
                             .pSignalSemaphores = &signalled};
  Context& context = workshop_.context;
  const absl::MutexLock lock(&engine_.mutex);
  DAVIT_RETURN_IF_ERROR(context.Check(
      context.vk().QueueSubmit(engine_.queue, 1, &info, VK_NULL_HANDLE), "submitting work"));
  submitted_ = ticket;
  return absl::OkStatus();
}

}  // namespace davit::vulkan
