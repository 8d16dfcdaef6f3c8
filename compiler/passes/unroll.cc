#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/analysis/run_time_values.h"
#include "compiler/ir/evaluate.h"
#include "compiler/passes/fold.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// The most instructions that a loop may unroll to, by what that gains.
constexpr uint64_t kSmallLoopSize = 256;        // It only saves the branch.
constexpr uint64_t kWorkgroupIndexSize = 2048;  // Indices become offsets, and accesses can merge.
constexpr uint64_t kPrivateIndexSize = 16384;   // An array may move into registers.
constexpr uint64_t kRequestedSize = 32768;
// A larger array would only be spilled again.
constexpr uint64_t kLargestArrayInRegisters = 1024;
// Unrolling stops when the whole kernel would have more instructions than this.
constexpr uint64_t kLargestKernel = 200'000;

// Runs the part of a loop that depends on constants alone.
class LoopCounter {
 public:
  LoopCounter(const Module& module, const Instruction& loop) : module_(module), loop_(loop) {}

  // How often the region starts at most, if that is `limit` or less.
  std::optional<uint64_t> CountStarts(uint64_t limit) {
    const Region& region = loop_.regions[0];
    if (region.body.back().op != Op::kRepeat) return std::nullopt;
    std::vector<const Instruction*> steps;
    steps.reserve(region.body.size());
    for (const Instruction& instruction : region.body) steps.push_back(&instruction);
    Enter(loop_.operands);
    for (uint64_t starts = 1; starts <= limit; ++starts) {
      // What is unknown in one iteration is dropped for the rest.
      std::erase_if(steps, [&](const Instruction* step) { return !Run(*step); });
      if (left_) return starts;
      if (steps.empty()) break;
      Enter(region.body.back().operands);
    }
    return std::nullopt;
  }

 private:
  std::optional<uint64_t> Known(Value value) const {
    const auto found = known_.find(value);
    return found == known_.end() ? module_.ConstantOf(value) : found->second;
  }

  void Enter(const Values& arguments) {
    absl::flat_hash_map<Value, uint64_t> known;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (const auto bits = Known(arguments[i])) known[loop_.regions[0].parameters[i]] = *bits;
    }
    known_ = std::move(known);
  }

  bool Run(const Instruction& instruction) {
    if (instruction.op != Op::kIf && !IsArithmetic(instruction.op)) return false;
    std::array<uint64_t, 3> operands = {};
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      const std::optional<uint64_t> bits = Known(instruction.operands[i]);
      if (!bits) return false;
      operands[i] = *bits;
    }
    if (instruction.op == Op::kIf) {
      // A branch at the loop's own level can only exit itself, the loop or something outside.
      const Region& taken = instruction.regions[operands[0] != 0 ? 0 : 1];
      bool stays = false;
      ForEachInstruction(taken, [&](const Instruction& inner) {
        stays = stays || (inner.op == Op::kExit && inner.label == instruction.label);
      });
      left_ = left_ || !stays;
      return true;
    }
    known_[instruction.result()] = Evaluate(instruction.op, module_.TypeOf(instruction.result()),
                                            module_.TypeOf(instruction.operands[0]), operands);
    return true;
  }

  const Module& module_;
  const Instruction& loop_;
  absl::flat_hash_map<Value, uint64_t> known_;
  bool left_ = false;
};

class LoopChooser {
 public:
  explicit LoopChooser(const Module& module)
      : module_(module), run_time_(FindRunTimeValues(module)) {
    ForEachInstruction(module.body, [&](const Instruction&) { ++kernel_size_; });
  }

  Unrollings Run() {
    Survey(module_.body);
    return std::move(chosen_);
  }

 private:
  struct Traits {
    uint64_t size = 0;
    bool indexes_private = false;  // With an index that unrolling may make constant.
    bool indexes_workgroup = false;
    bool has_barrier = false;
    bool has_loop = false;
    bool has_chosen_loop = false;

    void Add(const Traits& inner) {
      size += inner.size;
      indexes_private |= inner.indexes_private;
      indexes_workgroup |= inner.indexes_workgroup;
      has_barrier |= inner.has_barrier;
      has_loop |= inner.has_loop;
      has_chosen_loop |= inner.has_chosen_loop;
    }
  };

  static uint64_t SizeLimit(const Instruction& loop, const Traits& traits) {
    if (loop.unroll == Unroll::kNever || traits.has_chosen_loop) return 0;
    if (loop.unroll == Unroll::kAlways) return kRequestedSize;
    if (traits.indexes_private) return kPrivateIndexSize;
    if (traits.has_loop) return 0;
    return traits.indexes_workgroup && !traits.has_barrier ? kWorkgroupIndexSize : kSmallLoopSize;
  }

  void Consider(const Instruction& loop, Traits& traits) {
    const uint64_t room = kLargestKernel - std::min(kernel_size_, kLargestKernel);
    const uint64_t limit = std::min(SizeLimit(loop, traits), room) / traits.size;
    traits.has_loop = true;
    if (limit == 0) return;
    // The last start usually leaves at once, and so takes no room.
    if (const auto starts = LoopCounter(module_, loop).CountStarts(limit + 1)) {
      chosen_[loop.label] = *starts;
      kernel_size_ += (*starts - 1) * traits.size;
      traits.has_chosen_loop = true;
    }
  }

  Traits Survey(const Region& region) {
    Traits traits;
    for (const Instruction& instruction : region.body) {
      Traits own = {.size = 1, .has_barrier = instruction.op == Op::kBarrier};
      if (IsAccess(instruction.op) && instruction.access.stride != 0) {
        const Object& object = module_.ObjectOf(instruction);
        own.indexes_private = object.space == Space::kPrivate &&
                              object.size <= kLargestArrayInRegisters &&
                              !run_time_[instruction.operands[0].id];
        own.indexes_workgroup = object.space == Space::kWorkgroup;
      }
      for (const Region& inner : instruction.regions) own.Add(Survey(inner));
      if (instruction.op == Op::kLoop) Consider(instruction, own);
      traits.Add(own);
    }
    return traits;
  }

  const Module& module_;
  const std::vector<bool> run_time_;  // By value.
  uint64_t kernel_size_ = 0;
  Unrollings chosen_;
};

}  // namespace

bool UnrollLoops(Module& module) {
  const Unrollings chosen = LoopChooser(module).Run();
  if (!chosen.empty()) FoldAndUnroll(module, chosen);
  return !chosen.empty();
}

}  // namespace davit::ir
