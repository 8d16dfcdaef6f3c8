// Queues and memory as the module's objects share them. They hold no Python object directly, so
// they make no cycles, but their functions need the GIL.

#ifndef DAVIT_HOSTS_PYTHON_SRC_LANE_H_
#define DAVIT_HOSTS_PYTHON_SRC_LANE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "davit/device.hpp"

namespace davit::python {

class Lane;

// A ticket that keeps its queue alive. One with no lane is complete.
struct Mark {
  Ticket ticket() const;
  // As WaitInterruptibly.
  bool Wait(uint64_t timeout_ns = DAVIT_FOREVER) const;

  std::shared_ptr<Lane> lane{};
  DavitTicket number = 0;
};

// What the buffers and arrays over one piece of memory share.
struct Allocation {
  explicit Allocation(Buffer made, bool ordered = false)
      : buffer(std::move(made)), is_ordered(ordered) {}

  const Buffer buffer;
  // Whether work that uses it follows `last_use` unasked, even on another queue.
  bool is_ordered;
  Mark last_use;
};

// A queue whose end never blocks: if it still has work, it is destroyed once that has ended. The
// interpreter's exit waits for all lanes, except for work whose wait has been interrupted.
class Lane : public std::enable_shared_from_this<Lane> {
 public:
  // `stream_owner` is held for as long as the queue.
  Lane(const Device& device, const QueueOptions& options,
       std::shared_ptr<const void> stream_owner = nullptr);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  const Queue& queue() const;
  // Whether the failure of its work has been raised. It takes no more work after one.
  bool has_failed() const;

  // All submissions go through here. It adds the waits that `used` needs, and sets its `last_use`.
  // The GIL is released meanwhile, so no other thread may be able to change what is passed.
  Mark Submit(std::span<const DavitCommand> commands, std::span<Allocation* const> used = {},
              std::span<const DavitWait> waits = {}, const char* label = nullptr);

  // The same, for a caller that holds the lane meanwhile.
  DavitTicket Enqueue(std::span<const DavitCommand> commands, std::span<Allocation* const> used,
                      std::span<const DavitWait> waits = {}, const char* label = nullptr);

  // Stands for all its work so far; on an imported stream, the host's own too.
  Mark End();

  // As Queue's, after the last use of ordered memory. Ctrl-C ends the wait before the copy.
  void Write(Allocation& memory, uint64_t offset, Bytes source);
  void Read(Allocation& memory, uint64_t offset, MutableBytes target);

  // Waits as the interpreter's exit does.
  static void FinishAll();

 private:
  friend struct Mark;
  struct Core;

  bool MustFollow(const Allocation& memory) const;
  void Settle(Allocation& memory);

  std::shared_ptr<Core> core_;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_LANE_H_
