#include "driver_api/frontend/hlsl.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/spirv_limits.h"
#include "spirv-tools/optimizer.hpp"

namespace davit::driver {
namespace {

// In the order of their bindings. kNone is a resource that has no register and is never used.
enum class RegisterClass : uint8_t { kT, kU, kB, kNone };

struct Register {
  RegisterClass letter;
  uint32_t number;
  absl::string_view name;
  size_t position;  // Of the word that holds its binding.
};

// What the module says of one id.
struct IdFacts {
  absl::string_view name;
  uint32_t inner = 0;  // What a variable, pointer or array has as its type.
  bool is_storage = false;
  bool read_only = false;
  uint32_t space = 0;
  const uint32_t* binding = nullptr;
};

void NoteDecoration(const Instruction& instruction, IdFacts& facts) {
  const auto decoration = static_cast<spv::Decoration>(instruction.operand(1));
  if (decoration == spv::Decoration::BufferBlock) facts.is_storage = true;
  if (decoration == spv::Decoration::DescriptorSet) facts.space = instruction.operand(2);
  if (decoration == spv::Decoration::Binding) facts.binding = &instruction.operands[2];
}

std::map<uint32_t, IdFacts> GatherFacts(const std::vector<Instruction>& instructions) {
  std::map<uint32_t, IdFacts> ids;
  for (const Instruction& each : instructions) {
    switch (each.op) {
      case spv::Op::OpName:
        ids[each.operand(0)].name = each.text(1);
        break;
      case spv::Op::OpDecorate:
        NoteDecoration(each, ids[each.operand(0)]);
        break;
      case spv::Op::OpMemberDecorate:
        ids[each.operand(0)].read_only |=
            static_cast<spv::Decoration>(each.operand(2)) == spv::Decoration::NonWritable;
        break;
      case spv::Op::OpTypeArray:
      case spv::Op::OpTypeRuntimeArray:
        ids[each.operand(0)].inner = each.operand(1);
        break;
      case spv::Op::OpTypePointer:
        ids[each.operand(0)].inner = each.operand(2);
        ids[each.operand(0)].is_storage =
            static_cast<spv::StorageClass>(each.operand(1)) == spv::StorageClass::StorageBuffer;
        break;
      case spv::Op::OpVariable:
        ids[each.operand(1)].inner = each.operand(0);
        break;
      default:
        break;
    }
  }
  return ids;
}

Register RegisterOf(IdFacts variable, const std::map<uint32_t, IdFacts>& ids, Words module) {
  for (auto type = ids.find(variable.inner); type != ids.end();
       type = ids.find(type->second.inner)) {
    variable.is_storage |= type->second.is_storage;
    variable.read_only |= type->second.read_only;
    if (variable.name.empty()) variable.name = type->second.name;
  }
  const auto position = static_cast<size_t>(variable.binding - module.data());
  if (*variable.binding < kRegisterShift) return {RegisterClass::kNone, 0, variable.name, position};
  const RegisterClass storage_class = variable.read_only ? RegisterClass::kT : RegisterClass::kU;
  return {variable.is_storage ? storage_class : RegisterClass::kB,
          *variable.binding - kRegisterShift, variable.name, position};
}

absl::Status AssignSpace(std::vector<Register>& registers, std::vector<uint32_t>& module) {
  const auto place = [](const Register& each) {
    return std::tuple(each.letter, each.number, each.position);
  };
  std::ranges::sort(registers, {}, place);
  absl::flat_hash_map<uint32_t, const Register*> users;
  bool clash = false;
  for (const Register& each : registers) {
    if (each.letter == RegisterClass::kNone) continue;
    const Register* other = std::exchange(users[each.number], &each);
    if (other != nullptr && other->letter == each.letter) {
      return Invalid("\"%s\" and \"%s\" both have register %c%d; give each its own", other->name,
                     each.name, "tub"[static_cast<size_t>(each.letter)], each.number);
    }
    clash |= other != nullptr;
  }
  uint32_t base = 0;
  uint32_t end = 0;
  RegisterClass letter = RegisterClass::kT;
  for (const Register& each : registers) {
    if ((clash && each.letter != letter) || each.letter == RegisterClass::kNone) base = end;
    letter = each.letter;
    module[each.position] = base + each.number;
    end = std::max(end, module[each.position] + 1);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AssignRegisters(std::vector<uint32_t>& module) {
  DAVIT_ASSIGN_OR_RETURN(const std::vector<Instruction> instructions, SplitInstructions(module));
  const std::map<uint32_t, IdFacts> ids = GatherFacts(instructions);
  std::map<uint32_t, std::vector<Register>> spaces;
  for (const auto& [id, facts] : ids) {
    if (facts.binding != nullptr) spaces[facts.space].push_back(RegisterOf(facts, ids, module));
  }
  for (auto& [space, registers] : spaces) DAVIT_RETURN_IF_ERROR(AssignSpace(registers, module));
  return absl::OkStatus();
}

bool Legalize(std::vector<uint32_t>& module) {
  constexpr uint64_t kMaxInlinedInstructions = 200'000;
  if (CheckSpirvLimits(module).value_or(UINT64_MAX) > kMaxInlinedInstructions) return false;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.SetMessageConsumer(
      [](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  optimizer.RegisterLegalizationPasses();
  spvtools::ValidatorOptions relaxed;
  relaxed.SetScalarBlockLayout(true);
  relaxed.SetBeforeHlslLegalization(true);
  spvtools::OptimizerOptions options;
  options.set_validator_options(relaxed);
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  std::vector<uint32_t> legal;
  if (!optimizer.Run(module.data(), module.size(), &legal, options)) return false;
  module = std::move(legal);
  return true;
}

}  // namespace davit::driver
