#include "hosts/vulkan_icd/work/queue.h"

#include <algorithm>
#include <string>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// How long to wait for work at a time, where a call of the host might end the wait sooner.
constexpr uint64_t kSliceNs = 1'000'000;

class Deadline {
 public:
  // A century is as good as for ever, and does not overflow the clock.
  explicit Deadline(uint64_t timeout_ns) : timeout_ns_(timeout_ns) {
    if (timeout_ns > uint64_t{1} << 62) timeout_ns_ = DAVIT_FOREVER;
    if (IsTimed()) start_ = std::chrono::steady_clock::now();
  }

  uint64_t LeftNs() const {
    if (!IsTimed()) return timeout_ns_;
    const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - start_;
    return timeout_ns_ - std::min<uint64_t>(timeout_ns_, spent.count());
  }

 private:
  bool IsTimed() const { return timeout_ns_ != 0 && timeout_ns_ != DAVIT_FOREVER; }

  uint64_t timeout_ns_;
  std::chrono::steady_clock::time_point start_;
};

// What would end a wait.
struct Prospect {
  std::optional<DavitTicket> ticket;  // None if the work that is submitted would not.
  bool host_may_overtake = false;
};

Prospect ProspectOf(std::span<const Goal> goals, Queue::Until until) {
  Prospect prospect;
  if (until == Queue::Until::kAll) prospect.ticket = 0;
  for (const Goal& goal : goals) {
    const std::optional<Gauge::Change> change = goal.gauge->WhenAtLeast(goal.value);
    if (!change && until == Queue::Until::kAll) return {};
    // The host may raise a timeline to any value below those that are coming.
    prospect.host_may_overtake |= !change || (change->ticket != 0 && change->value > goal.value);
    if (!change) continue;
    const DavitTicket other = prospect.ticket.value_or(change->ticket);
    prospect.ticket = until == Queue::Until::kAll ? std::max(other, change->ticket)
                                                  : std::min(other, change->ticket);
  }
  return prospect;
}

}  // namespace

void Queue::Submit(std::span<const Operation> operations) {
  const Lock lock(mutex_);
  CheckNotLost();
  held_.insert(held_.end(), operations.begin(), operations.end());
  Advance();
}

bool Queue::Wait(std::span<const Goal> goals, Until until, uint64_t timeout_ns) {
  const Deadline deadline(timeout_ns);
  Lock lock(mutex_);
  while (true) {
    CheckNotLost();
    const Prospect prospect = ProspectOf(goals, until);
    const uint64_t left_ns = deadline.LeftNs();
    if (prospect.ticket) {
      const uint64_t wait_ns = prospect.host_may_overtake ? std::min(left_ns, kSliceNs) : left_ns;
      if (WaitForTicket(lock, *prospect.ticket, wait_ns)) return true;
    } else if (submitted_ > completed_) {
      // Only a wait for it tells whether this work loses the device.
      WaitForTicket(lock, submitted_, std::min(left_ns, kSliceNs));
    } else if (left_ns == DAVIT_FOREVER) {
      changed_.wait(lock);
    } else if (left_ns != 0) {
      changed_.wait_for(lock, std::chrono::nanoseconds(left_ns));
    }
    if (left_ns == 0) return false;
  }
}

void Queue::WaitIdle() {
  Goal goal = {.gauge = &idle_marks_};
  {
    const Lock lock(mutex_);
    CheckNotLost();
    goal.value = ++idle_mark_count_;
    held_.emplace_back(SetGauge{goal.gauge, goal.value});
    Advance();
  }
  Wait({&goal, 1}, Until::kAll, DAVIT_FOREVER);
}

uint64_t Queue::Read(Gauge& gauge) {
  Lock lock(mutex_);
  while (true) {
    CheckNotLost();
    const uint64_t value = gauge.Settle(completed_);
    const std::optional<DavitTicket> next = gauge.next();
    if (!next && !held_.empty()) WaitForTicket(lock, submitted_, 0);  // It may lose the device.
    if (!next || !WaitForTicket(lock, *next, 0)) return value;
  }
}

void Queue::Set(Gauge& gauge, uint64_t value) {
  const Lock lock(mutex_);
  gauge.Set(value, /*rises=*/false);
  if (value != 0) Release();
}

void Queue::Raise(Gauge& gauge, uint64_t value) {
  const Lock lock(mutex_);
  gauge.Set(value, /*rises=*/true);
  Release();
}

// A signal has no result for a lost device, so the next wait gives that.
void Queue::Release() {
  try {
    Advance();
  } catch (const Failure& loss) {
    Say(loss.what());
  }
}

void Queue::Advance() {
  if (lost_) return;
  try {
    const auto perform = [this](const auto& operation) { return Perform(operation); };
    while (!held_.empty() && std::visit(perform, held_.front())) held_.pop_front();
    Flush();
  } catch (const std::exception& failure) {
    Lose(failure);  // Some of the work may have run, so no milder result is true.
  }
  changed_.notify_all();
}

bool Queue::Perform(const RunCommands& operation) {
  batch_.Append(*operation.stream, operation.first, operation.count);
  return true;
}

bool Queue::Perform(const AwaitGoal& operation) {
  return operation.goal.gauge->latest() >= operation.goal.value;
}

bool Queue::Perform(const SetGauge& operation) {
  operation.gauge->Settle(completed_);  // Or one that is never read would grow without end.
  operation.gauge->Schedule(operation.value);
  unstamped_.push_back(operation.gauge);
  if (operation.prompt) Flush();
  return true;
}

bool Queue::Perform(const CopyQuery& operation) {
  const bool available = operation.available->latest() != 0;
  if (available) batch_.AddCopy(operation.value, operation.target);
  DavitBufferRange flag = operation.availability;
  if (flag.size == 0) return true;
  if (!available || flag.size > sizeof(uint32_t)) batch_.AddFill(flag, 0);
  flag.size = sizeof(uint32_t);
  if (available) batch_.AddFill(flag, 1);
  return true;
}

void Queue::Flush() {
  if (batch_.size() != 0) submitted_ = runner_.Run(batch_);
  batch_.Clear();
  for (Gauge* gauge : unstamped_) gauge->Stamp(submitted_);
  unstamped_.clear();
}

bool Queue::WaitForTicket(Lock& lock, DavitTicket ticket, uint64_t timeout_ns) {
  if (ticket <= completed_) return true;
  lock.unlock();
  bool complete = false;
  try {
    complete = runner_.Wait(ticket, timeout_ns);
  } catch (const Error& failure) {
    lock.lock();
    Lose(failure);
  }
  lock.lock();
  if (complete) completed_ = std::max(completed_, ticket);
  return complete;
}

void Queue::CheckNotLost() const {
  if (lost_) throw Failure(VK_ERROR_DEVICE_LOST, "");
}

void Queue::Lose(const std::exception& cause) {
  CheckNotLost();
  lost_ = true;
  changed_.notify_all();
  throw Failure(VK_ERROR_DEVICE_LOST, std::string("the device is lost: ") + cause.what());
}

}  // namespace davit::icd
