// Jumps, masks, and the moves that carry values along them.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

template <typename T>
const Step* MoveUniform(const Step* step, Workgroup& workgroup) {
  *Lanes<T>(workgroup, step->result).Of(0) = *Lanes<T>(workgroup, step->operands[0]).Of(0);
  return step + 1;
}

template <typename T>
const Step* ReadFact(const Step* step, Workgroup& workgroup) {
  *Lanes<T>(workgroup, step->result).Of(0) = static_cast<T>(workgroup.facts[step->detail]);
  return step + 1;
}

uint32_t RegionOf(const CaseTable& table, uint64_t selector) {
  const auto found = std::partition_point(table.regions.begin(), table.regions.end(),
                                          [=](const auto& row) { return row.first < selector; });
  return found != table.regions.end() && found->first == selector ? found->second
                                                                  : table.default_region;
}

template <typename T>
const Step* FindCaseUniform(const Step* step, Workgroup& workgroup) {
  const T selector = *Lanes<T>(workgroup, step->operands[0]).Of(0);
  *Lanes<uint32_t>(workgroup, step->result).Of(0) =
      RegionOf(workgroup.case_tables[step->detail], selector);
  return step + 1;
}

template <typename T>
const Step* FindCaseVarying(const Step* step, Workgroup& workgroup) {
  const Lanes<uint32_t> result(workgroup, step->result);
  const Lanes<T> selector(workgroup, step->operands[0]);
  const CaseTable& table = workgroup.case_tables[step->detail];
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    for (Mask left = workgroup.active[subgroup]; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      result.Of(subgroup)[lane] = RegionOf(table, selector.Of(subgroup)[lane]);
    }
  }
  return step + 1;
}

const Step* End(const Step* /*step*/, Workgroup& /*workgroup*/) { return nullptr; }

const Step* Jump(const Step* step, Workgroup& /*workgroup*/) { return step + step->jump; }

const Step* JumpUnless(const Step* step, Workgroup& workgroup) {
  return step + (*Lanes<uint8_t>(workgroup, step->operands[0]).Of(0) != 0 ? 1 : step->jump);
}

const Step* Skip(const Step* step, Workgroup& workgroup) {
  return step + 1 + *Lanes<uint32_t>(workgroup, step->operands[0]).Of(0);
}

Mask* MasksOf(const Step* step, const Workgroup& workgroup, size_t operand) {
  return Lanes<Mask>(workgroup, step->operands[operand]).Of(0);
}

const Step* Clear(const Step* step, Workgroup& workgroup) {
  std::fill_n(MasksOf(step, workgroup, 0), Masks().size(), 0);
  return step + 1;
}

const Step* Fork(const Step* step, Workgroup& workgroup) {
  std::copy(workgroup.active.begin(), workgroup.active.end(), MasksOf(step, workgroup, 1));
  return Clear(step, workgroup);
}

const Step* Join(const Step* step, Workgroup& workgroup) {
  const Mask* arrived = MasksOf(step, workgroup, 0);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    workgroup.active[subgroup] |= arrived[subgroup];
  }
  return step + step->jump;
}

const Step* Arrive(const Step* step, Workgroup& workgroup) {
  Mask* arrived = MasksOf(step, workgroup, 0);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    arrived[subgroup] |= workgroup.active[subgroup];
  }
  return step + step->jump;
}

const Step* Resume(const Step* step, Workgroup& workgroup) {
  const Mask* masks = MasksOf(step, workgroup, 0);
  const size_t subgroups = workgroup.subgroups;
  Mask any = 0;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    any |= masks[subgroup];
    workgroup.active[subgroup] = masks[subgroup];
  }
  return step + (any != 0 ? 1 : step->jump);
}

}  // namespace

Handler MoveHandler(InstructionSet set, ir::Type type, Shape shape, bool masked) {
  if (shape == Shape::kVarying) return VectorStepsOf(set).move(type, masked);
  return ForWidthOf(type, [&]<typename T>(T) -> Handler { return MoveUniform<T>; });
}

Handler FactHandler(ir::Type type) {
  return ForWordOf(type, [&]<typename T>(T) -> Handler { return ReadFact<T>; });
}

Handler CaseHandler(ir::Type selector, Shape shape) {
  return ForWidthOf(selector, [&]<typename T>(T) -> Handler {
    return shape == Shape::kUniform ? FindCaseUniform<T> : FindCaseVarying<T>;
  });
}

Handler ControlHandler(InstructionSet set, Control control) {
  switch (control) {
    case Control::kEnd:
      return End;
    case Control::kJump:
      return Jump;
    case Control::kJumpUnless:
      return JumpUnless;
    case Control::kSkip:
      return Skip;
    case Control::kClear:
      return Clear;
    case Control::kFork:
      return Fork;
    case Control::kTake:
      return VectorStepsOf(set).take;
    case Control::kBranch:
      return VectorStepsOf(set).branch;
    case Control::kJoin:
      return Join;
    case Control::kArrive:
      return Arrive;
    case Control::kResume:
      break;
  }
  return Resume;
}

}  // namespace davit::null
