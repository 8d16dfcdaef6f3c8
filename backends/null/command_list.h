// A submission's commands, copied so that they can run after the call has returned.

#ifndef DAVIT_BACKENDS_NULL_COMMAND_LIST_H_
#define DAVIT_BACKENDS_NULL_COMMAND_LIST_H_

#include <list>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/kept_command.h"
#include "backends/common/work.h"
#include "backends/null/executor/grid.h"

namespace davit::null {

// Keeps its buffers and pipelines alive.
class CommandList {
 public:
  explicit CommandList(absl::Span<const backend::Command> commands)
      : commands_(commands.begin(), commands.end()) {}

  // Stops at the first command that fails.
  absl::Status Run(Helpers helpers) const;

 private:
  std::list<backend::KeptCommand> commands_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_COMMAND_LIST_H_
