// Builds SSA on demand. Instructions are numbered in program order, so the store that reaches a
// load is found by a binary search and a climb through the nesting; a result or a loop parameter is
// added only where a load needs it. Time is about linear in the accesses and in what is added.

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

// The type at each offset that is accessed, by object; empty for one that cannot be promoted.
std::vector<std::map<uint64_t, Type>> FindPromotable(const Module& module) {
  std::vector<std::map<uint64_t, Type>> types(module.objects.size());
  std::vector<bool> stays(module.objects.size());
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    if (!IsAccess(instruction.op) || module.ObjectOf(instruction).space != Space::kPrivate) return;
    const Access& access = instruction.access;
    const Type type = module.AccessType(instruction);
    if (access.stride != 0 || access.extent > module.ObjectOf(instruction).size ||
        Module::AccessCount(instruction) != 1 ||
        types[access.object].emplace(access.offset, type).first->second != type) {
      stays[access.object] = true;
    }
  });
  for (size_t object = 0; object < types.size(); ++object) {
    uint64_t end = 0;
    for (const auto& [offset, type] : types[object]) {
      if (offset < end) stays[object] = true;
      end = offset + BytesOf(type);
    }
    if (stays[object]) types[object].clear();
  }
  return types;
}

class Promoter {
 public:
  explicit Promoter(Module& module)
      : module_(module),
        promotable_(FindPromotable(module)),
        constructs_(module.label_count()),
        loaded_(module.value_count()),
        substitution_(module) {}

  bool Run() {
    if (std::ranges::all_of(promotable_, [](const auto& types) { return types.empty(); })) {
      return false;
    }
    Survey(module_.body, kKernelLabel);
    for (const Load& load : loads_) loaded_[load.result.id] = ValueAt(load.slot, load.place);
    for (; !unfilled_.empty(); unfilled_.pop_front()) FillIn(unfilled_.front());
    Rewrite(module_.body);
    return true;
  }

 private:
  struct Place {
    uint32_t position = 0;
    uint32_t region = 0;
  };
  struct RegionSpan {
    uint32_t first_position = 0;
    Label owner = kKernelLabel;
  };
  struct Jump {
    Instruction* instruction = nullptr;
    Place place;
  };
  struct Construct {
    Instruction* instruction = nullptr;
    Place place;
    uint32_t end_position = 0;
    std::vector<Jump> exits;
    Jump repeat;
  };
  struct Store {
    Place place;
    Value value;
  };
  // One scalar of one object.
  struct Slot {
    Type type = Type::kBool;
    std::vector<Store> stores;
  };
  struct Load {
    uint32_t slot = 0;
    Place place;
    Value result;
  };
  // A result of a construct, or a parameter of a loop, that carries a slot.
  struct Carrier {
    Label label = 0;
    uint32_t slot = 0;
    bool is_parameter = false;
  };

  bool IsPromoted(const Instruction& instruction) const {
    return IsAccess(instruction.op) && !promotable_[instruction.access.object].empty();
  }

  void NoteAccess(const Instruction& instruction, Place place) {
    const auto [entry, is_new] = slot_numbers_.emplace(
        std::pair(instruction.access.object, instruction.access.offset), slots_.size());
    if (is_new) slots_.push_back({.type = module_.AccessType(instruction)});
    if (instruction.op == Op::kLoad) {
      loads_.push_back({.slot = entry->second, .place = place, .result = instruction.result()});
    } else {
      slots_[entry->second].stores.push_back({.place = place, .value = instruction.operands[1]});
    }
  }

