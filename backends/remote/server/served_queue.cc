#include "backends/remote/server/served_queue.h"

#include <algorithm>
#include <string>
#include <utility>

namespace davit::remote {

DavitError* ServedQueue::Destroy() {
  const std::lock_guard turn(submitting_);
  DavitError* const error = ServedHandle::Destroy();
  NoteEnded(UINT64_MAX);
  return error;
}

void ServedQueue::Submit(const DavitSubmission& submission, Holds holds, Quota::Share backlog) {
  const std::lock_guard turn(submitting_);
  CheckUsable();
  DavitTicket in_backend = 0;
  check(Libdavit().queue_submit(handle, &submission, &in_backend));
  const std::lock_guard lock(mutex_);
  pending_.push_back({last_ticket_ + 1, in_backend, std::move(holds), std::move(backlog)});
  ++last_ticket_;
}

void ServedQueue::Fail(const Error& error) {
  const std::scoped_lock lock(submitting_, mutex_);
  FailFrom(++last_ticket_, error);
}

bool ServedQueue::HasTicket(uint64_t ticket) const {
  const std::lock_guard lock(mutex_);
  return ticket <= last_ticket_;
}

bool ServedQueue::Wait(uint64_t ticket, uint64_t timeout_ns) {
  std::unique_lock lock(mutex_);
  const DavitTicket in_backend = InBackend(ticket);
  lock.unlock();
  uint32_t complete = 0;
  check(Libdavit().queue_wait(handle, in_backend, timeout_ns, &complete));
  if (complete == 0) return false;
  NoteEnded(ticket);
  lock.lock();
  ThrowIfFailed(ticket);
  return true;
}

DavitWait ServedQueue::Dependency(uint64_t ticket) const {
  const std::lock_guard lock(mutex_);
  const DavitTicket in_backend = InBackend(ticket);
  ThrowIfFailed(ticket);
  return {handle, in_backend};
}

void ServedQueue::CheckUsable() const {
  const std::lock_guard lock(mutex_);
  ThrowIfFailed(last_ticket_);
}

void ServedQueue::NoteEnded(uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  while (!pending_.empty() && pending_.front().ticket <= ticket) pending_.pop_front();
}

void ServedQueue::Poll() {
  std::unique_lock lock(mutex_);
  while (!pending_.empty()) {
    const uint64_t ticket = pending_.front().ticket;
    const DavitTicket in_backend = pending_.front().in_backend;
    lock.unlock();
    try {
      uint32_t complete = 0;
      check(Libdavit().queue_wait(handle, in_backend, /*timeout_ns=*/0, &complete));
      if (complete == 0) return;
    } catch (const Error& error) {
      const std::lock_guard failing(mutex_);
      FailFrom(ticket, error);
    }
    NoteEnded(ticket);
    lock.lock();
  }
}

// Zero if it has ended. One that the backend never got stands for the last that it did.
DavitTicket ServedQueue::InBackend(uint64_t ticket) const {
  if (ticket > last_ticket_) {
    throw Error(Code::kInvalidArgument, "ticket " + std::to_string(ticket) +
                                            " has not been submitted; the queue's last is " +
                                            std::to_string(last_ticket_));
  }
  if (pending_.empty() || ticket < pending_.front().ticket) return 0;
  return pending_[std::min(ticket, pending_.back().ticket) - pending_.front().ticket].in_backend;
}

void ServedQueue::ThrowIfFailed(uint64_t ticket) const {
  if (ticket >= first_failed_) throw Error(*failure_);
}

void ServedQueue::FailFrom(uint64_t ticket, const Error& error) {
  if (ticket >= first_failed_) return;
  first_failed_ = ticket;
  failure_ = error;
}

}  // namespace davit::remote
