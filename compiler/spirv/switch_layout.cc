#include "compiler/spirv/switch_layout.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// Calls `visit(value, block)` for each of the literals, which are as wide as the selector.
template <typename Visit>
void ForEachLiteral(Context& context, const Instruction& instruction, Visit visit) {
  const ir::Type type = context.Type(context.binary().Definition(instruction[1]).type()).scalar;
  const size_t words = type == ir::Type::kI64 ? 2 : 1;
  for (size_t word = 3; word < instruction.size(); word += words + 1) {
    const uint64_t high = words == 2 ? instruction[word + 1] : 0;
    visit((high << 32 | instruction[word]) & ir::AllOnes(type), instruction[word + words]);
  }
}

void AddSuccessors(Context& context, const Block& block, std::vector<Id>& successors) {
  if (!block.terminator) return;
  const Instruction& terminator = *block.terminator;
  if (terminator.op() == spv::Op::OpBranch) successors.push_back(terminator[1]);
  if (terminator.op() == spv::Op::OpBranchConditional) {
    successors.insert(successors.end(), {terminator[2], terminator[3]});
  }
  if (terminator.op() == spv::Op::OpSwitch) {
    successors.push_back(terminator[2]);
    ForEachLiteral(context, terminator, [&](uint64_t, Id target) { successors.push_back(target); });
  }
}

// The position of the case that the one starting at `start` can fall through to.
std::optional<size_t> FindFallThrough(Context& context, Id start,
                                      const absl::flat_hash_map<Id, size_t>& positions,
                                      absl::FunctionRef<bool(Id)> leaves) {
  absl::flat_hash_set<Id> seen;
  std::vector<Id> pending = {start};
  while (!pending.empty()) {
    const Id label = pending.back();
    pending.pop_back();
    if (leaves(label) || !seen.insert(label).second) continue;
    if (label != start && positions.contains(label)) return positions.at(label);
    context.Spend(1);
    AddSuccessors(context, context.binary().BlockAt(label), pending);
  }
  return std::nullopt;
}

}  // namespace

std::vector<CaseChain> LayOutSwitch(Context& context, const Instruction& instruction,
                                    absl::FunctionRef<bool(Id)> leaves) {
  std::vector<Case> cases;
  absl::flat_hash_map<Id, size_t> positions;
  const auto case_at = [&](Id block) -> Case& {
    const auto [position, is_new] = positions.emplace(block, cases.size());
    if (is_new) cases.push_back({.block = block});
    return cases[position->second];
  };
  absl::flat_hash_set<uint64_t> values;
  ForEachLiteral(context, instruction, [&](uint64_t value, Id block) {
    if (!values.insert(value).second) RefuseInvalid("OpSwitch has the same literal twice");
    case_at(block).values.push_back(value);
  });
  case_at(instruction[2]).is_default = true;

  std::vector<std::optional<size_t>> next(cases.size());
  std::vector<bool> fallen_into(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    next[i] = FindFallThrough(context, cases[i].block, positions, leaves);
    if (!next[i]) continue;
    if (fallen_into[*next[i]])
      RefuseInvalid("two cases of an OpSwitch fall through to the same one");
    fallen_into[*next[i]] = true;
  }

  std::vector<CaseChain> chains;
  size_t placed = 0;
  for (size_t first = 0; first < cases.size(); ++first) {
    if (fallen_into[first]) continue;
    CaseChain& chain = chains.emplace_back();
    for (std::optional<size_t> i = first; i; i = next[*i]) chain.push_back(std::move(cases[*i]));
    placed += chain.size();
  }
  if (placed != cases.size()) RefuseInvalid("the cases of an OpSwitch fall through in a circle");
  const auto with_default = std::ranges::find_if(
      chains, [](const CaseChain& chain) { return std::ranges::any_of(chain, &Case::is_default); });
  std::rotate(with_default, with_default + 1, chains.end());
  return chains;
}

}  // namespace davit::spirv
