// glslang and SPIRV-Tools recurse over their input, and a host's thread may have little stack.

#ifndef DAVIT_DRIVER_API_FRONTEND_DEEP_STACK_H_
#define DAVIT_DRIVER_API_FRONTEND_DEEP_STACK_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace davit::driver {

// Runs `work` on a thread with stack enough for any program within the limits, and waits for it.
absl::Status OnDeepStack(absl::FunctionRef<absl::Status()> work);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_DEEP_STACK_H_
