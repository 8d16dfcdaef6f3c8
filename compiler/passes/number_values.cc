#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

class ValueNumberer {
 public:
  explicit ValueNumberer(Module& module) : module_(module), substitution_(module) {}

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

  uint32_t& EpochOf(const Instruction& access) {
    const Space space = module_.ObjectOf(access).space;
    return epochs_[static_cast<size_t>(IsDeviceMemory(space) ? Space::kBuffer : space)];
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

  // A load is reused within one epoch of its space. Whatever may change the space, or let another
  // invocation's change show, starts a new one; so does a loop, for what comes later in it.
  void AdvanceEpochs(const Instruction& instruction) {
    if (IsWrite(instruction.op)) ++EpochOf(instruction);
    if (instruction.op == Op::kLoop || instruction.op == Op::kBarrier ||
        instruction.access.scope != Scope::kNone) {
      for (const Space space : {Space::kBuffer, Space::kWorkgroup, Space::kPrivate}) {
        ++epochs_[static_cast<size_t>(space)];
      }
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
  Substitution substitution_;
  absl::flat_hash_map<Key, Value> available_;
  std::vector<Key> in_scope_;
  std::array<uint32_t, kSpaceCount> epochs_ = {};
};

}  // namespace

void NumberValues(Module& module) { ValueNumberer(module).Number(module.body); }

}  // namespace davit::ir
