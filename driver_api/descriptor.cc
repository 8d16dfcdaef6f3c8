#include "driver_api/descriptor.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace davit::driver {
namespace {

// Far above any real descriptor, so that a size that was never set is usually caught.
constexpr uint32_t kMaxDescriptorBytes = 4096;

}  // namespace

absl::Status CheckWritable(const void* descriptor, const char* type) {
  if (descriptor == nullptr) return Invalid("the %s is null", type);
  const uint32_t size = internal::SizeOf(descriptor);
  if (size == 0 || size % sizeof(uint32_t) != 0 || size > kMaxDescriptorBytes) {
    return Invalid("%s.size is %d; set it to sizeof(%s)", type, size, type);
  }
  return absl::OkStatus();
}

absl::Status internal::ReadOtherSize(const void* source, const char* type, void* target,
                                     uint32_t known_size) {
  DAVIT_RETURN_IF_ERROR(CheckWritable(source, type));
  const uint32_t size = SizeOf(source);
  for (uint32_t offset = known_size; offset < size; ++offset) {
    if (static_cast<const char*>(source)[offset] != 0) {
      return Invalid("%s sets a field at byte %d that this libdavit does not know; use a newer one",
                     type, offset);
    }
  }
  std::memset(target, 0, known_size);
  std::memcpy(target, source, std::min(size, known_size));
  std::memcpy(target, &known_size, sizeof(known_size));
  return absl::OkStatus();
}

}  // namespace davit::driver
