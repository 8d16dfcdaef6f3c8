#include "backends/vulkan/reconvergence.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "backends/vulkan/instruction.h"

namespace davit::vulkan {
namespace {

constexpr uint32_t kUniformControlFlowMode = 4421;
constexpr uint32_t kMaximalReconvergenceMode = 6023;

// The 64-bit integer types, and the values that have them.
absl::flat_hash_set<uint32_t> WideIntegersOf(absl::Span<const Instruction> instructions) {
  absl::flat_hash_set<uint32_t> wide;
  for (const Instruction& each : instructions) {
    if (each.op() == spv::Op::OpTypeInt && each[2] == 64) wide.insert(each[1]);
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(each.op(), &has_result, &has_type);
    if (has_type && wide.contains(each[1])) wide.insert(each[2]);
  }
  return wide;
}

// Paths may meet only at a loop's header, a merge, a continue target or a case.
bool MeetsOnlyWhereDeclared(absl::Span<const Instruction> instructions) {
  const absl::flat_hash_set<uint32_t> wide = WideIntegersOf(instructions);
  absl::flat_hash_map<uint32_t, int> branches_to;
  absl::flat_hash_set<uint32_t> declared;
  uint32_t block = 0;
  for (const Instruction& each : instructions) {
    const spv::Op op = each.op();
    if (op == spv::Op::OpLabel) block = each[1];
    if (op == spv::Op::OpLoopMerge) declared.insert({block, each[1], each[2]});
    if (op == spv::Op::OpSelectionMerge) declared.insert(each[1]);
    if (op == spv::Op::OpBranch) ++branches_to[each[1]];
    if (op == spv::Op::OpBranchConditional) {
      if (each[2] == each[3]) return false;
      ++branches_to[each[2]];
      ++branches_to[each[3]];
    }
    if (op == spv::Op::OpSwitch) {
      // Between the labels are values as wide as the selector.
      const size_t step = wide.contains(each[1]) ? 3 : 2;
      for (size_t index = 2; index < each.words.size(); index += step) declared.insert(each[index]);
    }
  }
  return std::ranges::all_of(branches_to, [&](const auto& target) {
    return target.second == 1 || declared.contains(target.first);
  });
}

}  // namespace

std::optional<std::vector<uint32_t>> WithMaximalReconvergence(absl::Span<const uint32_t> words) {
  if (words.size() < kHeaderWords) return std::nullopt;
  const std::vector<Instruction> instructions = InstructionsOf(words.subspan(kHeaderWords));
  std::vector<uint32_t> changed(words.begin(), words.begin() + kHeaderWords);
  absl::flat_hash_set<uint32_t> reconverging;  // Entry points, each of which takes the mode once.
  bool asks = false;
  for (const Instruction& each : instructions) {
    if (each.op() == spv::Op::OpExtension &&
        each.TextAt(1) == "SPV_KHR_subgroup_uniform_control_flow") {
      asks = true;
      AppendExtension("SPV_KHR_maximal_reconvergence", changed);
    } else if (each.op() != spv::Op::OpExecutionMode ||
               (each[2] != kUniformControlFlowMode && each[2] != kMaximalReconvergenceMode)) {
      changed.insert(changed.end(), each.words.begin(), each.words.end());
    } else if (reconverging.insert(each[1]).second) {
      changed.insert(changed.end(), {each[0], each[1], kMaximalReconvergenceMode});
    }
  }
  if (!asks || !MeetsOnlyWhereDeclared(instructions)) return std::nullopt;
  return changed;
}

}  // namespace davit::vulkan
