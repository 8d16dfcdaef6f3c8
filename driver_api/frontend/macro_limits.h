// Refuses macros that would keep glslang's preprocessor busy for minutes, or overflow its stack.

#ifndef DAVIT_DRIVER_API_FRONTEND_MACRO_LIMITS_H_
#define DAVIT_DRIVER_API_FRONTEND_MACRO_LIMITS_H_

#include "absl/status/status.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Works out how large the expansions would be, without making them. It is an estimate: it reads
// both arms of every #if, and pastes no tokens.
absl::Status CheckMacros(const Source& source, IncludedFiles& files);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_MACRO_LIMITS_H_
