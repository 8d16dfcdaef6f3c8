// Takes any bytes as SPIR-V, through the validator and the compiler to PTX and the null backend's
// steps. A refusal is fine; an internal error is not.

#include "driver_api/frontend/spirv_fuzzer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "backends/cuda/ptx/emitter.h"
#include "backends/null/executor/lowering.h"
#include "base/status.h"
#include "compiler/compile.h"
#include "compiler/ir/binary.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"
#include "davit/davit.h"
#include "driver_api/frontend/program.h"
#include "driver_api/plans/kernel.h"
#include "driver_api/plans/plan.h"
#include "driver_api/plans/planner.h"
#include "tools/fuzzing/target.h"

namespace davit::fuzz {
namespace {

absl::StatusOr<std::unique_ptr<driver::Program>> ProgramFrom(std::string_view source,
                                                             uint32_t language,
                                                             uint32_t version = 0) {
  DavitProgramDesc desc = {};
  desc.size = sizeof(desc);
  desc.language = language;
  desc.source = {source.data(), source.size()};
  desc.spirv_version = version;
  return driver::CreateProgram(&desc);
}

std::minstd_rand ChoicesOf(std::string_view module) {
  uint32_t word = 0;
  std::memcpy(&word, &module[kChoicesWord * sizeof(word)], sizeof(word));
  return std::minstd_rand(word);
}

std::vector<DavitSpecialization> SomeValues(const compiler::Summary& summary,
                                            std::minstd_rand& random) {
  constexpr auto kBits =
      std::to_array<uint64_t>({0, 1, 2, 3, 5, 32, 45, 64, 0x7fc00000, 0x80000000, UINT64_MAX});
  std::vector<DavitSpecialization> values;
  for (const compiler::Summary::Constant& constant : summary.constants) {
    if (random() % 2 == 0) continue;
    const uint32_t width = constant.scalar_type == DAVIT_TYPE_BOOL
                               ? 1
                               : std::max(8 * driver::BytesOfScalar(constant.scalar_type), 1U);
    const uint64_t bits = kBits[random() % kBits.size()] & (UINT64_MAX >> (64 - width));
    values.push_back({.id = constant.id, .bits = bits});
  }
  return values;
}

void RequireNoFault(const absl::Status& status) {
  Require(status.ok() || absl::IsInvalidArgument(status) || absl::IsUnimplemented(status) ||
              absl::IsResourceExhausted(status),
          "an error blames the program, but this is " + status.ToString());
}

bool RunSpirv(std::string_view input) {
  const absl::StatusOr<CompiledInput> compiled = CompileInput(input);
  RequireNoFault(compiled.status());
  if (!compiled.ok()) return false;
  const ir::Module& module = compiled->module;
  RequireNoFault(ir::FromBinary(ir::ToBinary(module)).status());
  RequireNoFault(null::LowerToSteps(module).status());
  constexpr auto kArchitectures = std::to_array<uint32_t>({70, 80, 90, 120});
  std::minstd_rand random = ChoicesOf(input);
  const uint32_t architecture = kArchitectures[random() % kArchitectures.size()];
  RequireNoFault(ptx::Emit(module, architecture, random() & ptx::kAllAssumptions).status());
  return true;
}

Inputs SpirvSeeds(const Folders& folders) {
  constexpr auto kLanguages =
      std::to_array<uint32_t>({DAVIT_LANGUAGE_GLSL, DAVIT_LANGUAGE_HLSL,
                               DAVIT_LANGUAGE_SPIRV_ASSEMBLY, DAVIT_LANGUAGE_SPIRV});
  Inputs seeds;
  // A kernel that needs includes or defines gives no seed.
  const auto add = [&](const absl::StatusOr<std::unique_ptr<driver::Program>>& program) {
    if (!program.ok()) return;
    seeds.emplace_back(static_cast<const char*>((*program)->code.data), (*program)->code.size);
  };
  for (const std::string& text : FilesUnder(folders, ".comp")) {
    add(ProgramFrom(text, DAVIT_LANGUAGE_GLSL));
  }
  for (const std::string& text : FilesUnder(folders, ".amber")) {
    amber::Script script;
    try {
      script = amber::ParseScript("seed.amber", text, [](const std::string&) { return ""; });
    } catch (const amber::CaseError&) {
      continue;
    }
    for (const auto& [name, shader] : script.shaders) {
      add(ProgramFrom(shader.source, kLanguages.at(static_cast<size_t>(shader.language)),
                      shader.spirv_version));
    }
  }
  return seeds;
}

}  // namespace

absl::StatusOr<CompiledInput> CompileInput(std::string_view input) {
  DAVIT_ASSIGN_OR_RETURN(const auto program, ProgramFrom(input, DAVIT_LANGUAGE_SPIRV));
  DAVIT_ASSIGN_OR_RETURN(const compiler::Summary summary, compiler::Summarize(program->code));
  std::minstd_rand random = ChoicesOf(input);
  const std::vector<DavitSpecialization> values = SomeValues(summary, random);
  const DavitKernel given = {
      .size = sizeof(DavitKernel),
      .format = DAVIT_FORMAT_SPIRV,
      .code = program->code,
      .entry_point = summary.entry_points[random() % summary.entry_points.size()].c_str(),
      .specializations = values.data(),
      .specialization_count = static_cast<uint32_t>(values.size())};
  DAVIT_ASSIGN_OR_RETURN(const auto kernel, driver::Kernel::Check(&given));
  DAVIT_ASSIGN_OR_RETURN(const auto plan, driver::MakePlan(*kernel, nullptr));
  const uint32_t flags = random() & (DAVIT_PIPELINE_UNCHECKED | DAVIT_PIPELINE_FAST_MATH);
  DAVIT_ASSIGN_OR_RETURN(ir::Module module, compiler::Compile(kernel->raw(), *plan, flags));
  return CompiledInput{summary, *kernel->interface(), std::move(module)};
}

Target SpirvTarget() { return {"spirv", RunSpirv, SpirvSeeds, MutateSpirv}; }

}  // namespace davit::fuzz
