// Constant subscripts that the compiler saw to be out of range. It folds each into an address,
// which then looks like that of a neighbour, so the PTX carries its warnings along as comments.

#ifndef DAVIT_NATIVE_PTX_SUBSCRIPTS_H_
#define DAVIT_NATIVE_PTX_SUBSCRIPTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace davit::native {

// NVRTC gives these warnings only with this option.
inline constexpr const char* kWarnOfSubscripts = "--diag-warn=175";

// It points into the log.
struct CompilerWarning {
  absl::string_view file;
  uint32_t line = 0;
  absl::string_view message;
  absl::string_view source;  // The line, with an indent of the log's own.
  size_t caret = 0;          // Within `source`.
};

// Those with that number in NVRTC's log.
std::vector<CompilerWarning> FindWarnings(absl::string_view log, uint32_t number);

struct BadSubscript {
  std::string file;
  uint32_t line = 0;
  std::string array;
  std::optional<int64_t> index;  // If it is a number, and the only subscript.

  bool operator==(const BadSubscript&) const = default;
};

// Whole lines to append to the PTX that NVRTC made with `log`.
std::string CommentOnSubscripts(absl::string_view log);
std::vector<BadSubscript> ReadBadSubscripts(absl::string_view ptx);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_PTX_SUBSCRIPTS_H_
