// A submission's commands, copied so that they can run after the call has returned.

#ifndef DAVIT_BACKENDS_NULL_COMMAND_LIST_H_
#define DAVIT_BACKENDS_NULL_COMMAND_LIST_H_

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/keep_alive.h"
#include "backends/common/objects.h"
#include "backends/common/work.h"
#include "base/thread_pool.h"
#include "davit/abi_plan.h"

namespace davit::null {

// Keeps its buffers and pipelines alive.
class CommandList {
 public:
  explicit CommandList(absl::Span<const backend::Command> commands);

  // Stops at the first command that fails.
  absl::Status Run(ThreadPool& pool) const;

 private:
  struct Dispatch {
    const backend::Pipeline* pipeline = nullptr;
    DavitLaunchPlan launch = {};  // Without its parameters.
    absl::InlinedVector<std::byte, 32> parameters;
    absl::InlinedVector<std::span<std::byte>, 4> buffers;
  };
  using Entry =
      std::variant<Dispatch, backend::CopyCommand, backend::FillCommand, backend::TimestampCommand>;

  static Dispatch Record(const backend::DispatchCommand& command);
  template <typename Command>
  static Command Record(const Command& command) {
    return command;
  }

  static absl::Status Execute(const Dispatch& dispatch, ThreadPool& pool);
  static absl::Status Execute(const backend::CopyCommand& copy, ThreadPool& pool);
  static absl::Status Execute(const backend::FillCommand& fill, ThreadPool& pool);
  static absl::Status Execute(const backend::TimestampCommand& timestamp, ThreadPool& pool);

  std::vector<Entry> entries_;
  backend::KeepAlive resources_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_COMMAND_LIST_H_
