// Crossing the C ABI from C++: errors, exceptions, and descriptors of another version's size.

#ifndef DAVIT_BASE_ABI_BRIDGE_H_
#define DAVIT_BASE_ABI_BRIDGE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "davit/abi_base.h"

namespace davit {

// Null for OK. Without the memory for a message, gives a static error that says so.
DavitError* ToError(const absl::Status& status) noexcept;

// Destroys `error`. OK for null.
absl::Status TakeError(DavitError* error);

// Describes the exception that is being handled.
DavitError* CurrentExceptionToError() noexcept;

// The body of a C function: runs `body`, which returns a status, and lets no exception out.
template <typename Body>
DavitError* AtBoundary(Body&& body) noexcept {
  try {
    const absl::Status status = body();
    return status.ok() ? nullptr : ToError(status);
  } catch (...) {
    return CurrentExceptionToError();
  }
}

// This build's view of a descriptor: fields that an older caller lacks are zero.
template <typename Descriptor>
Descriptor ReadDescriptor(const Descriptor* source) {
  if (source->size == sizeof(Descriptor)) [[likely]] {
    return *source;
  }
  Descriptor copy{};
  std::memcpy(&copy, source, std::min<size_t>(source->size, sizeof(Descriptor)));
  copy.size = sizeof(Descriptor);
  return copy;
}

// Fills as much of `target` as its caller allocated, with zeros in fields that this build lacks.
template <typename Descriptor>
void WriteDescriptor(const Descriptor& value, Descriptor* target) {
  const uint32_t size = target->size;
  std::memset(target, 0, size);
  std::memcpy(target, &value, std::min<size_t>(size, sizeof(Descriptor)));
  target->size = size;
}

template <typename Descriptor>
const Descriptor* ElementAt(const Descriptor* array, uint32_t stride, size_t index) {
  return reinterpret_cast<const Descriptor*>(reinterpret_cast<const char*>(array) + index * stride);
}

inline absl::Duration DurationOf(uint64_t timeout_ns) {
  return timeout_ns > INT64_MAX ? absl::InfiniteDuration()
                                : absl::Nanoseconds(static_cast<int64_t>(timeout_ns));
}

inline absl::string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

}  // namespace davit

#endif  // DAVIT_BASE_ABI_BRIDGE_H_
