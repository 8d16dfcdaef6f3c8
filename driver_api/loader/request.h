// What the text that names a backend means.

#ifndef DAVIT_DRIVER_API_LOADER_REQUEST_H_
#define DAVIT_DRIVER_API_LOADER_REQUEST_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

struct BackendRequest {
  std::string path;  // Of the plugin; absolute.
  std::string address;
  std::optional<uint32_t> ordinal;
};

// Takes NAME, NAME:ORDINAL, NAME:ADDRESS, PATH or PATH:ORDINAL, where a path has a '/' before any
// colon.
absl::StatusOr<BackendRequest> ResolveBackend(absl::string_view text);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LOADER_REQUEST_H_