  void Survey(Region& region, Label owner) {
    const auto number = static_cast<uint32_t>(regions_.size());
    regions_.push_back({.first_position = next_position_, .owner = owner});
    for (Instruction& instruction : region.body) {
      const Place place = {.position = next_position_++, .region = number};
      if (IsPromoted(instruction)) NoteAccess(instruction, place);
      Construct& construct = constructs_[instruction.label];
      if (instruction.op == Op::kExit) construct.exits.push_back({&instruction, place});
      if (instruction.op == Op::kRepeat) construct.repeat = {&instruction, place};
      if (!IsConstruct(instruction.op)) continue;
      construct.instruction = &instruction;
      construct.place = place;
      for (Region& inner : instruction.regions) Survey(inner, instruction.label);
      construct.end_position = next_position_;
    }
  }

  // The last store to the slot from `first` up to but not at `end`.
  const Store* LastStore(uint32_t slot, uint32_t first, uint32_t end) const {
    const std::vector<Store>& stores = slots_[slot].stores;
    const auto after = std::ranges::partition_point(
        stores, [&](const Store& store) { return store.place.position < end; });
    if (after == stores.begin() || std::prev(after)->place.position < first) return nullptr;
    return &*std::prev(after);
  }

  Value ValueAt(uint32_t slot, Place place) {
    while (true) {
      const RegionSpan& region = regions_[place.region];
      if (const Store* store = LastStore(slot, region.first_position, place.position)) {
        if (store->place.region == place.region) return store->value;
        Label around = regions_[store->place.region].owner;
        while (constructs_[around].place.region != place.region) {
          around = regions_[constructs_[around].place.region].owner;
        }
        return Carried({.label = around, .slot = slot});
      }
      if (region.owner == kKernelLabel) return module_.Constant(slots_[slot].type, 0);
      const Construct& owner = constructs_[region.owner];
      if (owner.repeat.instruction != nullptr &&
          LastStore(slot, owner.place.position, owner.end_position) != nullptr) {
        return Carried({.label = region.owner, .slot = slot, .is_parameter = true});
      }
      place = owner.place;
    }
  }

  Value Carried(const Carrier& carrier) {
    Value& value = carried_[{carrier.label, carrier.slot, carrier.is_parameter}];
    if (!value) {
      value = module_.NewValue(slots_[carrier.slot].type);
      Instruction& construct = *constructs_[carrier.label].instruction;
      (carrier.is_parameter ? construct.regions[0].parameters : construct.results).push_back(value);
      unfilled_.push_back(carrier);
    }
    return value;
  }

  // Carriers are filled in the order of their making, which keeps operands in step with them.
  void FillIn(const Carrier& carrier) {
    const Construct& construct = constructs_[carrier.label];
    const auto supply = [&](const Jump& jump) {
      const Value value = ValueAt(carrier.slot, jump.place);
      jump.instruction->operands.push_back(value);
    };
    if (carrier.is_parameter) {
      supply({construct.instruction, construct.place});
      supply(construct.repeat);
    } else {
      std::ranges::for_each(construct.exits, supply);
    }
  }

  void Rewrite(Region& region) {
    for (Instruction& instruction : region.body) {
      substitution_.Apply(instruction);
      if (instruction.op == Op::kLoad && IsPromoted(instruction)) {
        substitution_.Replace(instruction.result(), loaded_[instruction.result().id]);
      }
      for (Region& inner : instruction.regions) Rewrite(inner);
    }
    std::erase_if(region.body, [&](const Instruction& each) { return IsPromoted(each); });
  }

  Module& module_;
  const std::vector<std::map<uint64_t, Type>> promotable_;
  uint32_t next_position_ = 0;
  std::vector<RegionSpan> regions_;
  std::vector<Construct> constructs_;  // By label.
  std::vector<Slot> slots_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, uint32_t> slot_numbers_;  // By object, offset.
  std::vector<Load> loads_;
  std::vector<Value> loaded_;  // By a load's result.
  absl::flat_hash_map<std::tuple<Label, uint32_t, bool>, Value> carried_;
  std::deque<Carrier> unfilled_;
  Substitution substitution_;
};

}  // namespace

bool PromoteVariables(Module& module) { return Promoter(module).Run(); }

}  // namespace davit::ir
