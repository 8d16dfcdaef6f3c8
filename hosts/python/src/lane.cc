#include "hosts/python/src/lane.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <tuple>
#include <vector>

#include "hosts/python/src/interpreter.h"

namespace davit::python {
namespace {

// Long enough for a GPU to pass a mark on a stream that has nothing else to do.
constexpr uint64_t kIdleStreamNs = 200'000;

// As getpid, with no system call.
pid_t ThisProcess() {
  static pid_t process = [] {
    pthread_atfork(nullptr, nullptr, [] { process = getpid(); });
    return getpid();
  }();
  return process;
}

bool IsCovered(const Mark& use, std::span<const Mark> marks) {
  return std::ranges::any_of(
      marks, [&](const Mark& mark) { return mark.lane == use.lane && mark.number >= use.number; });
}

bool WaitForTicket(const Ticket& ticket, uint64_t timeout_ns) {
  return ticket.wait_for(std::chrono::duration<uint64_t, std::nano>(timeout_ns));
}

}  // namespace

// The part that outlives its lane, until its work has ended.
struct Lane::Core {
  // Guarded by the GIL, and never destroyed.
  static std::vector<std::weak_ptr<Core>>& All() {
    static auto& all = *std::make_unique<std::vector<std::weak_ptr<Core>>>().release();
    return all;
  }

  using Held = std::shared_ptr<Core>;

  // Lets go of it, at a moment when destroying the queue has nothing to wait for.
  static void Retire(Held core) noexcept {
    try {
      // A child of a fork lacks the threads that would end the work.
      const bool is_inherited = core->process != ThisProcess();
      const Ticket end = is_inherited ? Ticket() : core->BusyUntil();
      if (!is_inherited && end.queue == nullptr) return;
      auto kept = std::make_unique<Held>(std::move(core));
      // With the GIL, so that no queue or device is being destroyed while the process exits.
      const auto again = [held = kept.get()](const Error* /*failure*/) {
        ReleaseWithGil(RetireHeld, held);
      };
      if (!is_inherited) end.then(again);
      std::ignore = kept.release();
    } catch (const std::exception&) {
      return;  // Work that has failed has ended.
    }
  }

  static void RetireHeld(void* held) {
    const std::unique_ptr<Held> owner(static_cast<Held*>(held));
    Retire(std::move(*owner));
  }

  // A ticket of no queue if it is idle. An imported queue's end waits for its host's work too.
  Ticket BusyUntil() const {
    const Ticket end = is_imported ? queue.submit(CommandList()) : last_ticket();
    return WaitForTicket(end, is_imported ? kIdleStreamNs : 0) ? Ticket() : end;
  }

  // The child of a fork lacks the queue's threads, and would wait for them for ever.
  void RefuseIfInherited() const {
    if (process == ThisProcess()) return;
    throw Error(Code::kFailedPrecondition,
                "this device was opened before a fork; call davit.open() again in the child, or "
                "have multiprocessing use \"spawn\"");
  }

  // After an error, which may have been only a wrong call.
  void NoteFailure() {
    try {
      std::ignore = last_ticket().is_complete();
    } catch (const Error&) {
      has_failed = true;
    }
  }

  Ticket last_ticket() const { return {queue.handle(), last}; }

