// The work that a backend is given. libdavit has checked all of it against the plan, and against
// the device's limits and capabilities. Everything here is borrowed for one call.

#ifndef DAVIT_BACKENDS_COMMON_WORK_H_
#define DAVIT_BACKENDS_COMMON_WORK_H_

#include <cstdint>
#include <variant>

#include "absl/types/span.h"
#include "backends/common/objects.h"
#include "davit/abi_plan.h"
#include "davit/abi_work.h"

namespace davit::backend {

class List;
class Queue;

// A "slot" is a binding's position in the plan, not counting the SHARED one, as in ir::Object.
struct DispatchCommand {
  bool is_indirect() const { return indirect_grid.size != 0; }

  const Pipeline* pipeline = nullptr;
  DavitLaunchPlan launch = {};             // Resolved.
  absl::Span<const BufferRange> bindings;  // By slot.
  BufferRange indirect_grid;  // Three uint32_t in place of the launch's grid; or empty.
};

// With "peers", either buffer may be of another device.
struct CopyCommand {
  BufferRange source;
  BufferRange target;
};

struct FillCommand {
  BufferRange target;
  uint32_t pattern = 0;        // Zero above `pattern_bytes`.
  uint32_t pattern_bytes = 1;  // 1, 2 or 4.
};

struct TimestampCommand {
  BufferRange target;
};

struct ReplayCommand {
  List* list = nullptr;  // What this device's Prepare returned.
};

// Stands for a command with an empty grid or range, so no other kind has one.
struct EmptyCommand {};

using Command = std::variant<EmptyCommand, DispatchCommand, CopyCommand, FillCommand,
                             TimestampCommand, ReplayCommand>;

// Calls `visit` with each pipeline and buffer that the command names, and perhaps with null.
template <typename Visit>
void ForEachResource(const Command& command, Visit visit) {
  if (const auto* dispatch = std::get_if<DispatchCommand>(&command)) {
    visit(dispatch->pipeline);
    for (const BufferRange& range : dispatch->bindings) visit(range.buffer);
    visit(dispatch->indirect_grid.buffer);
  } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    visit(copy->source.buffer);
    visit(copy->target.buffer);
  } else if (const auto* fill = std::get_if<FillCommand>(&command)) {
    visit(fill->target.buffer);
  } else if (const auto* timestamp = std::get_if<TimestampCommand>(&command)) {
    visit(timestamp->target.buffer);
  }
}

inline bool HasChangedWord(const DavitLaunchPlan& launch) {
  return (launch.flags & DAVIT_LAUNCH_UNTIL_UNCHANGED) != 0;
}

inline bool IsCooperative(const DavitLaunchPlan& launch) {
  return (launch.flags & DAVIT_LAUNCH_COOPERATIVE) != 0;
}

// The copies that are really made: none for a single round.
inline absl::Span<const DavitFeedback> FeedbackBetweenRounds(const DavitLaunchPlan& launch) {
  return {launch.feedback, launch.fixpoint_iterations > 1 ? launch.feedback_count : 0};
}

struct Dependency {
  Queue* queue = nullptr;  // Another queue of the same device, or of a peer.
  DavitTicket ticket = 0;  // One that it has returned; never zero.
};

// Either list may be empty; the submission still takes a ticket.
struct Submission {
  absl::Span<const Dependency> waits;
  absl::Span<const Command> commands;
};

// One slot of a dispatch on host memory.
struct HostBinding {
  enum class Kind : uint8_t {
    kInput,        // Starts as `input`. Only feedback may change it.
    kOutput,       // Starts as zeros, and gives a result.
    kInputOutput,  // Starts as `input`, and gives a result.
    kPersistent,   // Is `persistent`.
  };

  bool has_input() const { return kind == Kind::kInput || kind == Kind::kInputOutput; }
  bool has_result() const { return kind == Kind::kOutput || kind == Kind::kInputOutput; }

  Kind kind = Kind::kInput;
  uint64_t size = 0;            // May be zero.
  const void* input = nullptr;  // The host's own memory, at any alignment. Never write to it.
  BufferRange persistent;
  // Set by the backend: `size` bytes of its own, as the kernel left them.
  const void* result = nullptr;
};

struct HostDispatch {
  const Pipeline* pipeline = nullptr;
  DavitLaunchPlan launch = {};       // Resolved. No axis of its grid is zero.
  absl::Span<HostBinding> bindings;  // By slot.
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_WORK_H_
