// The order in which instructions become steps. Only pure ones move, and loads that nothing
// changes.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_SCHEDULE_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_SCHEDULE_H_

#include <cstdint>
#include <vector>

#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"

namespace davit::null {

class Schedule {
 public:
  using Order = std::vector<const ir::Instruction*>;

  Schedule(const ir::Module& module, const ir::Uniformity& uniformity);

  // The uniform instructions, from any depth, that give the same throughout a launch.
  const Order& prologue() const { return prologue_; }
  // The region's other instructions. Between two effects, the uniform ones come first, and then
  // each value with one use right before that use. So chains are long, and few values wait in
  // registers.
  Order OrderOf(const ir::Region& region) const;

  // Bitcasts are in no order: their results stand for their operands.
  ir::Value SourceOf(ir::Value value) const {
    return facts_[value.id].source ? facts_[value.id].source : value;
  }
  // Of a source.
  uint32_t UsesOf(ir::Value value) const { return facts_[value.id].uses; }

 private:
  class Stretch;

  struct Facts {
    ir::Value source;
    uint32_t uses = 0;
    bool is_in_prologue = false;
  };

  bool IsSameThroughoutLaunch(const ir::Instruction& instruction) const;

  const ir::Module& module_;
  const ir::Uniformity& uniformity_;
  std::vector<Facts> facts_;  // By value.
  Order prologue_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_SCHEDULE_H_
