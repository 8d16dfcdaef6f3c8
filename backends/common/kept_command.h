// A command that outlives the call that brought it.

#ifndef DAVIT_BACKENDS_COMMON_KEPT_COMMAND_H_
#define DAVIT_BACKENDS_COMMON_KEPT_COMMAND_H_

#include <cstddef>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "backends/common/work.h"

namespace davit::backend {

// Copies what the command points to, and keeps its resources alive. Not for a replay.
class KeptCommand {
 public:
  explicit KeptCommand(const Command& command);
  KeptCommand(const KeptCommand&) = delete;
  KeptCommand& operator=(const KeptCommand&) = delete;

  const Command& get() const { return command_; }

 private:
  Command command_;
  absl::InlinedVector<std::byte, 32> parameters_;
  absl::InlinedVector<DavitFeedback, 1> feedback_;
  absl::InlinedVector<BufferRange, 4> bindings_;
  absl::InlinedVector<std::shared_ptr<const Resource>, 5> resources_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_KEPT_COMMAND_H_
