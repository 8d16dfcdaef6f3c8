#include "driver_api/frontend/cuda/fuse.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "native/ptx/module.h"
#include "native/ptx/reader.h"

namespace davit::driver {
namespace {

using native::Operand;

constexpr uint32_t kMostFusedUses = 4;

// With a rounding modifier, which --fmad=false gives, it may not be fused.
bool MayFuse(const native::Instruction& instruction, absl::string_view opcode) {
  const absl::string_view rest = instruction.name.substr(instruction.opcode.size());
  return instruction.opcode == opcode && instruction.guard == native::kNoIndex &&
         (rest == ".f32" || rest == ".ftz.f32" || rest == ".f64") &&
         instruction.operands.size() == 3;
}

// The optimiser leaves other differences to the GPU's assembler.
bool IsFusableSum(const native::Instruction& instruction) {
  if (!MayFuse(instruction, "sub")) return MayFuse(instruction, "add");
  const bool is_double = instruction.modifiers.back() == "f64";
  return instruction.operands[2].kind ==
         (is_double ? Operand::Kind::kFloat64 : Operand::Kind::kFloat32);
}

std::string NegatedText(const Operand& constant) {
  return constant.kind == Operand::Kind::kFloat32
             ? absl::StrFormat("0f%08X", constant.bits ^ uint64_t{1} << 31)
             : absl::StrFormat("0d%016X", constant.bits ^ uint64_t{1} << 63);
}

std::vector<absl::string_view> OperandTexts(const native::Instruction& instruction) {
  return absl::StrSplit(instruction.text.substr(instruction.name.size()), absl::ByAnyChar(", \t;"),
                        absl::SkipEmpty());
}

template <typename Visit>
void ForEachRegisterIn(const Operand& operand, Visit visit) {
  for (const Operand& part : operand.parts) ForEachRegisterIn(part, visit);
  if (operand.kind == Operand::Kind::kRegister) visit(operand.index);
}

// By instruction. A jump to the next instruction does not part them.
std::vector<bool> FindBlockStarts(const native::Function& function) {
  std::vector<bool> starts(function.instructions.size() + 1);
  for (size_t index = 0; index < function.instructions.size(); ++index) {
    for (const Operand& operand : function.instructions[index].operands) {
      if (operand.kind != Operand::Kind::kLabel || operand.index == index + 1) continue;
      starts[operand.index] = starts[index + 1] = true;
    }
  }
  for (const std::vector<uint32_t>& targets : function.branch_targets) {
    for (const uint32_t target : targets) starts[target] = true;
  }
  return starts;
}

// Such code writes each register once, but for those that carry values between blocks.
class Fuser {
 public:
  explicit Fuser(const native::Function& function)
      : function_(function),
        values_(function.registers.size()),
        uses_(function.instructions.size()) {
    for (const native::Instruction& instruction : function.instructions) {
      if (!HasResult(instruction)) continue;
      ForEachRegisterIn(instruction.operands[0], [&](uint32_t each) { ++values_[each].writes; });
    }
    const std::vector<bool> starts = FindBlockStarts(function);
    for (uint32_t index = 0, block = 0; index < uses_.size(); ++index) {
      if (starts[index]) block = index;
      uses_[index].block = block;
      Survey(index);
    }
  }

  // Empty if it takes in no product.
  std::string FusedText(uint32_t index) const {
    const native::Instruction& sum = function_.instructions[index];
    if (!IsFusableSum(sum)) return "";
    const Value* left = FusableProduct(index, 1);
    const Value* right = FusableProduct(index, 2);
    if (left == nullptr && right == nullptr) return "";
    const bool takes_left = right == nullptr || (left != nullptr && left->rank <= right->rank);
    const auto factors = OperandTexts(function_.instructions[(takes_left ? left : right)->product]);
    const auto terms = OperandTexts(sum);
    if (factors.size() != 3 || terms.size() != 3) return "";
    const std::string addend =
        sum.opcode == "sub" ? NegatedText(sum.operands[2]) : std::string(terms[takes_left ? 2 : 1]);
    return absl::StrCat("fma.rn", sum.name.substr(sum.opcode.size()), " ", terms[0], ", ",
                        factors[1], ", ", factors[2], ", ", addend, ";");
  }

