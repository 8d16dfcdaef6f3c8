#include "base/abi_bridge.h"

#include <exception>
#include <memory>
#include <new>
#include <string>

#include "absl/cleanup/cleanup.h"

namespace davit {
namespace {

struct OwnedError : DavitError {
  std::string text;
};

DavitError* OutOfMemoryError() {
  static DavitError error = {.size = sizeof(DavitError),
                             .code = DAVIT_RESOURCE_EXHAUSTED,
                             .message = "out of host memory",
                             .destroy = [](DavitError*) {}};
  return &error;
}

DavitError* MakeError(absl::StatusCode code, absl::string_view message) noexcept {
  try {
    auto error = std::make_unique<OwnedError>();
    error->text = std::string(message);
    error->size = sizeof(DavitError);
    error->code = static_cast<uint32_t>(code);
    error->message = error->text.c_str();
    error->destroy = [](DavitError* self) {
      const std::unique_ptr<OwnedError> owner(static_cast<OwnedError*>(self));
    };
    return error.release();
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError();
  }
}

}  // namespace

DavitError* ToError(const absl::Status& status) noexcept {
  return status.ok() ? nullptr : MakeError(status.code(), status.message());
}

absl::Status TakeError(DavitError* error) {
  if (error == nullptr) return absl::OkStatus();
  const absl::Cleanup destroy = [error] { error->destroy(error); };
  const bool known = error->code != DAVIT_OK && error->code <= DAVIT_UNAUTHENTICATED;
  return {known ? static_cast<absl::StatusCode>(error->code) : absl::StatusCode::kUnknown,
          OrEmpty(error->message)};
}

DavitError* CurrentExceptionToError() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError();
  } catch (const std::exception& exception) {
    return MakeError(absl::StatusCode::kInternal, exception.what());
  } catch (...) {
    return MakeError(absl::StatusCode::kInternal, "an unknown exception was thrown");
  }
}

}  // namespace davit
