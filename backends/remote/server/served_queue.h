// A client's queue: its tickets, and what its unfinished work holds.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SERVED_QUEUE_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SERVED_QUEUE_H_

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "backends/remote/server/objects.h"

namespace davit::remote {

// Tickets here are the client's, which count its submissions, unless their type is DavitTicket.
class ServedQueue final : public ServedHandle<ServedQueue, DavitQueue, &DavitApi::queue_destroy> {
 public:
  static constexpr const char* kKind = "queue";

  DavitError* Destroy() override;

  // Keeps `holds` and `backlog` until the work is seen to have ended. Takes no ticket if it throws.
  void Submit(const DavitSubmission& submission, Holds holds, Quota::Share backlog);
  // For a posted submission that was refused: it takes a ticket, and fails the queue for good.
  void Fail(const Error& error);
  bool HasTicket(uint64_t ticket) const;
  // False if the time ran out.
  bool Wait(uint64_t ticket, uint64_t timeout_ns);
  // For another submission to wait on. Throws if that work is known to have failed.
  DavitWait Dependency(uint64_t ticket) const;
  // Throws if the queue is known to have failed.
  void CheckUsable() const;
  // Lets go of what ended work holds, without waiting.
  void Poll();

 private:
  struct Pending {
    uint64_t ticket;
    DavitTicket in_backend;
    Holds holds;
    Quota::Share backlog;
  };

  // Of all the work up to there.
  void NoteEnded(uint64_t ticket);
  // These need `mutex_`.
  DavitTicket InBackend(uint64_t ticket) const;
  void ThrowIfFailed(uint64_t ticket) const;
  void FailFrom(uint64_t ticket, const Error& error);

  std::mutex submitting_;  // Keeps the two kinds of ticket in one order. Taken before `mutex_`.
  mutable std::mutex mutex_;
  uint64_t last_ticket_ = 0;
  std::deque<Pending> pending_;  // With consecutive tickets.
  uint64_t first_failed_ = UINT64_MAX;
  std::optional<Error> failure_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SERVED_QUEUE_H_
