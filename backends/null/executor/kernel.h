// A kernel, and the code that suits each kind of launch.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_KERNEL_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_KERNEL_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/null/executor/batching.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/lowering.h"
#include "compiler/ir/ir.h"

namespace davit::null {

// The usual code is made at once: it assumes that buffers are under 4 GiB, start on 16 bytes and
// hold whole vectors. Code for other buffers, and for batches of small workgroups, is made when a
// launch first needs it. All give the same results. Any number of threads may run it at once.
class Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(ir::Module module, InstructionSet set);

  // Use Create.
  Kernel(ir::Module module, InstructionSet set) : module_(std::move(module)), set_(set) {}

  // Of the kernel as it was given; see Code.
  bool deterministic() const { return deterministic_; }
  uint64_t shared_bytes() const { return shared_bytes_; }

  // As RunGrid, but the workgroups of a batch run together.
  absl::Status Run(const Launch& launch, Helpers helpers) const;

 private:
  struct Version {
    // Not a once_flag, which a compile that runs out of memory would leave taken for ever.
    absl::Mutex making;
    std::atomic<bool> is_made = false;
    absl::StatusOr<Code> code;  // Never changes once it is made.
  };

  // What the usual code assumes of one buffer.
  struct Assumption {
    uint32_t slot = 0;
    uint32_t size_multiple = 1;
  };

  absl::Status MakeUsualCode();
  absl::StatusOr<Code> MakeCode(bool is_usual, std::optional<uint32_t> batch_axis) const;
  bool IsUsual(const Launch& launch) const;
  std::optional<uint32_t> BatchAxisOf(const Launch& launch, uint32_t threads) const;

  const ir::Module module_;
  const InstructionSet set_;
  bool deterministic_ = false;
  uint64_t shared_bytes_ = 0;
  Batching batching_;
  std::vector<Assumption> assumptions_;
  // By whether the buffers are usual, and then by the axis of a batch. The last has none.
  mutable std::array<std::array<Version, 4>, 2> versions_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_KERNEL_H_
