// Which of a region's loads from device memory can be issued early, and the code that does so.
//
// An early load keeps the conditions of the branches that it passes. So it takes place exactly when
// it would have, which wastes no bandwidth, and keeps true whatever was proved about its index.

#ifndef DAVIT_COMPILER_PASSES_EARLY_LOADS_H_
#define DAVIT_COMPILER_PASSES_EARLY_LOADS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/copier.h"

namespace davit::ir {

// Whether `instruction` gives the same wherever its operands are visible.
bool CanRunAnywhere(const Module& module, const Instruction& instruction);

// A position counts the region's own instructions. What a construct holds is at its position. The
// region must not change while this is in use.
class EarlyLoads {
 public:
  struct Load {
    Instruction* instruction = nullptr;
    size_t position = 0;
    size_t floor = 0;    // It may go before no earlier position.
    uint32_t path = 0;   // Which branches lead to it.
    uint32_t level = 0;  // In a group: how many loads it waits for, one after another.
  };

  struct Traits {
    uint32_t level = 0;
    bool varies = false;  // With the region's parameters.
  };

  // Loads to be issued together, before the instruction at `anchor`.
  struct Group {
    size_t anchor = 0;
    std::vector<Load> loads;
    uint32_t words = 0;
    absl::flat_hash_map<Value, Traits> computed;
  };

  // Loads of the objects that are `steady` may pass anything in the region.
  EarlyLoads(const Module& module, Region& region, const std::vector<bool>& steady);

  const std::vector<Load>& loads() const { return loads_; }

  // Whether the region is a loop's, and hands what it loads to the next iteration as it is.
  bool IsForNextIteration(const Load& load) const;

  // Adds `load`, if a little arithmetic gives its index and its conditions at the anchor.
  bool Join(Group& group, Load load) const;

  // For a loop's region: the loads that change between iterations, and that could be issued during
  // an earlier one.
  Group LookAhead();
  // After LookAhead: binds those of the loop's parameters that it could foresee to their next
  // values.
  void Advance(Copier& copier) const;
  // Likewise, but they keep their values if the tests at the top will end the loop. The group's
  // loads then need no branch: the last iteration repeats its own. For code after those tests.
  void AdvanceUnlessLast(const Group& group, Copier& copier) const;

  // Appends copies of the group's loads, and binds their results. The originals stay.
  void Issue(const Group& group, Copier& copier) const;
  // Of all the group's loads, in a row.
  static Values Results(const Group& group);
  // Changes the region, and so is the last call: each of `code` goes before the instruction at its
  // position, and the groups' loads give way to `values`.
  void Replace(absl::Span<const Group> groups, const Values& values, std::map<size_t, Region> code);
  // Likewise. Issues each group at its anchor.
  void Hoist(absl::Span<const Group> groups, Builder& builder);

 private:
  static constexpr uint32_t kAlways = 0;
  static constexpr uint32_t kUnknownPath = UINT32_MAX;

  struct Definition {
    const Instruction* instruction = nullptr;  // Null for a parameter.
    size_t position = 0;
  };
  // The last branch of a path.
  struct Step {
    uint32_t previous = kAlways;
    Value condition;
    bool outcome = false;
    size_t position = 0;
  };
  // Of the constructs that enclose an instruction, within the region.
  struct Enclosing {
    Label label = kKernelLabel;
    uint32_t exits = 0;
  };
  class Search;

  size_t Survey(Region& region, uint32_t path);
  size_t SurveyConstruct(Instruction& construct, uint32_t& path);
  size_t SurveyJump(const Instruction& jump);
  void SurveyOperation(Instruction& instruction, uint32_t path);
  uint32_t Extend(uint32_t path, Value condition, bool outcome);
  void FindUnforeseeable();
  bool LeavesOtherwise(const Step& step) const;

  Value Compute(Value value, size_t anchor, Copier& copier) const;
  Value ComputePath(uint32_t path, size_t anchor, Copier& copier,
                    absl::flat_hash_map<uint32_t, Value>& known) const;

  const Module& module_;
  Region& region_;
  const std::vector<bool>& steady_;
  std::vector<Load> loads_;
  std::vector<Step> steps_ = {Step{}};  // By path.
  absl::flat_hash_map<Value, Definition> definitions_;
  absl::flat_hash_set<Value> unforeseeable_;  // Parameters.
  absl::flat_hash_set<Value> carried_;        // To the next iteration.
  std::vector<Enclosing> enclosing_;
  size_t position_ = 0;
  size_t floor_ = 0;
  size_t memory_floor_ = 0;  // For objects that are not steady.
};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_EARLY_LOADS_H_
