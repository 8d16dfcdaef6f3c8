// The exception that the C++ API throws.

#ifndef DAVIT_ERROR_HPP_
#define DAVIT_ERROR_HPP_

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "davit/abi_base.h"

namespace davit::inline v1 {

// See DavitCode for what each means.
enum class Code : uint32_t {
  kCancelled = DAVIT_CANCELLED,
  kUnknown = DAVIT_UNKNOWN,
  kInvalidArgument = DAVIT_INVALID_ARGUMENT,
  kDeadlineExceeded = DAVIT_DEADLINE_EXCEEDED,
  kNotFound = DAVIT_NOT_FOUND,
  kAlreadyExists = DAVIT_ALREADY_EXISTS,
  kPermissionDenied = DAVIT_PERMISSION_DENIED,
  kResourceExhausted = DAVIT_RESOURCE_EXHAUSTED,
  kFailedPrecondition = DAVIT_FAILED_PRECONDITION,
  kAborted = DAVIT_ABORTED,
  kOutOfRange = DAVIT_OUT_OF_RANGE,
  kUnimplemented = DAVIT_UNIMPLEMENTED,
  kInternal = DAVIT_INTERNAL,
  kUnavailable = DAVIT_UNAVAILABLE,
  kDataLoss = DAVIT_DATA_LOSS,
  kUnauthenticated = DAVIT_UNAUTHENTICATED,
};

// `what()` gives the cause, the place and the remedy.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  Code code() const noexcept { return code_; }

 private:
  Code code_;
};

// Takes what a C function returned, and throws it if it is an error.
inline void check(DavitError* error) {
  if (error == nullptr) [[likely]] {
    return;
  }
  const std::unique_ptr<DavitError, void (*)(DavitError*)> owner(error, error->destroy);
  throw Error(static_cast<Code>(error->code), error->message);
}

namespace detail {

[[noreturn]] inline void reject(const std::string& message) {
  throw Error(Code::kInvalidArgument, message);
}

}  // namespace detail

}  // namespace davit::inline v1

#endif  // DAVIT_ERROR_HPP_
