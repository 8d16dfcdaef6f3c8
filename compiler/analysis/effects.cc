#include "compiler/analysis/effects.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/checked.h"

namespace davit::ir {
namespace {

class EffectFinder {
 public:
  explicit EffectFinder(const Module& module)
      : module_(module), used_(module.value_count()), shared_(module.objects.size()) {
    effects_.objects.resize(module.objects.size());
    ForEachInstruction(module.body, [&](const Instruction& instruction) {
      for (const Value operand : instruction.operands) used_[operand.id] = true;
    });
  }

  Effects Run() {
    Walk(module_.body, /*in_loop=*/false);
    for (size_t object = 0; object < shared_.size(); ++object) {
      if (effects_.objects[object].written && OrderShows(shared_[object])) {
        effects_.deterministic = false;
      }
    }
    return std::move(effects_);
  }

 private:
  // The accesses to one object that may happen in any order, without that being a race.
  struct Shared {
    bool observed = false;  // Some result depends on which access came first.
    // Atomics, as (stride, offset, operation, bytes).
    std::set<std::tuple<uint64_t, uint64_t, Op, uint32_t>> updates;
  };

  // Updates of one kind commute. Two kinds do not, unless they go to different words.
  static bool OrderShows(const Shared& shared) {
    if (shared.observed) return true;
    if (shared.updates.empty()) return false;
    const auto& [first_stride, first_offset, first_op, first_bytes] = *shared.updates.begin();
    bool one_kind = true;
    bool apart = true;
    uint64_t end = 0;
    for (const auto& [stride, offset, op, bytes] : shared.updates) {
      one_kind = one_kind && op == first_op && bytes == first_bytes;
      apart = apart && stride == first_stride && offset >= end;
      end = offset + bytes;
      apart = apart && (stride == 0 || end <= stride);
    }
    return !one_kind && !apart;
  }

  void NoteAccess(const Instruction& instruction, bool in_loop) {
    const Access& access = instruction.access;
    const uint32_t bytes = BytesOf(module_.AccessType(instruction));
    ObjectUse& use = effects_.objects[access.object];
    if (use.first_use.line == 0) use.first_use = instruction.location;
    use.read = use.read || instruction.op != Op::kStore;
    use.written = use.written || IsWrite(instruction.op);
    use.in_loop = use.in_loop || in_loop;
    use.alignment = std::max(use.alignment, bytes);
    if (module_.ObjectOf(instruction).space == Space::kAddressed) {
      effects_.deterministic = false;
      effects_.uses_addresses = true;
      effects_.writes_addresses = effects_.writes_addresses || IsWrite(instruction.op);
    }
    if (access.scope == Scope::kNone) return;

    use.atomic = true;
    Shared& shared = shared_[access.object];
    // A sum of floats rounds differently in another order.
    if (FormOf(instruction.op) != Form::kAtomic || instruction.op == Op::kAtomicFAdd ||
        instruction.op == Op::kAtomicExchange || instruction.op == Op::kAtomicCompareExchange ||
        used_[instruction.result().id]) {
      shared.observed = true;
    } else {
      shared.updates.emplace(access.stride, access.offset, instruction.op, bytes);
    }
  }

  void Walk(const Region& region, bool in_loop) {
    for (const Instruction& instruction : region.body) {
      if (IsAccess(instruction.op)) NoteAccess(instruction, in_loop);
      if (instruction.op == Op::kPrint || IsOfUnit(instruction.op)) effects_.deterministic = false;
      if (instruction.op == Op::kSize) effects_.objects[instruction.access.object].measured = true;
      for (const Region& inner : instruction.regions) {
        Walk(inner, in_loop || instruction.op == Op::kLoop);
      }
    }
  }

  const Module& module_;
  std::vector<bool> used_;      // By value.
  std::vector<Shared> shared_;  // By object.
  Effects effects_;
};

// Whether it writes device memory, or may let another invocation's writes show.
bool Unsettles(const Module& module, const Instruction& instruction) {
  if (instruction.op == Op::kFence) return instruction.access.scope == Scope::kDevice;
  return IsAccess(instruction.op) &&
         (instruction.access.scope != Scope::kNone ||
          (IsWrite(instruction.op) && IsDeviceMemory(module.ObjectOf(instruction).space)));
}

// Marks the objects that the region loads after anything that unsettles, given whether something
// before it has. Returns whether something has by its end. No barrier orders two sides of a branch.
bool MarkLateLoads(const Module& module, const Region& region, bool unsettled,
                   std::vector<bool>& late) {
  for (const Instruction& each : region.body) {
    unsettled = unsettled || Unsettles(module, each);
    if (unsettled && IsAccess(each.op) && each.op != Op::kStore) late[each.access.object] = true;
    const bool before = unsettled;
    for (const Region& inner : each.regions) {
      if (!MarkLateLoads(module, inner, before, late)) continue;
      if (each.op == Op::kLoop && !before) MarkLateLoads(module, inner, true, late);
      unsettled = true;
    }
  }
  return unsettled;
}

}  // namespace

std::vector<bool> FindSteadyBuffers(const Module& module, bool buffers_disjoint) {
  std::vector<bool> steady = FindReadOnlyBuffers(module, FindEffects(module), buffers_disjoint);
  std::vector<bool> late(steady.size());
  MarkLateLoads(module, module.body, /*unsettled=*/false, late);
  for (size_t i = 0; i < steady.size(); ++i) {
    if (!late[i] && module.objects[i].space == Space::kBuffer) steady[i] = true;
  }
  return steady;
}

Effects FindEffects(const Module& module) { return EffectFinder(module).Run(); }

std::vector<bool> FindReadOnlyBuffers(const Module& module, const Effects& effects,
                                      bool buffers_disjoint) {
  std::vector<bool> read_only(module.objects.size());
  if (!buffers_disjoint || effects.writes_addresses) return read_only;
  for (size_t i = 0; i < read_only.size(); ++i) {
    const ObjectUse& use = effects.objects[i];
    read_only[i] = module.objects[i].space == Space::kBuffer && !use.written && !use.atomic;
  }
  return read_only;
}

Layout LayOut(const Module& module, const Effects& effects, Space space) {
  Layout layout;
  layout.offsets.resize(module.objects.size());
  for (const bool sized : {true, false}) {
    for (size_t index = 0; index < module.objects.size(); ++index) {
      const Object& object = module.objects[index];
      if (object.space != space || object.size.has_value() != sized) continue;
      if (!effects.objects[index].accessed()) continue;
      layout.offsets[index] = layout.static_bytes;
      layout.static_bytes =
          RoundUp(SaturatingAdd(layout.static_bytes, object.size.value_or(0)), 16);
    }
  }
  return layout;
}

}  // namespace davit::ir
