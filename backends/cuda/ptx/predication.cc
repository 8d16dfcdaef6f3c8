#include "backends/cuda/ptx/predication.h"

#include <algorithm>
#include <string>

#include "backends/cuda/ptx/arithmetic.h"

namespace davit::ptx {
namespace {

// In both sides together. Invocations that would have skipped them all still issue them.
constexpr int kMostPredicated = 12;

bool FitsPredicated(const ir::Instruction& branch, int& room) {
  if (branch.op != ir::Op::kIf) return false;
  for (const ir::Region& region : branch.regions) {
    if (region.body.back().label != branch.label) return false;
    for (size_t i = 0; i + 1 < region.body.size(); ++i) {
      const ir::Instruction& inner = region.body[i];
      const bool is_plain_access = ir::IsAccess(inner.op) && inner.access.scope == ir::Scope::kNone;
      if (--room < 0) return false;
      if (!ir::IsCheap(inner.op) && !is_plain_access && !FitsPredicated(inner, room)) return false;
    }
  }
  return true;
}

// A load that does not take place gives zero. So where the other side gives zero too, no select has
// to wait for the load.
bool IsLoadOrZero(const ir::Module& module, const ir::Instruction& branch, size_t side,
                  size_t result) {
  const ir::Value value = branch.regions[side].body.back().operands[result];
  const auto loads_it = [&](const ir::Instruction& instruction) {
    return instruction.op == ir::Op::kLoad && std::ranges::count(instruction.results, value) != 0;
  };
  return module.ConstantOf(branch.regions[1 - side].body.back().operands[result]) == 0 &&
         std::ranges::any_of(branch.regions[side].body, loads_it);
}

}  // namespace

bool CanPredicate(const ir::Instruction& construct) {
  int room = kMostPredicated;
  return FitsPredicated(construct, room);
}

void EmitPredicated(Writer& writer, Addressing& addressing, const ir::Instruction& branch,
                    absl::FunctionRef<void(const ir::Instruction&)> emit) {
  for (const size_t side : {0, 1}) {
    const ir::Region& region = branch.regions[side];
    if (region.body.size() == 1) continue;
    std::string condition = writer.Register(branch.operands[0]);
    if (side == 1) condition = writer.Compute(ir::Type::kBool, "not.pred", {condition});
    addressing.OnlyIf(condition, [&] {
      for (size_t i = 0; i + 1 < region.body.size(); ++i) {
        if (region.body[i].op == ir::Op::kIf) {
          EmitPredicated(writer, addressing, region.body[i], emit);
        } else {
          emit(region.body[i]);
        }
      }
    });
  }
  for (size_t i = 0; i < branch.results.size(); ++i) {
    const ir::Value if_true = branch.regions[0].body.back().operands[i];
    const ir::Value if_false = branch.regions[1].body.back().operands[i];
    if (IsLoadOrZero(writer.module(), branch, 0, i)) {
      writer.Move(writer.Register(branch.results[i]), if_true);
    } else if (IsLoadOrZero(writer.module(), branch, 1, i)) {
      writer.Move(writer.Register(branch.results[i]), if_false);
    } else {
      EmitArithmetic(writer, {.op = ir::Op::kSelect,
                              .operands = {branch.operands[0], if_true, if_false},
                              .results = {branch.results[i]}});
    }
  }
}

}  // namespace davit::ptx
