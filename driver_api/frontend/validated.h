// SPIRV-Tools' validator, run once for each program.

#ifndef DAVIT_DRIVER_API_FRONTEND_VALIDATED_H_
#define DAVIT_DRIVER_API_FRONTEND_VALIDATED_H_

#include <cstddef>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/fingerprint.h"
#include "compiler/interface.h"
#include "driver_api/frontend/spirv_binary.h"

namespace davit::driver {

struct ValidatedSpirv {
  Fingerprint fingerprint;  // Of the words.
  std::shared_ptr<const compiler::Summary> summary;
};

// Gives the line of `name` that an instruction, counted from zero, came from; or zero.
using LineOfInstruction = absl::FunctionRef<size_t(size_t instruction)>;

// Checks the limits and Vulkan's rules, with scalar block layout allowed, and that there is a
// compute entry point. This is the one way to the validator, and programs that pass are remembered,
// on disk too. Errors start with the source line where the program has one, or else with `name`.
absl::StatusOr<ValidatedSpirv> ValidateOnce(Words module, absl::string_view name);
absl::StatusOr<ValidatedSpirv> ValidateOnce(Words module, absl::string_view name,
                                            LineOfInstruction line_of);

// For a module that passed in an earlier process.
void RememberAsValid(Words module, compiler::Summary summary);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_VALIDATED_H_
