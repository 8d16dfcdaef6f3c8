#include "backends/null/device.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/checker/ptx/executable.h"
#include "backends/null/checker/spirv/executable.h"
#include "backends/null/checker/written.h"
#include "backends/null/executable.h"
#include "backends/null/executor/allocation.h"
#include "backends/null/host_dispatch.h"
#include "backends/null/ptx_executable.h"
#include "backends/null/queue.h"
#include "backends/null/residency.h"
#include "backends/null/stored.h"
#include "base/status.h"
#include "davit/abi_device.h"

namespace davit::null {
namespace {

uint64_t BytesInPages(int which) {
  return static_cast<uint64_t>(sysconf(which)) * static_cast<uint64_t>(getpagesize());
}

// The kernel's estimate counts caches that it could drop, which the number of free pages does not.
uint64_t AvailableMemoryBytes() {
  std::ifstream statistics("/proc/meminfo");
  for (std::string word; statistics >> word;) {
    uint64_t kibibytes = 0;
    if (word == "MemAvailable:" && statistics >> kibibytes) return kibibytes << 10;
  }
  return BytesInPages(_SC_AVPHYS_PAGES);
}

}  // namespace

uint64_t PhysicalMemoryBytes() { return BytesInPages(_SC_PHYS_PAGES); }

absl::StatusOr<std::shared_ptr<backend::Buffer>> Device::CreateBuffer(DavitMemory memory,
                                                                      uint64_t size) {
  DAVIT_ASSIGN_OR_RETURN(Allocation allocation, AllocateBuffer(size));
  const bool on_device = memory == DAVIT_MEMORY_DEVICE;
  auto buffer =
      std::make_shared<Buffer>(memory, std::move(allocation), on_device ? used_bytes_ : nullptr);
  if (on_device && FollowsWrites()) buffer->StartUnwritten();
  return Buffer::Listed(std::move(buffer), addresses_);
}

absl::StatusOr<std::shared_ptr<backend::Buffer>> Device::ImportBuffer(DavitMemory memory,
                                                                      uint64_t address,
                                                                      uint64_t size) {
  DAVIT_RETURN_IF_ERROR(CheckMapped(address, size));
  auto buffer = std::make_shared<Buffer>(memory, address, size);
  // It may be a checking device's memory, which can now be written where no checker sees.
  if (memory != DAVIT_MEMORY_DEVICE || !FollowsWrites()) {
    check::NoteWritten(BytesOf({buffer.get(), 0, size}));
  }
  return Buffer::Listed(std::move(buffer), addresses_);
}

absl::StatusOr<DavitMemoryBudget> Device::Budget() {
  const uint64_t total = PhysicalMemoryBytes();
  const uint64_t used = used_bytes_->value();
  // A buffer that has not been touched takes nothing from the system yet.
  return DavitMemoryBudget{
      .total_bytes = total,
      .available_bytes = std::min(AvailableMemoryBytes(), total - std::min(used, total)),
      .used_bytes = used};
}

absl::StatusOr<std::unique_ptr<backend::Queue>> Device::CreateQueue(const DavitQueueDesc& desc) {
  if ((desc.flags & DAVIT_QUEUE_IMPORT) == 0) {
    return std::make_unique<Queue>(Stream::Create(pool_, desc.priority));
  }
  if (desc.stream == nullptr) return std::make_unique<Queue>(DefaultStream());
  DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<Stream> stream, Stream::Find(desc.stream));
  return std::make_unique<Queue>(std::move(stream));
}

absl::StatusOr<uint64_t> Device::Residency(const backend::Pipeline& pipeline,
                                           const DavitLaunchPlan& launch) {
  const uint32_t* size = launch.workgroup_size;
  return ResidentWorkgroups(size[0] * size[1] * size[2],
                            pipeline.executable().static_shared_bytes() + launch.shared_bytes);
}

absl::StatusOr<std::shared_ptr<backend::Executable>> Device::Compile(
    const backend::Program& program) {
  if (session_ != nullptr) {
    DAVIT_ASSIGN_OR_RETURN(auto checked, program.is_native()
                                             ? check::CompileCheckedPtx(program, session_)
                                             : check::CompileCheckedSpirv(program, session_));
    return Adopt(std::move(checked));
  }
  DAVIT_ASSIGN_OR_RETURN(auto executable, CompileAndStore(program));
  return Adopt(std::move(executable));
}

std::shared_ptr<backend::Executable> Device::Restore(const backend::Program& program) {
  return Adopt(RestoreExecutable(program));
}

absl::StatusOr<std::shared_ptr<backend::Executable>> Device::Instantiate(
    std::shared_ptr<backend::Executable> compiled, const backend::Executable* sibling) {
  if (!static_cast<const Executable&>(*compiled).is_native()) return compiled;
  DAVIT_ASSIGN_OR_RETURN(auto instance, static_cast<const PtxExecutable&>(*compiled).WithVariables(
                                            static_cast<const PtxExecutable*>(sibling)));
  return Adopt(std::move(instance));
}

absl::StatusOr<std::shared_ptr<backend::Buffer>> Device::FindVariable(
    const backend::Pipeline& pipeline, absl::string_view symbol) {
  return static_cast<const PtxExecutable&>(pipeline.executable()).FindVariable(symbol, addresses_);
}

std::shared_ptr<backend::Executable> Device::Adopt(
    std::shared_ptr<backend::Executable> executable) const {
  if (executable != nullptr) static_cast<Executable&>(*executable).Attach(addresses_, session_);
  return executable;
}

// A stream that has failed takes no more work, so new queues get another.
std::shared_ptr<Stream> Device::DefaultStream() {
  const absl::MutexLock lock(&mutex_);
  if (default_stream_ == nullptr || default_stream_->timeline()->HasFailed()) {
    default_stream_ = Stream::Create(pool_, /*priority=*/0);
  }
  return default_stream_;
}

bool Device::FollowsWrites() const {
  return session_ != nullptr && session_->options().reports(check::Kind::kUninitialized);
}

void Device::AppendCounters(std::vector<DavitCounter>& counters) const {
  if (session_ != nullptr) session_->AppendCounters(counters);
}

absl::Status Device::Dispatch(absl::Span<const backend::HostDispatch> batch,
                              absl::FunctionRef<absl::Status()> deliver) {
  return DispatchOnHostMemory(batch, deliver, *pool_);
}

}  // namespace davit::null
