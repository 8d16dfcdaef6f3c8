// SPIR-V assembly text to valid SPIR-V.

#ifndef DAVIT_DRIVER_API_FRONTEND_ASSEMBLY_H_
#define DAVIT_DRIVER_API_FRONTEND_ASSEMBLY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Text does not say which version it is written for. If `version` is zero, this takes the first
// that is valid of: the one in a disassembler's header comment, 1.4, 1.0, and the rest.
absl::StatusOr<std::vector<uint32_t>> Assemble(const SourceFile& file, uint32_t version);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_ASSEMBLY_H_
