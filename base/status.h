// Propagating and formatting absl::Status.

#ifndef DAVIT_BASE_STATUS_H_
#define DAVIT_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"    // IWYU pragma: export
#include "absl/status/statusor.h"  // IWYU pragma: export
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define DAVIT_RETURN_IF_ERROR(expression)                               \
  do {                                                                  \
    if (absl::Status davit_status = (expression); !davit_status.ok()) { \
      return davit_status;                                              \
    }                                                                   \
  } while (false)

// DAVIT_ASSIGN_OR_RETURN(auto value, FunctionThatReturnsStatusOr());
#define DAVIT_ASSIGN_OR_RETURN(target, expression) \
  DAVIT_ASSIGN_THROUGH_(DAVIT_JOIN_(davit_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define DAVIT_ASSIGN_THROUGH_(result, target, expression) \
  auto result = (expression);                             \
  if (!result.ok()) return std::move(result).status();    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define DAVIT_JOIN_(left, right) DAVIT_JOIN_EXPANDED_(left, right)
#define DAVIT_JOIN_EXPANDED_(left, right) left##right

namespace davit {

// Puts "place: " before the message of an error.
inline absl::Status At(absl::string_view place, const absl::Status& status) {
  if (status.ok() || place.empty()) return status;
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

}  // namespace davit

#endif  // DAVIT_BASE_STATUS_H_
