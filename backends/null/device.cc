#include "backends/null/device.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/executable.h"
#include "backends/null/executor/allocation.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/host_dispatch.h"
#include "backends/null/queue.h"
#include "base/status.h"
#include "compiler/ir/ir.h"
#include "davit/abi_device.h"

namespace davit::null {

absl::StatusOr<std::shared_ptr<backend::Buffer>> Device::CreateBuffer(DavitMemory memory,
                                                                      uint64_t size) {
  DAVIT_ASSIGN_OR_RETURN(Allocation allocation, AllocateBuffer(size));
  return std::make_shared<Buffer>(memory, std::move(allocation));
}

absl::StatusOr<std::unique_ptr<backend::Queue>> Device::CreateQueue() {
  return std::make_unique<Queue>(pool_);
}

absl::StatusOr<std::shared_ptr<backend::Executable>> Device::Compile(
    const backend::Program& program) {
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module, backend::Lower(program));
  absl::StatusOr<Code> code = LowerToSteps(module);
  if (!code.ok()) return At(program.name(), code.status());
  return std::make_shared<Executable>(*std::move(code));
}

absl::Status Device::Dispatch(absl::Span<const backend::HostDispatch> batch,
                              absl::FunctionRef<absl::Status()> deliver) {
  return DispatchOnHostMemory(batch, deliver, pool_);
}

}  // namespace davit::null
