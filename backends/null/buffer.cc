#include "backends/null/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "backends/common/objects.h"
#include "backends/null/executor/allocation.h"

namespace davit::null {

Buffer::Buffer(DavitMemory memory, Allocation allocation, std::shared_ptr<backend::Counter> usage)
    : backend::Buffer(memory, reinterpret_cast<uint64_t>(allocation.bytes().data()),
                      allocation.bytes().size()),
      allocation_(std::move(allocation)),
      usage_(std::move(usage)) {
  if (usage_ != nullptr) usage_->Add(size());
}

Buffer::~Buffer() {
  if (usage_ != nullptr) usage_->Subtract(size());
  if (book_ != nullptr) book_->Forget(address());
}

std::shared_ptr<backend::Buffer> Buffer::Listed(std::shared_ptr<Buffer> buffer,
                                                std::shared_ptr<AddressBook> book) {
  book->Add(buffer->address(), buffer->size(), buffer);
  buffer->book_ = std::move(book);
  return buffer;
}

absl::StatusOr<Allocation> AllocateBuffer(uint64_t size) {
  std::optional<Allocation> allocation = Allocation::Create(size);
  if (!allocation) {
    return absl::ResourceExhaustedError(absl::StrCat("null: no memory for a buffer of ", size,
                                                     " bytes; free some, or use a smaller one"));
  }
  return *std::move(allocation);
}

absl::Status CheckMapped(uint64_t address, uint64_t size) {
  const uint64_t skipped = address % static_cast<uint64_t>(getpagesize());
  // With MS_ASYNC, this does nothing but look for gaps.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (size == 0 ||
      msync(reinterpret_cast<void*>(address - skipped), size + skipped, MS_ASYNC) == 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("null: the ", size, " bytes at 0x",
                                                 absl::Hex(address),
                                                 " are not all in this process's memory"));
}

std::span<std::byte> BytesOf(const backend::BufferRange& range) {
  if (range.size == 0) return {};
  return {static_cast<std::byte*>(range.buffer->host_pointer()) + range.offset, range.size};
}

}  // namespace davit::null