 private:
  struct Value {
    uint32_t writes = 0;
    uint32_t product = native::kNoIndex;  // The multiply that it is the result of, or a copy of.
    uint32_t rank = 0;                    // How late its inputs are, which orders a sum's terms.
  };
  struct Uses {
    uint32_t block = 0;
    uint32_t sums = 0;  // Of a multiply's result.
    bool has_others = false;
  };

  static bool HasResult(const native::Instruction& instruction) {
    return !instruction.operands.empty() && instruction.operands[0].kind != Operand::Kind::kAddress;
  }

  bool IsFixed(const Operand& operand) const {
    return operand.kind != Operand::Kind::kRegister || values_[operand.index].writes == 1;
  }

  void Survey(uint32_t index) {
    const native::Instruction& instruction = function_.instructions[index];
    const std::vector<Operand>& operands = instruction.operands;
    const bool defines =
        !operands.empty() && operands[0].kind == Operand::Kind::kRegister && IsFixed(operands[0]);
    if (defines && instruction.opcode == "mov" && instruction.guard == native::kNoIndex &&
        operands.back().kind == Operand::Kind::kRegister && IsFixed(operands.back())) {
      values_[operands[0].index] = values_[operands.back().index];
      return;
    }
    uint32_t rank = 0;
    for (size_t position = HasResult(instruction) ? 1 : 0; position < operands.size(); ++position) {
      ForEachRegisterIn(operands[position], [&](uint32_t each) {
        rank = std::max(rank, values_[each].rank + 1);
        if (values_[each].product == native::kNoIndex) return;
        Uses& uses = uses_[values_[each].product];
        ++uses.sums;
        uses.has_others |= !IsFusableSum(instruction) || uses.block != uses_[index].block;
      });
    }
    if (instruction.opcode == "ld") rank = ++loads_;
    if (!HasResult(instruction)) return;
    ForEachRegisterIn(operands[0], [&](uint32_t each) { values_[each].rank = rank; });
    if (defines && MayFuse(instruction, "mul") && IsFixed(operands[1]) && IsFixed(operands[2])) {
      values_[operands[0].index].product = index;
    }
  }

  // Null if that operand of the sum is none.
  const Value* FusableProduct(uint32_t index, size_t side) const {
    const native::Instruction& sum = function_.instructions[index];
    if (sum.operands[side].kind != Operand::Kind::kRegister) return nullptr;
    const Value& value = values_[sum.operands[side].index];
    if (value.product >= index) return nullptr;
    const Uses& uses = uses_[value.product];
    const bool is_alike = function_.instructions[value.product].modifiers == sum.modifiers;
    return is_alike && !uses.has_others && uses.sums <= kMostFusedUses ? &value : nullptr;
  }

  const native::Function& function_;
  std::vector<Value> values_;  // By register.
  std::vector<Uses> uses_;     // By instruction.
  uint32_t loads_ = 0;
};

}  // namespace

std::string FuseMultiplyAdds(std::string ptx) {
  const absl::StatusOr<native::Module> module = native::ReadPtx(ptx, "");
  if (!module.ok()) return ptx;
  // A function may be declared long before it is defined.
  std::map<const char*, std::pair<size_t, std::string>> changes;
  for (const native::Function& function : module->functions) {
    const Fuser fuser(function);
    for (uint32_t index = 0; index < function.instructions.size(); ++index) {
      const absl::string_view old = function.instructions[index].text;
      std::string fused = fuser.FusedText(index);
      if (!fused.empty()) changes[&old.front()] = {old.size(), std::move(fused)};
    }
  }
  std::string text;
  const char* done = module->text->data();
  for (const auto& [place, change] : changes) {
    text.append(done, place).append(change.second);
    done = place + change.first;
  }
  return text.append(done, module->text->data() + module->text->size());
}

}  // namespace davit::driver
