#include "driver_api/frontend/validated.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/once_cache.h"
#include "base/status.h"
#include "compiler/compile.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/deep_stack.h"
#include "driver_api/frontend/spirv_limits.h"
#include "driver_api/frontend/stored.h"
#include "spirv-tools/libspirv.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::driver {
namespace {

using SummaryCache = OnceCache<const compiler::Summary>;

SummaryCache& ValidPrograms() {
  // Never destroyed, so that a host may call in while the process exits.
  static auto* const cache = std::make_unique<SummaryCache>(4096).release();
  return *cache;
}

struct Complaint {
  std::string message;
  size_t position = 0;  // The instruction, counted from 1; zero for the module as a whole.
};

// It allows the most. Rules that depend on the version follow the module's header.
spv_target_env NewestEnvironment() {
  spv_target_env environment = SPV_ENV_VULKAN_1_3;
  return spvParseTargetEnv("vulkan1.4", &environment) ? environment : SPV_ENV_VULKAN_1_3;
}

// As Vulkan does with maintenance9. Older SPIRV-Tools lack the option.
void AllowBitFieldsOfAnyWidth(auto& options) {
  if constexpr (requires { options.SetAllowVulkan32BitBitwise(true); }) {
    options.SetAllowVulkan32BitBitwise(true);
  }
}

std::optional<Complaint> RunValidator(Words module, bool friendly_names) {
  Complaint complaint;
  spvtools::SpirvTools tools(NewestEnvironment());
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*,
                               const spv_position_t& position, const char* message) {
    if (level > SPV_MSG_ERROR || !complaint.message.empty()) return;
    complaint = {std::string(absl::StripAsciiWhitespace(message)), position.index};
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetUniformBufferStandardLayout(true);
  options.SetAllowLocalSizeId(true);
  AllowBitFieldsOfAnyWidth(options);
  options.SetFriendlyNames(friendly_names);
  if (tools.Validate(module.data(), module.size(), options)) return std::nullopt;
  return complaint;
}

// "file:line" from the last OpLine before the instruction, in its function.
std::string SourceLineOf(const std::vector<Instruction>& instructions, size_t position) {
  absl::flat_hash_map<uint32_t, absl::string_view> files;
  const Instruction* line = nullptr;
  for (size_t index = 0; index < position && index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    if (instruction.op == spv::Op::OpString) files[instruction.operand(0)] = instruction.text(1);
    if (instruction.op == spv::Op::OpLine) line = &instruction;
    if (instruction.op == spv::Op::OpNoLine || instruction.op == spv::Op::OpFunctionEnd)
      line = nullptr;
  }
  if (line == nullptr || files[line->operand(0)].empty()) return {};
  return absl::StrCat(files[line->operand(0)], ":", line->operand(1));
}

absl::Status Validate(Words module, absl::string_view name, LineOfInstruction line_of) {
  if (!RunValidator(module, false)) return absl::OkStatus();
  // Names in place of ids take a pass of their own, which only a message needs.
  const Complaint complaint = RunValidator(module, true).value_or(Complaint{});
  DAVIT_ASSIGN_OR_RETURN(const std::vector<Instruction> instructions, SplitInstructions(module));
  const size_t line = complaint.position == 0 ? 0 : line_of(complaint.position - 1);
  const std::string place =
      line != 0 ? absl::StrCat(name, ":", line) : SourceLineOf(instructions, complaint.position);
  const bool whole = !instructions.empty() && instructions.back().op == spv::Op::OpFunctionEnd;
  return Invalid("%s: invalid%s SPIR-V: %s", place.empty() ? name : place,
                 whole ? "" : " or truncated", complaint.message);
}

absl::StatusOr<compiler::Summary> ValidateAndSummarize(Words module, absl::string_view name,
                                                       LineOfInstruction line_of) {
  ++FrontEndCounts().validations;
  DAVIT_RETURN_IF_ERROR(At(name, CheckSpirvLimits(module).status()));
  DAVIT_RETURN_IF_ERROR(OnDeepStack([&] { return Validate(module, name, line_of); }));
  absl::StatusOr<compiler::Summary> summary =
      compiler::Summarize({module.data(), module.size() * sizeof(uint32_t)});
  if (!summary.ok()) return At(name, summary.status());
  if (summary->entry_points.empty())
    return Invalid("%s: has no compute entry point; Davit runs compute kernels only", name);
  return summary;
}

Fingerprint FingerprintOfWords(Words module) {
  return FingerprintOf(module.data(), module.size() * sizeof(uint32_t));
}

}  // namespace

absl::StatusOr<ValidatedSpirv> ValidateOnce(Words module, absl::string_view name) {
  return ValidateOnce(module, name, [](size_t) -> size_t { return 0; });
}

absl::StatusOr<ValidatedSpirv> ValidateOnce(Words module, absl::string_view name,
                                            LineOfInstruction line_of) {
  ValidatedSpirv valid = {.fingerprint = FingerprintOfWords(module)};
  const auto validate = [&] { return ValidateAndSummarize(module, name, line_of); };
  const auto load = [&]() -> SummaryCache::Result {
    DAVIT_ASSIGN_OR_RETURN(compiler::Summary summary,
                           LoadOrCompute<compiler::Summary>("valid", valid.fingerprint, validate));
    return std::make_shared<const compiler::Summary>(std::move(summary));
  };
  DAVIT_ASSIGN_OR_RETURN(valid.summary, ValidPrograms().GetOrCompute(valid.fingerprint, load));
  return valid;
}

void RememberAsValid(Words module, compiler::Summary summary) {
  const auto give = [&]() -> SummaryCache::Result {
    return std::make_shared<const compiler::Summary>(std::move(summary));
  };
  ValidPrograms().GetOrCompute(FingerprintOfWords(module), give).IgnoreError();
}

}  // namespace davit::driver
