// The processor as a device.

#ifndef DAVIT_BACKENDS_NULL_DEVICE_H_
#define DAVIT_BACKENDS_NULL_DEVICE_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/common/counter.h"
#include "backends/null/checker/session.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/stream.h"
#include "base/thread_pool.h"
#include "davit/abi_device.h"

namespace davit::null {

class Device final : public backend::Device {
 public:
  explicit Device(uint32_t threads)
      : pool_(std::make_shared<ThreadPool>(threads, "davit-null", kLinger)) {}
  // One that checks. It has no helper threads, so that its findings repeat.
  explicit Device(const check::Options& options) : Device(/*threads=*/1) {
    session_ = std::make_shared<check::Session>(options);
  }

  absl::StatusOr<std::shared_ptr<backend::Buffer>> CreateBuffer(DavitMemory memory,
                                                                uint64_t size) override;
  absl::StatusOr<std::unique_ptr<backend::Queue>> CreateQueue(const DavitQueueDesc& desc) override;
  absl::StatusOr<std::shared_ptr<backend::Executable>> Compile(
      const backend::Program& program) override;
  std::shared_ptr<backend::Executable> Restore(const backend::Program& program) override;
  absl::StatusOr<std::shared_ptr<backend::Executable>> Instantiate(
      std::shared_ptr<backend::Executable> compiled, const backend::Executable* sibling) override;
  absl::StatusOr<std::shared_ptr<backend::Buffer>> FindVariable(const backend::Pipeline& pipeline,
                                                                absl::string_view symbol) override;
  absl::Status Dispatch(absl::Span<const backend::HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override;
  absl::StatusOr<std::shared_ptr<backend::Buffer>> ImportBuffer(DavitMemory memory,
                                                                uint64_t address,
                                                                uint64_t size) override;
  absl::StatusOr<DavitMemoryBudget> Budget() override;
  absl::StatusOr<uint64_t> Residency(const backend::Pipeline& pipeline,
                                     const DavitLaunchPlan& launch) override;
  ThreadPool* threads() override { return pool_.get(); }
  std::vector<OwnedFinding> TakeFindings() override { return session_->TakeFindings(); }
  void AppendCounters(std::vector<DavitCounter>& counters) const override;

 private:
  // Launches come in runs, and waking a thread for each takes a tenth of a short one.
  static constexpr std::chrono::microseconds kLinger{50};

  std::shared_ptr<Stream> DefaultStream();
  bool FollowsWrites() const;
  std::shared_ptr<backend::Executable> Adopt(std::shared_ptr<backend::Executable> executable) const;

  // Shared with streams and buffers, which another device may hold.
  const std::shared_ptr<ThreadPool> pool_;
  const std::shared_ptr<backend::Counter> used_bytes_ = std::make_shared<backend::Counter>();
  const std::shared_ptr<AddressBook> addresses_ = std::make_shared<AddressBook>();
  std::shared_ptr<check::Session> session_;  // Null unless it checks.
  absl::Mutex mutex_;
  std::shared_ptr<Stream> default_stream_ ABSL_GUARDED_BY(mutex_);
};

uint64_t PhysicalMemoryBytes();

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_DEVICE_H_
