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

class Queue;

// A "slot" is a binding's position in the plan, not counting the SHARED one, as in ir::Object.
struct DispatchCommand {
  const Pipeline* pipeline = nullptr;
  DavitLaunchPlan launch = {};             // Resolved. No axis of its grid is zero.
  absl::Span<const BufferRange> bindings;  // By slot.
};

// The ranges of these three are never empty.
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

using Command = std::variant<DispatchCommand, CopyCommand, FillCommand, TimestampCommand>;

struct Dependency {
  Queue* queue = nullptr;  // Another queue of the same device.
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
    kInput,        // Starts as `input`. The kernel only reads it.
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
