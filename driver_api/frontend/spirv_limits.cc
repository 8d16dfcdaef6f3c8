#include "driver_api/frontend/spirv_limits.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "base/checked.h"
#include "base/status.h"
#include "compiler/program_limits.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

using compiler::kMaxNesting;

// SPIR-V's own universal limit.
constexpr uint32_t kMaxIdBound = 4'194'303;
// The validator's time grows with the square of this.
constexpr uint32_t kMaxBlocksInFunction = 16'384;

// It also grows with the cube of the nesting, so all of a program's control flow has one budget.
// This is a few seconds' work.
constexpr uint64_t kMaxControlFlowCost = 500'000'000;

// The depth and size of a tree that is stored with its repeated parts shared.
struct Tree {
  uint32_t depth = 1;
  uint64_t size = 1;

  void Adopt(const Tree& child) {
    depth = std::max(depth, child.depth + 1);
    size = SaturatingAdd(size, child.size);
  }
};

absl::Status CheckTypes(const std::vector<Instruction>& instructions) {
  absl::flat_hash_map<uint32_t, Tree> types;
  for (const Instruction& instruction : instructions) {
    const bool is_struct = instruction.op == spv::Op::OpTypeStruct;
    const bool is_array =
        instruction.op == spv::Op::OpTypeArray || instruction.op == spv::Op::OpTypeRuntimeArray;
    if ((!is_struct && !is_array) || instruction.operands.empty()) continue;
    Tree type;
    for (const uint32_t part : instruction.operands.subspan(1, is_struct ? Words::npos : 1)) {
      const auto found = types.find(part);
      type.Adopt(found == types.end() ? Tree{.depth = 0} : found->second);
    }
    if (type.depth > kMaxNesting)
      return PastLimit("types are nested more than the limit of %d deep", kMaxNesting);
    if (type.size > compiler::kMaxValueScalars) {
      return PastLimit(
          "a struct has more than the limit of %d members, counting those of its members",
          compiler::kMaxValueScalars);
    }
    types[instruction.operand(0)] = type;
  }
  return absl::OkStatus();
}

absl::Status CheckConstructs(const std::vector<Instruction>& instructions) {
  absl::flat_hash_set<uint32_t> open;  // The merge blocks that have been named but not yet reached.
  uint64_t blocks = 0;
  uint64_t cost = 0;
  for (const Instruction& instruction : instructions) {
    if (instruction.op == spv::Op::OpFunction) {
      open.clear();
      blocks = 0;
    } else if (instruction.op == spv::Op::OpSelectionMerge ||
               instruction.op == spv::Op::OpLoopMerge) {
      open.insert(instruction.operand(0));
    } else if (instruction.op == spv::Op::OpLabel) {
      open.erase(instruction.operand(0));
      ++blocks;
      cost += 2 * blocks + 8 * open.size() * open.size();
    }
    if (open.size() > kMaxNesting)
      return PastLimit("control flow is nested more than the limit of %d deep", kMaxNesting);
    if (blocks > kMaxBlocksInFunction) {
      return PastLimit("a function has more than the limit of %d blocks; split it",
                       kMaxBlocksInFunction);
    }
  }
  if (cost > kMaxControlFlowCost) {
    return PastLimit(
        "the program has too many blocks that are deeply nested or in very long functions; split "
        "or flatten them");
  }
  return absl::OkStatus();
}

class CallGraph {
 public:
  explicit CallGraph(const std::vector<Instruction>& instructions) {
    Function* current = nullptr;
    for (const Instruction& instruction : instructions) {
      if (instruction.op == spv::Op::OpFunction) current = &functions_[instruction.operand(1)];
      if (current == nullptr) continue;
      ++current->tree.size;
      if (instruction.op == spv::Op::OpFunctionCall)
        current->callees.push_back(instruction.operand(2));
    }
  }

  absl::StatusOr<uint64_t> LargestInlinedSize() {
    uint64_t largest = 0;
    for (auto& [id, function] : functions_) {
      if (!Inline(function, 1))
        return PastLimit("calls are nested more than the limit of %d deep", kMaxNesting);
      largest = std::max(largest, function.tree.size);
    }
    return largest;
  }

 private:
  struct Function {
    std::vector<uint32_t> callees;
    Tree tree;
    bool visited = false;
  };

  // Recursion, and calls of what is no function, are the validator's to report.
  bool Inline(Function& function, uint32_t depth) {
    if (depth > kMaxNesting) return false;
    if (function.visited) return true;
    function.visited = true;
    for (const uint32_t id : function.callees) {
      const auto callee = functions_.find(id);
      if (callee == functions_.end() || &callee->second == &function) continue;
      if (!Inline(callee->second, depth + 1)) return false;
      function.tree.Adopt(callee->second.tree);
    }
    return function.tree.depth <= kMaxNesting;
  }

  absl::flat_hash_map<uint32_t, Function> functions_;
};

}  // namespace

absl::StatusOr<uint64_t> CheckSpirvLimits(Words module) {
  if (!IsSpirvVersion(module[1])) {
    return Invalid("SPIR-V version %s (0x%x) is not supported; Davit takes 1.0 to 1.6",
                   VersionText(module[1]), module[1]);
  }
  if (module[3] > kMaxIdBound)
    return PastLimit("the id bound %d is past the limit of %d", module[3], kMaxIdBound);
  DAVIT_ASSIGN_OR_RETURN(const std::vector<Instruction> instructions, SplitInstructions(module));
  DAVIT_RETURN_IF_ERROR(CheckTypes(instructions));
  DAVIT_RETURN_IF_ERROR(CheckConstructs(instructions));
  return CallGraph(instructions).LargestInlinedSize();
}

}  // namespace davit::driver
