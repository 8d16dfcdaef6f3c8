#include "backends/null/buffer.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "backends/common/objects.h"
#include "backends/null/executor/allocation.h"

namespace davit::null {

absl::StatusOr<Allocation> AllocateBuffer(uint64_t size) {
  std::optional<Allocation> allocation = Allocation::Create(size);
  if (!allocation) {
    return absl::ResourceExhaustedError(absl::StrCat("null: no memory for a buffer of ", size,
                                                     " bytes; free some, or use a smaller one"));
  }
  return *std::move(allocation);
}

std::span<std::byte> BytesOf(const backend::BufferRange& range) {
  if (range.size == 0) return {};
  return static_cast<const Buffer*>(range.buffer)->bytes().subspan(range.offset, range.size);
}

}  // namespace davit::null
