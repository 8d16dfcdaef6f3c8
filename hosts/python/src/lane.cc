#include "hosts/python/src/lane.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "hosts/python/src/interpreter.h"

namespace davit::python {
namespace {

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

  static void Release(void* held) {
    const std::unique_ptr<std::shared_ptr<Core>> end(static_cast<std::shared_ptr<Core>*>(held));
  }

  Ticket last_ticket() const { return {queue.handle(), last}; }

  std::shared_ptr<const void> stream_owner;
  Queue queue;
  bool is_imported;
  pid_t process = getpid();  // A child of a fork lacks the threads that run its work.
  DavitTicket last = 0;
  DavitTicket interrupted = 0;  // The highest ticket whose wait was ended by a signal.
};

Ticket Mark::ticket() const { return lane ? Ticket(lane->queue().handle(), number) : Ticket(); }

bool Mark::Wait(uint64_t timeout_ns) const {
  if (!lane) return true;
  const Mark kept = *this;  // Another thread may replace this one meanwhile.
  const Ticket awaited = ticket();
  try {
    return WaitInterruptibly([&](uint64_t slice) { return WaitForTicket(awaited, slice); },
                             timeout_ns);
  } catch (const nb::python_error&) {
    DavitTicket& interrupted = kept.lane->core_->interrupted;
    interrupted = std::max(interrupted, kept.number);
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

Lane::~Lane() {
  try {
    const Ticket last = core_->last_ticket();
    const bool is_inherited = core_->process != getpid();
    if (!is_inherited && last.is_complete()) return;
    auto kept = std::make_unique<std::shared_ptr<Core>>(std::move(core_));
    // With the GIL, so that no queue or device is being destroyed while the process exits.
    if (!is_inherited) {
      last.then(
          [held = kept.get()](const Error* /*failure*/) { ReleaseWithGil(Core::Release, held); });
    }
    std::ignore = kept.release();
  } catch (const std::exception&) {
    return;  // Work that has failed has ended, so the queue has nothing to wait for.
  }
}

const Queue& Lane::queue() const { return core_->queue; }

Mark Lane::Submit(std::span<const DavitCommand> commands, std::span<Allocation* const> used,
                  std::span<const DavitWait> waits, const char* label) {
  std::vector<Mark> earlier;
  for (const Allocation* memory : used) {
    const Mark& use = memory->last_use;
    if (memory->is_ordered && use.lane && use.lane.get() != this) earlier.push_back(use);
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
  Mark mark{shared_from_this()};
  {
    // A driver may block while its queue is full, or compile a variant of a kernel.
    const Unlocked unlocked;
    check(detail::api().queue_submit(core_->queue.handle(), &submission, &mark.number));
  }
  core_->last = std::max(core_->last, mark.number);
  for (Allocation* memory : used) {
    Mark& use = memory->last_use;
    if (use.lane.get() != this) {
      use = mark;
    } else {
      use.number = std::max(use.number, mark.number);
    }
  }
  return mark;
}

Mark Lane::End() { return core_->is_imported ? Submit({}) : Mark{shared_from_this(), core_->last}; }

void Lane::Settle(Allocation& memory) {
  if (memory.is_ordered && memory.last_use.lane.get() != this) memory.last_use.Wait();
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
    if (!core || core->process != getpid()) continue;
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
