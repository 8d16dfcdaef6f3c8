// Jumps, masks, and the moves that carry values along them.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

template <typename T>
const Step* MoveUniform(const Step* step, Workgroup& workgroup) {
  Splat(*Lanes<T>(workgroup, step->operands[0]).Of(0), Lanes<T>(workgroup, step->result).Of(0));
  return step + 1;
}

template <typename T, bool kMasked>
const Step* MoveVarying(const Step* step, Workgroup& workgroup) {
  const Lanes<T> result(workgroup, step->result);
  const Lanes<T> source(workgroup, step->operands[0]);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    T* to = result.Of(subgroup);
    const T* from = source.Of(subgroup);
    if (kMasked && active != kAllLanes) {
      for (Mask left = active; left != 0; left &= left - 1) {
        const int lane = std::countr_zero(left);
        to[lane] = from[lane];
      }
    } else {
      CopyLanes(from, to);
    }
  }
  return step + 1;
}

template <typename T>
const Step* ReadFact(const Step* step, Workgroup& workgroup) {
  Splat(static_cast<T>(workgroup.facts[step->detail]), Lanes<T>(workgroup, step->result).Of(0));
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
  Splat(RegionOf(workgroup.case_tables[step->detail], selector),
        Lanes<uint32_t>(workgroup, step->result).Of(0));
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
  static constexpr Masks kNoLanes = {};
  CopyLanes(kNoLanes.data(), MasksOf(step, workgroup, 0));
  return step + 1;
}

const Step* Fork(const Step* step, Workgroup& workgroup) {
  CopyLanes(workgroup.active.data(), MasksOf(step, workgroup, 1));
  return Clear(step, workgroup);
}

const Step* Take(const Step* step, Workgroup& workgroup) {
  Mask* waiting = MasksOf(step, workgroup, 0);
  const Lanes<uint8_t> condition(workgroup, step->operands[1]);
  const size_t subgroups = workgroup.subgroups;
  Mask any = 0;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    Mask taken = waiting[subgroup];
    if (taken != 0) taken &= TrueLanes(condition.Of(subgroup));
    waiting[subgroup] ^= taken;
    workgroup.active[subgroup] = taken;
    any |= taken;
  }
  return step + (any != 0 ? 1 : step->jump);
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
  return ForWidthOf(type, [&]<typename T>(T) {
    if (shape == Shape::kUniform) return CompiledFor<MoveUniform<T>>(set);
    return masked ? CompiledFor<MoveVarying<T, true>>(set)
                  : CompiledFor<MoveVarying<T, false>>(set);
  });
}

Handler FactHandler(InstructionSet set, ir::Type type) {
  return ForWordOf(type, [&]<typename T>(T) { return CompiledFor<ReadFact<T>>(set); });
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
      return CompiledFor<Clear>(set);
    case Control::kFork:
      return CompiledFor<Fork>(set);
    case Control::kTake:
      return Take;
    case Control::kArrive:
      return Arrive;
    case Control::kResume:
      break;
  }
  return Resume;
}

}  // namespace davit::null
