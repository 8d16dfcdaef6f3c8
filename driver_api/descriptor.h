// Reading a host's descriptors, whichever version of the headers it was built with.

#ifndef DAVIT_DRIVER_API_DESCRIPTOR_H_
#define DAVIT_DRIVER_API_DESCRIPTOR_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/errors.h"

namespace davit::driver {

namespace internal {

// Copies what both sides know, and refuses a newer caller's use of what this side does not.
absl::Status ReadOtherSize(const void* source, const char* type, void* target, uint32_t known_size);

inline uint32_t SizeOf(const void* descriptor) {
  uint32_t size = 0;
  std::memcpy(&size, descriptor, sizeof(size));
  return size;
}

}  // namespace internal

// In all of these, `type` or `what` names the argument in messages.

template <typename Descriptor>
absl::Status Read(const Descriptor* source, const char* type, Descriptor& target) {
  if (source == nullptr || internal::SizeOf(source) != sizeof(Descriptor)) [[unlikely]] {
    return internal::ReadOtherSize(source, type, &target, sizeof(Descriptor));
  }
  // Through void, because a stride may leave an element at any alignment.
  std::memcpy(&target, static_cast<const void*>(source), sizeof(Descriptor));
  return absl::OkStatus();
}

template <typename Descriptor>
absl::Status ReadElement(const Descriptor* array, uint32_t stride, size_t index, const char* type,
                         Descriptor& target) {
  const Descriptor* element = ElementAt(array, stride, index);
  if (stride < sizeof(uint32_t) || internal::SizeOf(element) > stride) [[unlikely]] {
    return Invalid("the stride of an array of %s is %d, less than an element's size", type, stride);
  }
  return Read(element, type, target);
}

// Before WriteDescriptor.
absl::Status CheckWritable(const void* descriptor, const char* type);

inline absl::Status CheckGiven(const void* pointer, const char* what) {
  return pointer != nullptr ? absl::OkStatus() : Invalid("%s is null", what);
}

// An array, or bytes, may be null only when empty.
inline absl::Status CheckArray(const void* data, uint64_t count, const char* what) {
  if (data != nullptr || count == 0) return absl::OkStatus();
  return Invalid("%s is null, but its length is %d", what, count);
}

inline absl::Status CheckReserved(uint32_t reserved, const char* type) {
  return reserved == 0 ? absl::OkStatus()
                       : Invalid("%s.reserved is %d; it must be zero", type, reserved);
}

inline absl::Status CheckFlags(uint32_t flags, uint32_t known, const char* what) {
  if ((flags & ~known) == 0) return absl::OkStatus();
  return Invalid("%s has unknown flags 0x%x; this libdavit may be too old", what, flags & ~known);
}

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_DESCRIPTOR_H_
