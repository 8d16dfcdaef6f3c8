// Turns runs of varying arithmetic into the chains of link.h.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_CHAINS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_CHAINS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/null/executor/emitter.h"
#include "backends/null/executor/link.h"
#include "backends/null/executor/schedule.h"
#include "compiler/ir/ir.h"

namespace davit::null {

class ChainLowering {
 public:
  ChainLowering(Emitter& emitter, const Schedule& schedule)
      : emitter_(emitter), schedule_(schedule) {}

  // Adds the instruction to the present chain, if a link can do it.
  bool Offer(const ir::Instruction& instruction);
  // Emits that chain, if it has any link.
  void Finish();

 private:
  struct Plan {
    LinkForm form;
    Packing first = Packing::kNone;          // Of the register that is read first, if any.
    Packing packing = Packing::kNone;        // Of the result, unless that is bools.
    std::array<ir::Value, 3> operands = {};  // The first is no value if it is at hand.
    ir::Value result;
    uint32_t uses_at_hand = 0;  // Of the result.
  };

  std::optional<Plan> PlanConversion(const ir::Instruction& instruction) const;
  std::optional<Plan> PlanCombination(const ir::Instruction& instruction) const;
  // Puts the operand first that costs least to read.
  void ChooseFirst(Plan& plan) const;
  // Makes the last plan do a select too, if that picks one of the two floats that it compares.
  bool FuseSelect(const ir::Instruction& select);
  void Emit(const Plan& plan);
  bool IsScalar(ir::Value value) const;

  Emitter& emitter_;
  const Schedule& schedule_;
  std::vector<Plan> plans_;
  ir::Value at_hand_;
  std::optional<size_t> maker_;  // The plan that gave that, unless it was read.
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_CHAINS_H_
