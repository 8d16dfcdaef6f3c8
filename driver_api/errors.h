// Formatted errors, kept out of line so that a check costs a hot path only its comparison.

#ifndef DAVIT_DRIVER_API_ERRORS_H_
#define DAVIT_DRIVER_API_ERRORS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

template <typename... Arguments>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const absl::FormatSpec<Arguments...>& format,
                                                  const Arguments&... arguments) {
  return absl::InvalidArgumentError(absl::StrFormat(format, arguments...));
}

template <typename... Arguments>
[[gnu::cold, gnu::noinline]] absl::Status PastLimit(const absl::FormatSpec<Arguments...>& format,
                                                    const Arguments&... arguments) {
  return absl::ResourceExhaustedError(absl::StrFormat(format, arguments...));
}

// "1 input", "2 inputs".
inline std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_ERRORS_H_
