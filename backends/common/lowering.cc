#include "backends/common/lowering.h"

#include "base/status.h"
#include "compiler/compile.h"
#include "compiler/ir/text.h"

namespace davit::backend {
namespace {

absl::StatusOr<ir::Module> LowerWithName(const Program& program) {
  if (program.kernel.format != DAVIT_FORMAT_SPIRV) {
    return At(program.name(), absl::UnimplementedError("only SPIR-V programs compile to IR"));
  }
  return compiler::Compile(program.kernel, program.plan, program.flags);
}

}  // namespace

absl::StatusOr<ir::Module> Lower(const Program& program) {
  DAVIT_ASSIGN_OR_RETURN(ir::Module module, LowerWithName(program));
  module.files.front().clear();
  return module;
}

absl::StatusOr<std::string> LowerToText(const Program& program) {
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module, LowerWithName(program));
  return ir::Print(module, /*locations=*/true);
}

}  // namespace davit::backend
