// A module's types and constants, with specialisation applied.

#ifndef DAVIT_COMPILER_SPIRV_DECLARATIONS_H_
#define DAVIT_COMPILER_SPIRV_DECLARATIONS_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "compiler/interface.h"
#include "compiler/spirv/context.h"
#include "davit/abi_pipeline.h"

namespace davit::spirv {

// Defines all but the variables. Returns the capabilities that the types and the uses of memory
// need.
std::vector<std::string> DeclareTypesAndConstants(
    Context& context, absl::Span<const DavitSpecialization> specializations);

// By id.
std::vector<compiler::Summary::Constant> ListSpecializationConstants(const Binary& binary);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_DECLARATIONS_H_
