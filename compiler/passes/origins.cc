// Gives each value that may be uninitialised a shadow, and carries that along jumps and through
// private objects. The bits of integers are all followed, and left for dead code removal to drop.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "compiler/analysis/definitions.h"
#include "compiler/analysis/taint.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/checks.h"
#include "compiler/passes/origin_rules.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/tidy.h"

namespace davit::ir {
namespace {

class OriginTracker {
 public:
  explicit OriginTracker(Module& module)
      : module_(module),
        builder_(module),
        tainted_(FindTainted(module)),
        definitions_(module),
        rules_(builder_),
        receivers_(module.label_count()),
        objects_(module.objects.size()) {}

  void Run() {
    AddShadowObjects();
    Rewrite(module_.body);
  }

 private:
  // A construct's own, without shadows.
  struct Receivers {
    Values results;
    Values parameters;
  };
  struct ShadowObjects {
    uint32_t origins = 0;
    uint32_t scale = 1;
    uint32_t bits = 0;
  };

  void AddShadowObjects() {
    ForEachInstruction(module_.body, [&](const Instruction& each) {
      if (!IsAccess(each.op)) return;
      uint32_t& scale = objects_[each.access.object].scale;
      scale = std::max(scale, kOriginBytes / BytesOf(module_.AccessType(each)));
    });
    for (size_t object = 0; object < objects_.size(); ++object) {
      if (!tainted_.objects[object]) continue;
      const uint64_t size = module_.objects[object].size.value_or(0);
      ShadowObjects& shadows = objects_[object];
      shadows.origins = static_cast<uint32_t>(module_.objects.size());
      shadows.bits = shadows.origins + 1;
      module_.objects.push_back(
          {.name = "origins", .size = SaturatingMultiply(size, shadows.scale)});
      module_.objects.push_back({.name = "bits", .size = size});
    }
  }

  void Rewrite(Region& region) {
    const size_t used_outside = used_.size();
    std::vector<Instruction> body = std::exchange(region.body, {});
    builder_.Fill(region, [&] {
      for (Instruction& instruction : body) {
        builder_.set_location(instruction.location);
        Shadow(instruction);
        builder_.Append(std::move(instruction));
      }
    });
    for (; used_.size() > used_outside; used_.pop_back()) {
      rules_.Set(used_.back().first, used_.back().second);
    }
  }

  // Adds the shadows of those `values` that go to tainted receivers.
  void Pass(Values& values, const Values& receivers) {
    for (size_t i = 0; i < receivers.size(); ++i) {
      if (!tainted_.values[receivers[i].id]) continue;
      const Value value = values[i];
      values.push_back(rules_.Origin(value));
      if (IsInteger(module_.TypeOf(value))) values.push_back(rules_.Bits(value));
    }
  }

  // Adds the values that receive what Pass adds, and returns those that were there.
  Values Receive(Values& receivers) {
    Values own = receivers;
    for (const Value value : own) {
      if (!tainted_.values[value.id]) continue;
      const Type type = module_.TypeOf(value);
      OriginRules::Shadow shadow = {.origin = module_.NewValue(Type::kI32)};
      receivers.push_back(shadow.origin);
      if (IsInteger(type)) {
        shadow.bits = module_.NewValue(type);
        receivers.push_back(shadow.bits);
      }
      rules_.Set(value, shadow);
    }
    return own;
  }

  void ShadowConstruct(Instruction& construct) {
    Receivers& receivers = receivers_[construct.label];
    receivers.results = Receive(construct.results);
    receivers.parameters = Receive(construct.regions[0].parameters);
    Pass(construct.operands, receivers.parameters);
    for (Region& region : construct.regions) Rewrite(region);
  }

  void ShadowAccess(const Instruction& instruction) {
    const ShadowObjects& shadows = objects_[instruction.access.object];
    const Access origins = ScaledAccess(instruction.access, shadows.origins, shadows.scale);
    Access bits = instruction.access;
    bits.object = shadows.bits;
    const Value index = instruction.operands[0];
    const Type type = module_.AccessType(instruction);
    if (instruction.op == Op::kStore) {
      builder_.Store(index, origins, rules_.Origin(instruction.operands[1]));
      if (IsInteger(type)) builder_.Store(index, bits, rules_.Bits(instruction.operands[1]));
      return;
    }
    rules_.Set(instruction.result(),
               {.origin = builder_.Load(Type::kI32, index, origins),
                .bits = IsInteger(type) ? builder_.Load(type, index, bits) : Value{}});
  }

  // Has the instruction give `value`, in a way that folding sees through.
  void Become(Instruction& instruction, Value value) {
    instruction.op = Op::kSelect;
    instruction.operands = {builder_.Bool(true), value, value};
  }

  // One report is enough. Without this, a branch that became a select would give a second.
  void NoteUse(Value value) {
    if (!tainted_.values[value.id]) return;
    used_.emplace_back(value, rules_.ShadowOf(value));
    rules_.Set(value, {});
    if (definitions_.ConstantIn(value, Op::kXor)) NoteUse(definitions_.Of(value).operands[0]);
  }

  void Shadow(Instruction& instruction) {
    const Op op = instruction.op;
    if (IsConstruct(op)) {
      ShadowConstruct(instruction);
    } else if (IsJump(op)) {
      const Receivers& receivers = receivers_[instruction.label];
      Pass(instruction.operands, op == Op::kExit ? receivers.results : receivers.parameters);
    } else if (IsAccess(op)) {
      if (tainted_.objects[instruction.access.object]) ShadowAccess(instruction);
    } else if (op == Op::kOrigin) {
      const Value value = instruction.operands[0];
      Become(instruction, rules_.Origin(value));
      NoteUse(value);
    } else if (op == Op::kWholeOrigin) {
      Become(instruction, rules_.WholeOrigin(instruction.operands[0]));
    } else if (!instruction.results.empty() && tainted_.values[instruction.result().id]) {
      rules_.Follow(instruction);
      if (op == Op::kTaint) Become(instruction, instruction.operands[0]);
    }
  }

  Module& module_;
  Builder builder_;
  const Tainted tainted_;
  const Definitions definitions_;
  OriginRules rules_;
  // The values that count as defined for the rest of a region, with their shadows outside it.
  std::vector<std::pair<Value, OriginRules::Shadow>> used_;
  std::vector<Receivers> receivers_;    // By label.
  std::vector<ShadowObjects> objects_;  // By object.
};

}  // namespace

void TrackOrigins(Module& module) {
  OriginTracker(module).Run();
  Tidy(module);
}

}  // namespace davit::ir
