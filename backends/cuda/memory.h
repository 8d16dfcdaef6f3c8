// Device memory and pinned host memory, and the buffers made of them.

#ifndef DAVIT_BACKENDS_CUDA_MEMORY_H_
#define DAVIT_BACKENDS_CUDA_MEMORY_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "backends/common/objects.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/context.h"

namespace davit::cuda {

// A private pool of the driver's where it has them, which leaves the default pool to the host. It
// keeps up to `kept_bytes` of what is freed. The context is current for this call, and for Allocate
// and Trim.
absl::StatusOr<std::unique_ptr<MemorySource>> MakeDeviceSource(Context& context,
                                                               uint64_t kept_bytes);

// Mapped, so kernels can use it in place.
std::unique_ptr<MemorySource> MakePinnedSource(Context& context);

class Buffer final : public backend::Buffer {
 public:
  Buffer(DavitMemory memory, uint64_t size, Block block)
      : backend::Buffer(memory, size), block_(std::move(block)) {}

  void* host_pointer() const override { return HostPointer(block_.address()); }
  CUdeviceptr address() const { return block_.address(); }

 private:
  Block block_;
};

inline CUdeviceptr AddressOf(const backend::BufferRange& range) {
  if (range.buffer == nullptr) return 0;
  return static_cast<const Buffer*>(range.buffer)->address() + range.offset;
}

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_MEMORY_H_
