// Follows each pointer from the variable that it was made from, so that an access is held to that
// variable's bounds even where it lands in a neighbour.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_PROVENANCE_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_PROVENANCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/extents.h"
#include "backends/null/checker/ptx/pointer_rules.h"
#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/ptx/variables.h"
#include "davit/abi_pipeline.h"
#include "davit/abi_plan.h"
#include "native/executor/addressing.h"
#include "native/executor/code.h"
#include "native/executor/executor.h"
#include "native/executor/machine.h"

namespace davit::null::check {

// What all the launches of a kernel share. `code` outlives it.
struct PointerPlan {
  PointerPlan(const native::Code& kernel, std::span<const DavitArgument> arguments,
              const DavitBindingPlan& plan)
      : code(kernel),
        variables(kernel, arguments, plan),
        rules(FindPointerRules(code, variables)) {}

  const native::Code& code;
  const PtxVariables variables;
  const std::vector<PointerRule> rules;  // By step.
};

// For one launch, on one thread. Addresses are generic.
class Provenance {
 public:
  // `plan` outlives it. `buffers` are the launch's bindings.
  Provenance(const PointerPlan& plan, const native::GridLaunch& launch,
             std::span<const std::span<std::byte>> buffers);

  // It keeps its room for the next block that is run in the same Block.
  void Start(const native::Block& block);

  // Just before each step runs, with the lanes that its guard lets through.
  void Before(uint32_t step, const native::Warp& warp, LaneMask lanes);

  // For steps that are not shown to Before. The rows last until the block's room is used again.
  std::span<TagRow> RowsOf(const native::Warp& warp);
  bool MakesPointer(uint32_t step) const {
    return plan_.rules[step].kind == PointerRule::Kind::kMake;
  }
  // Whether a load or a store does not stray. It moves no tags.
  bool StaysWithin(uint32_t step, const native::Warp& warp, uint32_t lane, uint64_t address);
  // The variable that StaysWithin has just found, if any; and a way to repeat that finding.
  Tag JustReached(uint32_t lane) const { return TagOfAccess(lane, step_->access); }
  void NoteReached(uint32_t step, Tag tag) { last_reached_[step] = tag; }
  uint64_t shapes() const { return extents_.shapes(); }

  // For an access of the step that Before was last given: whether it leaves the variable that its
  // pointer was made from. False if there is no such variable; the executor's own check of
  // allocations must still follow.
  bool Strays(uint32_t lane, const native::Access& access, uint64_t address);
  bool AnyStrays(LaneMask lanes, const native::Access& access, const native::Spread& spread);
  // What such an access means, or one that the executor refuses.
  Element Meant(uint32_t lane, const native::Access& access, uint64_t address) const;

  // Whether a byte that such an access moves is no part of any value. `position` is as in Accesses.
  // In a temporary of unknown type, that is any byte which has not been written.
  bool IsPadding(uint32_t lane, uint64_t position, bool was_written) const;

  // What an access of `step` has reached, at any time before.
  Element ElementAt(uint32_t step, uint64_t address) const;

 private:
  struct WarpTags {
    std::vector<TagRow> rows;
    PerLane<TagMemory> stacks;
    PerLane<std::vector<Tag>> saved;  // As ThreadStack::saved.
  };
  struct BlockTags {
    std::vector<WarpTags> warps;
    TagMemory shared;
  };
  struct Place {
    TagMemory* memory = nullptr;  // Null where no tags are kept.
    uint64_t offset = 0;
  };

  void Enter(uint32_t step, const native::Warp& warp);
  const TagRow& SourceTags(uint32_t index) const;
  void SetResults(LaneMask lanes, const TagRow& tags);
  TagRow TagsOfVariable(uint32_t variable, LaneMask lanes);
  Tag TagOfAccess(uint32_t lane, const native::Access& access) const;
  void FollowRole(const PointerRule& rule, LaneMask lanes);
  void Combine(const PointerRule& rule, LaneMask lanes);
  TagRow Subtract(LaneMask lanes) const;
  TagRow Select(LaneMask lanes) const;
  void NoteAddresses(const PointerRule& rule, LaneMask lanes);

  // provenance_memory.cc
  Place PlaceOfAccess(uint32_t lane);
  bool ReachesOnlyBuffers(LaneMask lanes) const;
  bool MayReachTags(LaneMask lanes) const;
  void Load(LaneMask lanes);
  void Store(LaneMask lanes);
  void Overwrite(LaneMask lanes);
  void Call(LaneMask lanes);
  void Return(LaneMask lanes);

  const PointerPlan& plan_;
  Extents extents_;
  absl::flat_hash_map<const native::Block*, std::unique_ptr<BlockTags>> blocks_;
  std::vector<Tag> last_reached_;  // By step.

  // Of the running step.
  uint32_t index_ = 0;
  const native::Step* step_ = nullptr;
  const native::Warp* warp_ = nullptr;
  BlockTags* block_tags_ = nullptr;
  WarpTags* warp_tags_ = nullptr;
  TagRow addresses_;  // A load may overwrite its own address.
  TagRow combined_;   // Room for Combine, which would take longer to clear than to run.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_PROVENANCE_H_
