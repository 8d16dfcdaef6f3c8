// The processor as a device.

#ifndef DAVIT_BACKENDS_NULL_DEVICE_H_
#define DAVIT_BACKENDS_NULL_DEVICE_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "base/thread_pool.h"
#include "davit/abi_device.h"

namespace davit::null {

class Device final : public backend::Device {
 public:
  explicit Device(uint32_t threads) : pool_(threads) {}

  absl::StatusOr<std::shared_ptr<backend::Buffer>> CreateBuffer(DavitMemory memory,
                                                                uint64_t size) override;
  absl::StatusOr<std::unique_ptr<backend::Queue>> CreateQueue() override;
  absl::StatusOr<std::shared_ptr<backend::Executable>> Compile(
      const backend::Program& program) override;
  absl::Status Dispatch(absl::Span<const backend::HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override;

 private:
  ThreadPool pool_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_DEVICE_H_
