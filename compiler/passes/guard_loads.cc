// A checked load costs a comparison, often an addition, and a move to clear each result. A batch of
// them costs one comparison for each base instead:
//
//   block { if (all are inside) { the loads, unchecked; exit }  the loads as they were }
//
// Only the loads are repeated, so there is little more to assemble. They move up to the first, with
// the arithmetic of their indices.

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/analysis/affine.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/tiles.h"
#include "compiler/passes/load_places.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// Of results in one batch, since they are all live at once.
constexpr uint32_t kMostBatchedWords = 32;
// Instructions that a batch must save, to pay for its branch and its copy.
constexpr int kLeastSavedInLoop = 10;
constexpr int kLeastSavedOnce = 32;

// Whether `branch` loads for the iteration that `jump` starts. After a guard
// there, ptxas would copy the results, and so wait for them at once.
bool IsPrefetch(const Instruction& branch, const Instruction& jump) {
  if (branch.op != Op::kIf || branch.results.empty() || jump.op != Op::kRepeat) return false;
  const std::vector<Instruction>& body = branch.regions[0].body;
  const auto gives_first_result = [&](const Instruction& each) {
    return each.op == Op::kLoad && std::ranges::count(each.results, body.back().operands[0]) != 0;
  };
  return body.back().label == branch.label && std::ranges::any_of(body, gives_first_result) &&
         std::ranges::count(jump.operands, branch.result()) != 0;
}

// Likewise, of a load with no branch that starts the `rest` of a region.
bool IsBarePrefetch(absl::Span<const Instruction> rest) {
  return rest[0].op == Op::kLoad && rest.back().op == Op::kRepeat &&
         std::ranges::count(rest.back().operands, rest[0].result()) != 0 &&
         std::ranges::find(rest, Op::kBarrier, &Instruction::op) != rest.end();
}

class LoadGuard {
 public:
  LoadGuard(Module& module, bool buffers_small)
      : module_(module),
        buffers_small_(buffers_small),
        uses_tiles_(UsesTiles(module)),
        builder_(module),
        places_(module),
        late_in_(module.value_count()),
        needed_by_(module.value_count()) {}

  bool Run() {
    Guard(module_.body, /*in_loop=*/false);
    return found_;
  }

 private:
  // Loads that one comparison covers: (object, stride, base).
  using Family = std::tuple<uint32_t, uint64_t, Value>;
  struct Reach {
    int64_t lowest = INT64_MAX;  // Of the constants.
    int64_t end = INT64_MIN;     // In bytes from the base.
    Value first;                 // The base plus `lowest`.
    // The unchecked loads' indices, by their factor and inner terms.
    absl::flat_hash_map<std::pair<uint64_t, AffineSum::Terms>, Value> indices;
  };

  void Guard(Region& region, bool in_loop) {
    for (Instruction& each : region.body) {
      if (IsPrefetch(each, region.body.back())) continue;
      for (Region& inner : each.regions) Guard(inner, in_loop || each.op == Op::kLoop);
    }
    std::vector<Instruction> body = std::exchange(region.body, {});
    region.body.reserve(body.size());
    builder_.Fill(region, [&] {
      for (size_t start = 0; start < body.size();) {
        const absl::Span<Instruction> rest = absl::MakeSpan(body).subspan(start);
        const std::vector<Instruction*> loads =
            IsBarePrefetch(rest) ? std::vector<Instruction*>() : Gather(rest);
        const size_t count = loads.empty() ? 1 : loads.back() - rest.data() + 1;
        if (!loads.empty() && Saving(loads) >= (in_loop ? kLeastSavedInLoop : kLeastSavedOnce)) {
          EmitBatch(rest.first(count), loads);
        } else {
          for (Instruction& each : rest.first(count)) builder_.Append(std::move(each));
        }
        start += count;
      }
    });
  }

  static Family FamilyOf(const Instruction& load, const LoadPlace& place) {
    return {load.access.object, place.stride, place.base};
  }

  // In an object under 4 GiB, no index wraps between two that are near and inside.
  bool IsCandidate(const Instruction& load) const {
    if (load.op != Op::kLoad || !load.access.checked || load.access.scope != Scope::kNone) {
      return false;
    }
    const Space space = module_.ObjectOf(load).space;
    return (space == Space::kWorkgroup ? !uses_tiles_
                                       : space == Space::kBuffer && buffers_small_) &&
           module_.TypeOf(load.operands[0]) == Type::kI32 &&
           std::max(load.access.stride, load.access.extent) <= kLargestMovedOffset;
  }

