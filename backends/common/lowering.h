// The way into the compiler, for the backends that use it. Nothing else in this folder does.

#ifndef DAVIT_BACKENDS_COMMON_LOWERING_H_
#define DAVIT_BACKENDS_COMMON_LOWERING_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/common/program.h"
#include "compiler/ir/ir.h"

namespace davit::backend {

// Compiles a SPIR-V program to optimised IR. Errors name the program, but the module does not: its
// first file name is empty, because it may come to serve pipelines of other names.
absl::StatusOr<ir::Module> Lower(const Program& program);

// The same IR as text, with its source lines.
absl::StatusOr<std::string> LowerToText(const Program& program);

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_LOWERING_H_
