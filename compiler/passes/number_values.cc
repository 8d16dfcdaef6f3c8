#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

class ValueNumberer {
 public:
  // `unchanging` tells by object which buffers nothing can write.
  ValueNumberer(Module& module, std::vector<bool> unchanging)
      : module_(module),
        unchanging_(std::move(unchanging)),
        substitution_(module),
        writes_(module.objects.size()) {}

  void Number(Region& region) {
    const size_t outer_count = in_scope_.size();
    EraseInOrder(region, [&](size_t, Instruction& each) { return IsRedundant(each); });
    for (; in_scope_.size() > outer_count; in_scope_.pop_back()) available_.erase(in_scope_.back());
  }

 private:
  struct Key {
    std::array<uint32_t, 6> words = {};  // Operation and type, operands, object, epoch.
    std::array<uint64_t, 3> address = {};

    bool operator==(const Key&) const = default;

    template <typename State>
    friend State AbslHashValue(State state, const Key& key) {
      return State::combine(std::move(state), key.words, key.address);
    }
  };

  uint32_t& WritesTo(const Instruction& access) {
    const bool may_overlap = IsDeviceMemory(module_.ObjectOf(access).space);
    return may_overlap ? device_writes_ : writes_[access.access.object];
  }

  uint32_t EpochOf(const Instruction& load) {
    const Space space = module_.ObjectOf(load).space;
    const bool is_fixed = space == Space::kParameters || space == Space::kTable;
    return is_fixed || unchanging_[load.access.object] ? 0 : WritesTo(load) + meetings_;
  }

  Key KeyOf(const Instruction& instruction) {
    Key key;
    key.words[0] = static_cast<uint32_t>(instruction.op) << 16 |
                   static_cast<uint32_t>(module_.TypeOf(instruction.result())) << 8 |
                   (instruction.may_fuse ? 1 : 0);
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      key.words[1 + i] = instruction.operands[i].id;
    }
    if (InfoOf(instruction.op).commutes && key.words[1] > key.words[2]) {
      std::swap(key.words[1], key.words[2]);
    }
    const Access& access = instruction.access;
    key.words[4] = access.object;
    key.words[5] = instruction.op == Op::kLoad ? EpochOf(instruction) : 0;
    key.address = {access.stride, access.offset, access.extent};
    return key;
  }

  // A load is reused within one epoch of its object. Whatever may change that, or let another
  // invocation's change show, starts a new one; so does a loop, for what comes later in it.
  void AdvanceEpochs(const Instruction& instruction) {
    if (IsWrite(instruction.op)) ++WritesTo(instruction);
    if (instruction.op == Op::kLoop || instruction.op == Op::kBarrier ||
        instruction.access.scope != Scope::kNone) {
      ++meetings_;
    }
  }

  bool IsRedundant(Instruction& instruction) {
    substitution_.Apply(instruction);
    AdvanceEpochs(instruction);
    for (Region& inner : instruction.regions) Number(inner);
    const bool is_plain_load = instruction.op == Op::kLoad && instruction.results.size() == 1 &&
                               instruction.access.scope == Scope::kNone;
    if (!IsPure(instruction.op) && !is_plain_load) return false;
    const Key key = KeyOf(instruction);
    const auto [entry, is_new] = available_.emplace(key, instruction.result());
    if (is_new) {
      in_scope_.push_back(key);
    } else {
      substitution_.Replace(instruction.result(), entry->second);
    }
    return !is_new;
  }

  Module& module_;
  const std::vector<bool> unchanging_;
  Substitution substitution_;
  absl::flat_hash_map<Key, Value> available_;
  std::vector<Key> in_scope_;
  std::vector<uint32_t> writes_;  // By object.
  uint32_t device_writes_ = 0;
  uint32_t meetings_ = 0;  // Whatever starts an epoch of every object.
};

}  // namespace

void NumberValues(Module& module) {
  ValueNumberer(module, std::vector<bool>(module.objects.size())).Number(module.body);
}

void NumberValuesOfSteadyBuffers(Module& module, bool buffers_disjoint) {
  ValueNumberer(module, FindSteadyBuffers(module, buffers_disjoint)).Number(module.body);
}

}  // namespace davit::ir
