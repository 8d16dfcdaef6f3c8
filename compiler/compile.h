// The compiler's entry points. Each takes SPIR-V that the validator has passed, in the host's byte
// order, and each error starts with the kernel's name or the source line.
//
// DAVIT_UNIMPLEMENTED names what is not supported, and DAVIT_RESOURCE_EXHAUSTED the limit in
// program_limits.h that was passed. A wrong entry point or specialisation is
// DAVIT_INVALID_ARGUMENT.

#ifndef DAVIT_COMPILER_COMPILE_H_
#define DAVIT_COMPILER_COMPILE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "compiler/check_sites.h"
#include "compiler/interface.h"
#include "compiler/ir/ir.h"
#include "davit/abi_pipeline.h"

namespace davit::compiler {

absl::StatusOr<Summary> Summarize(DavitBytes spirv);

absl::StatusOr<Interface> Reflect(const DavitKernel& kernel,
                                  const ArrayLengths& array_lengths = {});

// Gives optimised IR, the same for every backend. The plan is whole and checked; a SHARED binding's
// `binding` is its position in Interface::workgroup_variables.
absl::StatusOr<ir::Module> Compile(const DavitKernel& kernel, const DavitBindingPlan& plan,
                                   uint32_t pipeline_flags);

// The same with checks, which `sites` then describes. A kernel without a fault gives the same bits.
// Bounds checks stay, whatever the flags say.
absl::StatusOr<ir::Module> CompileForChecking(const DavitKernel& kernel,
                                              const DavitBindingPlan& plan, uint32_t pipeline_flags,
                                              CheckSites& sites);

// The DAVIT_CAP_ names that a backend earns by running all that Compile gives.
std::vector<const char*> LanguageCapabilities();

}  // namespace davit::compiler

#endif  // DAVIT_COMPILER_COMPILE_H_