  uint32_t WordsOf(const Instruction& load) const {
    return Module::AccessCount(load) * std::max(BytesOf(module_.AccessType(load)) / 4, 1U);
  }

  bool IsLate(Value value) const { return late_in_[value.id] == batch_; }

  // The loads that can move up to the first instruction; none unless that is one.
  std::vector<Instruction*> Gather(absl::Span<Instruction> rest) {
    std::vector<Instruction*> loads;
    if (!IsCandidate(rest[0])) return loads;
    ++batch_;
    uint32_t words = 0;
    bool wrote_buffer = false;
    bool wrote_workgroup = false;
    for (Instruction& each : rest) {
      const bool is_plain =
          (each.op == Op::kLoad || each.op == Op::kStore) && each.access.scope == Scope::kNone;
      if (!IsPure(each.op) && !is_plain) break;
      const Space space = is_plain ? module_.ObjectOf(each).space : Space::kParameters;
      const bool waits = std::ranges::any_of(each.operands, [&](Value v) { return IsLate(v); });
      if (IsCandidate(each)) {
        words += WordsOf(each);
        const bool follows_write = space == Space::kBuffer ? wrote_buffer : wrote_workgroup;
        if (waits || follows_write || words > kMostBatchedWords) break;
        loads.push_back(&each);
      } else if (each.op == Op::kStore) {
        wrote_buffer = wrote_buffer || IsDeviceMemory(space);
        wrote_workgroup = wrote_workgroup || space == Space::kWorkgroup;
      }
      if (!waits && space == Space::kParameters) continue;
      for (const Value result : each.results) late_in_[result.id] = batch_;
    }
    return loads;
  }

  int Saving(const std::vector<Instruction*>& loads) const {
    std::set<Value> additions;
    std::set<std::tuple<uint32_t, uint64_t, Value, uint64_t>> checks;
    std::set<Family> families;
    size_t clears = 0;
    for (const Instruction* load : loads) {
      const Access& access = load->access;
      if (places_.definitions().ConstantIn(load->operands[0], Op::kAdd))
        additions.insert(load->operands[0]);
      checks.emplace(access.object, access.stride, load->operands[0], access.extent);
      families.insert(FamilyOf(*load, places_.Of(*load)));
      clears += (WordsOf(*load) + 1) / 2;  // One move clears a pair.
    }
    return static_cast<int>(additions.size() + checks.size() + clears - families.size());
  }

  void EmitBatch(absl::Span<Instruction> span, const std::vector<Instruction*>& loads) {
    found_ = true;
    for (const Instruction* load : loads) needed_by_[load->operands[0].id] = batch_;
    std::vector<bool> moved(span.size());
    for (size_t i = span.size(); i-- > 0;) {
      const auto is_needed = [&](Value value) { return needed_by_[value.id] == batch_; };
      moved[i] = std::ranges::any_of(span[i].results, is_needed);
      if (!moved[i]) continue;
      for (const Value operand : span[i].operands) needed_by_[operand.id] = batch_;
    }
    for (size_t i = 0; i < span.size(); ++i) {
      if (moved[i]) builder_.Append(std::move(span[i]));
    }
    EmitBlock(loads);
    for (const Instruction* load : loads) moved[load - span.data()] = true;
    for (size_t i = 0; i < span.size(); ++i) {
      if (!moved[i]) builder_.Append(std::move(span[i]));
    }
  }

  Value IsInside(const Family& family, Reach& reach) {
    const auto [object, stride, base] = family;
    reach.first = builder_.Emit(Op::kAdd, base,
                                builder_.Constant(Type::kI32, static_cast<uint64_t>(reach.lowest)));
    const Access whole = {
        .object = object,
        .stride = std::max<uint64_t>(stride, 1),
        .extent = static_cast<uint64_t>(reach.end) - static_cast<uint64_t>(reach.lowest) * stride};
    return builder_.Emit(Op::kULt, reach.first, builder_.LimitOf(whole));
  }

  Value IndexOf(const LoadPlace& place, Value block) {
    const auto product = [&](Value value, uint64_t factor) {
      return builder_.Emit(Op::kMul, value, builder_.Constant(Type::kI32, factor));
    };
    Value index = builder_.Word(0);
    for (const auto& [value, factor] : place.inner) {
      index = builder_.Emit(Op::kAdd, index, product(value, factor));
    }
    return builder_.Emit(Op::kAdd, index, product(block, place.factor));
  }

