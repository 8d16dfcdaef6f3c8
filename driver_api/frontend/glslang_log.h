// glslang's log as an error.

#ifndef DAVIT_DRIVER_API_FRONTEND_GLSLANG_LOG_H_
#define DAVIT_DRIVER_API_FRONTEND_GLSLANG_LOG_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

// Keeps the first few errors, one to a line, each starting with "file:line" or else with `path`.
// `include_failure`, unless it is OK, is the reason behind glslang's complaint about an #include.
absl::Status ErrorsInLog(absl::string_view log, absl::string_view path,
                         const absl::Status& include_failure);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_GLSLANG_LOG_H_
