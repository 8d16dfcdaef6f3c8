#include "compiler/check_sites.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/ir/ir.h"

namespace davit::compiler {
namespace {

uint64_t SiteNumberOf(const ir::Module& module, const ir::Instruction& check) {
  return module.ConstantOf(check.operands[0]).value_or(0);
}

// Returns the instructions in the region, outside any inner loop.
uint32_t WeighRegion(ir::Module& module, const CheckSites& sites, ir::Region& region,
                     uint32_t outer_loops) {
  const auto is_repeat = [&](const ir::Instruction& each) {
    return each.op == ir::Op::kCheck &&
           sites[SiteNumberOf(module, each)].kind == CheckSite::Kind::kRepeat;
  };
  const bool repeats = region.body.back().op == ir::Op::kRepeat;
  uint32_t weight = 0;
  size_t last = region.body.size();
  for (size_t position = 0; position < region.body.size(); ++position) {
    ir::Instruction& instruction = region.body[position];
    if (instruction.op != ir::Op::kCheck && ir::FormOf(instruction.op) != ir::Form::kOrigin)
      ++weight;
    for (ir::Region& inner : instruction.regions) {
      weight += WeighRegion(module, sites, inner, outer_loops + (repeats ? 1 : 0));
    }
    if (repeats && is_repeat(instruction)) last = position;
  }
  // A loop's own is its last. The others are from loops that were unrolled.
  ir::EraseInOrder(region, [&](size_t position, ir::Instruction& each) {
    if (position == last) {
      each.operands.push_back(module.Constant(ir::Type::kI32, weight));
      each.operands.push_back(module.Constant(ir::Type::kI32, outer_loops));
    }
    return position != last && is_repeat(each);
  });
  return repeats ? 0 : weight;
}

}  // namespace

std::optional<size_t> Path::Outermost() const {
  for (size_t position = 0; position < subscripts.size(); ++position) {
    if (subscripts[position].into == Subscript::Into::kArray) return position;
  }
  return std::nullopt;
}

void WeighLoops(ir::Module& module, const CheckSites& sites) {
  WeighRegion(module, sites, module.body, /*outer_loops=*/0);
}

// Whatever a loaded value can affect takes its origin too.
void MarkIdleReads(ir::Module& module, CheckSites& sites) {
  std::vector<bool> is_used(module.value_count());
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& instruction) {
    for (const ir::Value operand : instruction.operands) is_used[operand.id] = true;
  });
  ir::ForEachInstruction(module.body, [&](ir::Instruction& check) {
    if (check.op != ir::Op::kCheck || check.results.empty() || is_used[check.result().id]) return;
    CheckSite site = sites[SiteNumberOf(module, check)];
    if (site.kind != CheckSite::Kind::kRead || site.part.empty() || site.is_volatile) return;
    // Other copies of the instruction may keep the old site.
    site.kind = CheckSite::Kind::kIdleRead;
    check.operands[0] = module.Constant(ir::Type::kI32, sites.size());
    check.results.clear();
    sites.push_back(std::move(site));
  });
}

void RenumberSites(ir::Module& module, CheckSites& sites) {
  CheckSites kept;
  absl::flat_hash_map<uint64_t, size_t> numbers;
  ir::ForEachInstruction(module.body, [&](ir::Instruction& instruction) {
    if (instruction.op != ir::Op::kCheck) return;
    const auto [entry, is_new] = numbers.emplace(SiteNumberOf(module, instruction), kept.size());
    if (is_new) kept.push_back(std::move(sites[entry->first]));
    instruction.operands[0] = module.Constant(ir::Type::kI32, entry->second);
  });
  sites = std::move(kept);
}

}  // namespace davit::compiler
