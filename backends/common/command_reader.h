// Turns the ABI's commands into a backend's.

#ifndef DAVIT_BACKENDS_COMMON_COMMAND_READER_H_
#define DAVIT_BACKENDS_COMMON_COMMAND_READER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "backends/common/work.h"
#include "davit/abi_work.h"

namespace davit::backend {

// Keeps its storage, so reading the like again allocates nothing.
class CommandReader {
 public:
  // Replaces the commands that it had, with one for each of these. They still borrow parameters.
  void Read(const DavitCommand* commands, uint32_t count, uint32_t stride);

  absl::Span<const Command> get() const { return commands_; }

 private:
  void Append(const DavitCommand& command);
  void AppendDispatch(const DavitCommand& command);

  std::vector<Command> commands_;
  std::vector<BufferRange> bindings_;  // Commands point into it.
  absl::Span<BufferRange> unused_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_COMMAND_READER_H_
