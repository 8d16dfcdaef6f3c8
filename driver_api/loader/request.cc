#include "driver_api/loader/request.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "davit/abi_device.h"
#include "driver_api/errors.h"
#include "driver_api/loader/search.h"

namespace davit::driver {
namespace {

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

absl::StatusOr<uint32_t> ParseOrdinal(absl::string_view digits) {
  uint32_t ordinal = 0;
  if (absl::SimpleAtoi(digits, &ordinal) && ordinal != DAVIT_DEFAULT_DEVICE) return ordinal;
  return Invalid("%s is too large to be a device's ordinal", digits);
}

absl::StatusOr<BackendRequest> ResolvePath(absl::string_view text) {
  BackendRequest request;
  std::error_code failure;
  const size_t colon = text.rfind(':');
  if (colon != absl::string_view::npos && IsDigits(text.substr(colon + 1)) &&
      !std::filesystem::exists(std::string(text), failure)) {
    DAVIT_ASSIGN_OR_RETURN(request.ordinal, ParseOrdinal(text.substr(colon + 1)));
    text = text.substr(0, colon);
  }
  request.path = std::filesystem::absolute(std::string(text), failure);
  if (failure) return absl::ErrnoToStatus(failure.value(), text);
  return request;
}

}  // namespace

absl::StatusOr<BackendRequest> ResolveBackend(absl::string_view text) {
  const absl::string_view name = text.substr(0, text.find(':'));
  if (absl::StrContains(name, '/')) return ResolvePath(text);
  if (!IsBackendName(name)) {
    return Invalid(
        "\"%s\" is not a backend's name, such as cuda, cuda:1 or null. The path of a plugin needs "
        "a "
        "'/', as in ./%s",
        text, text);
  }
  if (name == "auto")
    return Invalid("\"%s\": auto takes no device or address; name a backend", text);
  BackendRequest request;
  const absl::string_view rest = text.substr(std::min(name.size() + 1, text.size()));
  if (IsDigits(rest)) {
    DAVIT_ASSIGN_OR_RETURN(request.ordinal, ParseOrdinal(rest));
  } else {
    request.address = std::string(rest);
  }
  DAVIT_ASSIGN_OR_RETURN(request.path, FindPlugin(name));
  return request;
}

}  // namespace davit::driver