  std::shared_ptr<const void> stream_owner;
  Queue queue;
  bool is_imported;
  pid_t process = ThisProcess();
  bool has_failed = false;
  DavitTicket last = 0;
  DavitTicket interrupted = 0;  // The highest ticket whose wait was ended by a signal.
};

Ticket Mark::ticket() const { return lane ? Ticket(lane->queue().handle(), number) : Ticket(); }

bool Mark::Wait(uint64_t timeout_ns) const {
  if (!lane) return true;
  lane->core_->RefuseIfInherited();
  const Mark kept = *this;  // Another thread may replace this one meanwhile.
  const Ticket awaited = ticket();
  try {
    return WaitInterruptibly([&](uint64_t slice) { return WaitForTicket(awaited, slice); },
                             timeout_ns);
  } catch (const nb::python_error&) {
    DavitTicket& interrupted = kept.lane->core_->interrupted;
    interrupted = std::max(interrupted, kept.number);
    throw;
  } catch (const Error&) {
    kept.lane->core_->NoteFailure();
    throw;
  }
}

Lane::Lane(const Device& device, const QueueOptions& options,
           std::shared_ptr<const void> stream_owner)
    : core_(std::make_shared<Core>(Core{.stream_owner = std::move(stream_owner),
                                        .queue = device.create_queue(options),
                                        .is_imported = options.stream.has_value()})) {
  std::vector<std::weak_ptr<Core>>& all = Core::All();
  if (all.size() == all.capacity()) {
    std::erase_if(all, [](const std::weak_ptr<Core>& core) { return core.expired(); });
  }
  all.push_back(core_);
}

Lane::~Lane() { Core::Retire(std::move(core_)); }

bool Lane::has_failed() const { return core_->has_failed; }

const Queue& Lane::queue() const { return core_->queue; }

// Work whose failure has been raised has ended, and following it would only spread the failure.
bool Lane::MustFollow(const Allocation& memory) const {
  const Lane* other = memory.last_use.lane.get();
  return memory.is_ordered && other != nullptr && other != this && !other->has_failed();
}

Mark Lane::Submit(std::span<const DavitCommand> commands, std::span<Allocation* const> used,
                  std::span<const DavitWait> waits, const char* label) {
  Mark mark{shared_from_this()};
  mark.number = Enqueue(commands, used, waits, label);
  return mark;
}

DavitTicket Lane::Enqueue(std::span<const DavitCommand> commands, std::span<Allocation* const> used,
                          std::span<const DavitWait> waits, const char* label) {
  core_->RefuseIfInherited();
  std::vector<Mark> earlier;
  for (const Allocation* memory : used) {
    if (MustFollow(*memory)) earlier.push_back(memory->last_use);
  }
  std::vector<DavitWait> all_waits;
  if (!earlier.empty()) {
    all_waits.assign(waits.begin(), waits.end());
    for (const Mark& use : earlier) all_waits.push_back(use.ticket());
    waits = all_waits;
  }
  const DavitSubmission submission = {.size = sizeof(DavitSubmission),
                                      .command_count = static_cast<uint32_t>(commands.size()),
                                      .command_stride = sizeof(DavitCommand),
                                      .wait_count = static_cast<uint32_t>(waits.size()),
                                      .commands = commands.data(),
                                      .waits = waits.data(),
                                      .label = label};
  DavitTicket ticket = 0;
  try {
    // A driver may block while its queue is full, or compile a variant of a kernel.
    const Unlocked unlocked;
    check(detail::api().queue_submit(core_->queue.handle(), &submission, &ticket));
  } catch (const Error&) {
    core_->NoteFailure();
    throw;
  }
  core_->last = std::max(core_->last, ticket);
  // Another thread may have used it meanwhile, on another lane, and later work must follow both.
  std::vector<Allocation*> contested;
  for (Allocation* memory : used) {
    Mark& use = memory->last_use;
    if (MustFollow(*memory) && !IsCovered(use, earlier)) {
      contested.push_back(memory);
    } else if (use.lane.get() != this) {
      use = {shared_from_this(), ticket};
    } else {
      use.number = std::max(use.number, ticket);
    }
  }
  if (!contested.empty()) Submit({}, contested);
  return ticket;
}

Mark Lane::End() { return core_->is_imported ? Submit({}) : Mark{shared_from_this(), core_->last}; }

void Lane::Settle(Allocation& memory) {
  if (MustFollow(memory)) memory.last_use.Wait();
  End().Wait();
}

void Lane::Write(Allocation& memory, uint64_t offset, Bytes source) {
  Settle(memory);
  const Unlocked unlocked;
  core_->queue.write(memory.buffer.range(offset, source.size), source);
}

void Lane::Read(Allocation& memory, uint64_t offset, MutableBytes target) {
  Settle(memory);
  const Unlocked unlocked;
  core_->queue.read(memory.buffer.range(offset, target.size), target);
}

void Lane::FinishAll() {
  const std::vector<std::weak_ptr<Core>> all = Core::All();
  for (const std::weak_ptr<Core>& each : all) {
    const std::shared_ptr<Core> core = each.lock();
    if (!core || core->process != ThisProcess()) continue;
    try {
      if (!Ticket(core->queue.handle(), core->interrupted).is_complete()) continue;
      const Ticket last = core->last_ticket();
      WaitInterruptibly([&](uint64_t slice) { return WaitForTicket(last, slice); });
    } catch (const Error&) {
      continue;  // As in a destructor, there is nobody to tell.
    }
  }
}

}  // namespace davit::python
