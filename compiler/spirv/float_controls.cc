#include "compiler/spirv/float_controls.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// Of FPFastMathMode. Older SPIRV-Headers lack most of the names.
constexpr uint32_t kFastFlag = 0x10;  // Stands for all the others.
constexpr uint32_t kContractFlag = 0x10000;
// NotNaN, NotInf, NSZ, AllowRecip; AllowContract, AllowReassoc, AllowTransform.
constexpr uint32_t kEveryFlag = 0x7000f;

bool FlagsAllow(std::optional<uint32_t> flags, uint32_t wanted) {
  return !flags || (*flags & kFastFlag) != 0 || (*flags & wanted) == wanted;
}

bool DecorationsAllowFastMath(const Binary& binary, Id function) {
  absl::flat_hash_set<Id> seen = {function};
  std::vector<Id> pending = {function};
  while (!pending.empty()) {
    const Function& next = binary.FunctionAt(pending.back());
    pending.pop_back();
    for (const Id label : next.blocks) {
      for (const Instruction& instruction : binary.BlockAt(label).body) {
        if (instruction.size() < 4 || instruction.op() == spv::Op::OpLine) continue;
        const auto flags = binary.Decoration(instruction.result(), spv::Decoration::FPFastMathMode);
        if (!FlagsAllow(flags, kEveryFlag)) return false;
        if (instruction.op() == spv::Op::OpFunctionCall && seen.insert(instruction[3]).second) {
          pending.push_back(instruction[3]);
        }
      }
    }
  }
  return true;
}

}  // namespace

FloatControls::FloatControls(const Binary& binary, Id function) {
  for (const Instruction& instruction : binary.globals()) {
    if (instruction.op() != spv::Op::OpExecutionMode || instruction[1] != function) continue;
    const auto mode = static_cast<spv::ExecutionMode>(instruction[2]);
    if (Takes(mode)) Take(mode, instruction[3]);
  }
}

bool FloatControls::Takes(spv::ExecutionMode mode) {
  return mode >= spv::ExecutionMode::DenormPreserve && mode <= spv::ExecutionMode::RoundingModeRTZ;
}

void FloatControls::Take(spv::ExecutionMode mode, uint32_t bits) {
  const ir::Type type = ir::FloatType(bits);
  if (ir::BitsOf(type) != bits) {
    RefuseInvalid(absl::StrCat("the execution mode ", NameOf(mode), " is for floats of ", bits,
                               " bits; use 16, 32 or 64"));
  }
  Width& width = widths_[static_cast<size_t>(type)];
  if (mode == spv::ExecutionMode::RoundingModeRTZ) width.rounding = ir::Rounding::kTowardZero;
  if (mode == spv::ExecutionMode::DenormPreserve) width.preserves = true;
  if (mode == spv::ExecutionMode::DenormFlushToZero) {
    width.flushes = true;
  } else {
    wants_exact_results_ = true;
  }
  if (width.flushes && width.preserves) {
    RefuseInvalid(absl::StrCat("DenormPreserve and DenormFlushToZero are both set for floats of ",
                               bits, " bits; keep one"));
  }
}

void FloatControls::SetFastMathDefault(ir::Type type, uint32_t flags) {
  has_fast_math_defaults_ = true;
  widths_[static_cast<size_t>(type)].fast_math_flags = flags;
}

// Once one type has a default, a type without one has no flags.
std::optional<uint32_t> FloatControls::DefaultFlags(ir::Type type) const {
  return has_fast_math_defaults_ ? std::optional(Of(type).fast_math_flags) : std::nullopt;
}

// The halves are not values of the program, whose only floats may have 32 bits.
bool FloatControls::FlushesPackedHalves() const {
  return Flushes(ir::Type::kF16) || (Flushes(ir::Type::kF32) && !Of(ir::Type::kF16).preserves);
}

bool FloatControls::MayFuse(const Binary& binary, Id result, ir::Type type) const {
  if (binary.Decoration(result, spv::Decoration::NoContraction)) return false;
  const auto own = binary.Decoration(result, spv::Decoration::FPFastMathMode);
  return FlagsAllow(own ? own : DefaultFlags(type), kContractFlag);
}

bool FloatControls::AllowFastMath(const Binary& binary, Id function) const {
  // Doubles have no approximations, so their default does not count.
  const auto forbids = [&](const Instruction& type) {
    return type.op() == spv::Op::OpTypeFloat && type[2] != 64 &&
           !FlagsAllow(DefaultFlags(ir::FloatType(type[2])), kEveryFlag);
  };
  return !wants_exact_results_ && std::ranges::none_of(binary.globals(), forbids) &&
         DecorationsAllowFastMath(binary, function);
}

bool FloatControls::NeedCapability() const {
  return std::ranges::any_of(widths_, [](const Width& width) {
    return width.flushes || width.rounding != ir::Rounding::kNearest;
  });
}

}  // namespace davit::spirv
