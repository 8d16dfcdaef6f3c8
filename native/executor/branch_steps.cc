// Branches, and the ways in which a thread ends.

#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

void RunBranch(const Step& step, Warp& warp, LaneMask lanes) {
  warp.Jump(lanes, static_cast<uint32_t>(step.immediate));
}

// `immediate` is one of Code::branch_tables.
void RunIndexedBranch(const Step& step, Warp& warp, LaneMask lanes) {
  const std::vector<uint32_t>& targets = warp.code.branch_tables[step.immediate];
  while (lanes != 0) {
    const auto index = static_cast<uint32_t>(warp.Read(step.source())[FirstLane(lanes)]);
    if (index >= targets.size()) {
      return warp.Fail(FirstLane(lanes), Fault::Kind::kIllegalInstruction,
                       absl::StrCat("a branch picks target ", index, " of ", targets.size()));
    }
    const LaneMask same = warp.LanesEqual(step.source(), lanes, index);
    warp.Jump(same, targets[index]);
    lanes &= ~same;
  }
}

void RunExit(const Step&, Warp& warp, LaneMask lanes) { warp.Exit(lanes); }

void RunTrap(const Step&, Warp& warp, LaneMask lanes) {
  // cooperative_groups traps when it finds no workspace.
  const bool may_need_grid = warp.code.reads_environment && !warp.block.grid.launch.cooperative;
  warp.Fail(FirstLane(lanes), Fault::Kind::kTrap,
            absl::StrCat("the kernel ran a trap", may_need_grid
                                                      ? " (to synchronise its grid, a kernel needs "
                                                        "a cooperative launch)"
                                                      : ""));
}

// A sleep may be as short as nothing, but it shows that the thread is waiting.
void RunSleep(const Step&, Warp& warp, LaneMask) { warp.Poll(nullptr, 0); }

}  // namespace

void EmitJump(Decoder& decoder, uint32_t node) {
  decoder.Emit({RunBranch, Role::kJump}, {}, {}).immediate = node;
}

void EmitExit(Decoder& decoder) { decoder.Emit({RunExit, Role::kBranch}, {}, {}); }

void ResolveBranches(Code& code, std::span<const uint32_t> starts) {
  for (uint32_t index = starts.front(); index < starts.back(); ++index) {
    Step& step = code.steps[index];
    if (step.run == RunBranch) step.immediate = starts[step.immediate];
    if (step.run != RunIndexedBranch) continue;
    for (uint32_t& target : code.branch_tables[step.immediate]) target = starts[target];
  }
}

void DecodeBranch(Decoder& decoder) {
  decoder.Take("uni");
  decoder.ExpectOperands(1);
  if (decoder.node().targets.empty()) return decoder.Malformed("needs a label");
  EmitJump(decoder, decoder.node().targets.front());
}

void DecodeIndexedBranch(Decoder& decoder) {
  decoder.Take("uni");
  decoder.Take("idx");
  decoder.ExpectOperands(2);
  const auto& targets = decoder.node().targets;
  if (targets.empty()) return decoder.Malformed("needs the label of a .branchtargets list");
  std::vector<std::vector<uint32_t>>& tables = decoder.code().branch_tables;
  decoder.Emit({RunIndexedBranch, Role::kBranch}, {}, {decoder.Source(0, Type::kU32)}).immediate =
      tables.size();
  tables.emplace_back(targets.begin(), targets.end());
}

void DecodeExit(Decoder& decoder) {
  decoder.ExpectOperands(0);
  EmitExit(decoder);
}

void DecodeTrap(Decoder& decoder) {
  decoder.ExpectOperands(0);
  decoder.Emit({RunTrap, Role::kBranch}, {}, {});
}

void DecodeSleep(Decoder& decoder) {
  decoder.Take("u32");
  decoder.ExpectOperands(1);
  decoder.Emit(RunSleep, {}, {});
}

}  // namespace davit::native
