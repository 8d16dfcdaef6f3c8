// Refuses source whose syntax tree would be too deep for glslang, which recurses over it.

#ifndef DAVIT_DRIVER_API_FRONTEND_SOURCE_LIMITS_H_
#define DAVIT_DRIVER_API_FRONTEND_SOURCE_LIMITS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

// `text` has been preprocessed, and starts in the file `path`.
absl::Status CheckSourceNesting(absl::string_view text, absl::string_view path);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_SOURCE_LIMITS_H_