  void DropCheck(Instruction& load, Reach& reach) {
    const LoadPlace place = places_.Of(load);
    Value& index = reach.indices[{place.factor, place.inner}];
    if (!index) index = IndexOf(place, reach.first);
    const uint64_t bytes = static_cast<uint64_t>(place.constant - reach.lowest) * place.stride;
    load.operands[0] = index;
    load.access.offset += bytes;
    load.access.extent += bytes;
    load.access.checked = false;
  }

  // So that the steps which only a check needs are not taken on the fast way too.
  Value IndexAgain(const Instruction& load) {
    const LoadPlace place = places_.Of(load);
    if (place.held) return IndexOf(place, builder_.Emit(places_.definitions().Of(place.held)));
    return builder_.Emit(Op::kAdd, place.base,
                         builder_.Word(static_cast<uint32_t>(place.constant)));
  }

  // A half leaves the block as an integer. ptxas would pack two into one register, and so wait for
  // both.
  Value NewResultFor(Value result) {
    const Type type = module_.TypeOf(result);
    return module_.NewValue(type == Type::kF16 ? Type::kI16 : type);
  }

  // Appends a copy of each load, as `edit` leaves it, and leaves `block` with their results.
  void EmitCopies(const std::vector<Instruction*>& loads, Label block,
                  absl::FunctionRef<void(Instruction&)> edit) {
    Values results;
    for (const Instruction* load : loads) {
      Instruction copy = *load;
      edit(copy);
      for (Value& result : copy.results) {
        result = NewResultFor(result);
        results.push_back(result);
      }
      builder_.Append(std::move(copy));
    }
    builder_.Exit(block, results);
  }

  void EmitBothWays(const std::vector<Instruction*>& loads, Label block) {
    std::map<Family, Reach> reaches;
    for (const Instruction* load : loads) {
      const LoadPlace place = places_.Of(*load);
      Reach& reach = reaches[FamilyOf(*load, place)];
      reach.lowest = std::min(reach.lowest, place.constant);
      reach.end = std::max(reach.end, place.constant * static_cast<int64_t>(place.stride) +
                                          static_cast<int64_t>(place.extent));
    }
    Value inside = builder_.Bool(true);
    for (auto& [family, reach] : reaches) {
      inside = builder_.Emit(Op::kAnd, IsInside(family, reach), inside);
    }
    Instruction branch = builder_.Make(Op::kIf, {inside});
    branch.label = module_.NewLabel();
    branch.regions.resize(2);
    builder_.Fill(branch.regions[0], [&] {
      EmitCopies(loads, block, [&](Instruction& load) {
        DropCheck(load, reaches[FamilyOf(load, places_.Of(load))]);
      });
    });
    builder_.Fill(branch.regions[1], [&] { builder_.Exit(branch.label); });
    builder_.Append(std::move(branch));
    absl::flat_hash_map<Value, Value> indices;
    EmitCopies(loads, block, [&](Instruction& load) {
      Value& index = indices[load.operands[0]];
      if (!index) index = IndexAgain(load);
      load.operands[0] = index;
    });
  }

  void EmitBlock(const std::vector<Instruction*>& loads) {
    builder_.set_location(loads[0]->location);
    Instruction block = builder_.Make(Op::kBlock);
    block.label = module_.NewLabel();
    block.regions.resize(1);
    builder_.Fill(block.regions[0], [&] { EmitBothWays(loads, block.label); });
    std::vector<Instruction> casts;
    for (const Instruction* load : loads) {
      for (const Value result : load->results) {
        const bool is_half = module_.TypeOf(result) == Type::kF16;
        block.results.push_back(is_half ? NewResultFor(result) : result);
        if (!is_half) continue;
        casts.push_back(builder_.Make(Op::kBitcast, {block.results.back()}));
        casts.back().results = {result};
      }
    }
    builder_.Append(std::move(block));
    for (Instruction& cast : casts) builder_.Append(std::move(cast));
  }

  Module& module_;
  const bool buffers_small_;
  const bool uses_tiles_;  // Then loads from workgroup memory stay where LowerTiles looks for them.
  Builder builder_;
  const LoadPlaces places_;
  uint32_t batch_ = 0;  // Counts them from one.
  // By value: the last batch in which it cannot move up, and the last whose indices it is part of.
  std::vector<uint32_t> late_in_;
  std::vector<uint32_t> needed_by_;
  bool found_ = false;
};

}  // namespace

bool GuardLoads(Module& module, bool buffers_small) {
  return LoadGuard(module, buffers_small).Run();
}

}  // namespace davit::ir
