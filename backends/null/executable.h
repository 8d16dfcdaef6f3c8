// A compiled kernel.

#ifndef DAVIT_BACKENDS_NULL_EXECUTABLE_H_
#define DAVIT_BACKENDS_NULL_EXECUTABLE_H_

#include <cstddef>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "backends/common/objects.h"
#include "backends/null/executor/lowering.h"
#include "base/thread_pool.h"
#include "davit/abi_plan.h"

namespace davit::null {

class Executable final : public backend::Executable {
 public:
  explicit Executable(Code code) : code_(std::move(code)) {}

  bool deterministic() const override { return code_.deterministic; }
  const Code& code() const { return code_; }

 private:
  Code code_;
};

// Returns when the grid has ended. `buffers` is by slot.
absl::Status RunPipeline(const backend::Pipeline& pipeline, const DavitLaunchPlan& launch,
                         std::span<const std::span<std::byte>> buffers, ThreadPool& pool);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTABLE_H_
