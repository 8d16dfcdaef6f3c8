// Buffers. Device and host memory are the same thing here.

#ifndef DAVIT_BACKENDS_NULL_BUFFER_H_
#define DAVIT_BACKENDS_NULL_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "backends/common/objects.h"
#include "backends/null/executor/allocation.h"
#include "davit/abi_device.h"

namespace davit::null {

class Buffer final : public backend::Buffer {
 public:
  Buffer(DavitMemory memory, Allocation allocation)
      : backend::Buffer(memory, allocation.bytes().size()), allocation_(std::move(allocation)) {}

  void* host_pointer() const override { return allocation_.bytes().data(); }
  std::span<std::byte> bytes() const { return allocation_.bytes(); }

 private:
  Allocation allocation_;
};

// Zeros.
absl::StatusOr<Allocation> AllocateBuffer(uint64_t size);

std::span<std::byte> BytesOf(const backend::BufferRange& range);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_BUFFER_H_
