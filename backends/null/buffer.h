// Buffers. Every kind of memory is the same thing here.

#ifndef DAVIT_BACKENDS_NULL_BUFFER_H_
#define DAVIT_BACKENDS_NULL_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "backends/common/counter.h"
#include "backends/common/objects.h"
#include "backends/null/checker/written.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/allocation.h"
#include "davit/abi_device.h"

namespace davit::null {

class Buffer final : public backend::Buffer {
 public:
  // Counts its bytes in `usage`, if that is not null.
  Buffer(DavitMemory memory, Allocation allocation,
         std::shared_ptr<backend::Counter> usage = nullptr);
  // Over the host's own memory, or over part of `owner`.
  Buffer(DavitMemory memory, uint64_t address, uint64_t size,
         std::shared_ptr<const void> owner = nullptr)
      : backend::Buffer(memory, address, size), owner_(std::move(owner)) {}
  ~Buffer() override;

  // Has the checker follow which of its own bytes are written.
  void StartUnwritten() { tracked_.emplace(allocation_->bytes()); }

  // Lets kernels reach it by its address, for as long as it lives.
  static std::shared_ptr<backend::Buffer> Listed(std::shared_ptr<Buffer> buffer,
                                                 std::shared_ptr<AddressBook> book);

 private:
  std::optional<Allocation> allocation_;
  std::optional<check::TrackedMemory> tracked_;  // Ends before the allocation.
  std::shared_ptr<const void> owner_;
  std::shared_ptr<AddressBook> book_;
  std::shared_ptr<backend::Counter> usage_;
};

// Zeros.
absl::StatusOr<Allocation> AllocateBuffer(uint64_t size);

// Fails unless all of the range is mapped.
absl::Status CheckMapped(uint64_t address, uint64_t size);

std::span<std::byte> BytesOf(const backend::BufferRange& range);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_BUFFER_H_
