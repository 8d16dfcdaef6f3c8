// The operations on tiles, as compiler/ir/tiles.h defines them.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_TILE_STEP_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_TILE_STEP_H_

#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/tiles.h"

namespace davit::null {

// The bits of `detail`.
struct TileForm {
  ir::Op op;
  uint8_t operands;
  uint16_t results;
};

// The steps that follow do nothing but name its operands and then its varying results, one each.
Handler TileHandler(InstructionSet set, ir::Op op);

// Such a step, as a workgroup runs it. A tile is given as the words of one subgroup.
class TileStep {
 public:
  TileStep(const Step* step, const Workgroup& workgroup)
      : form_(std::bit_cast<TileForm>(step->detail)), names_(step + 1), workgroup_(workgroup) {}

  ir::Op op() const { return form_.op; }
  size_t operands() const { return form_.operands; }
  size_t results() const { return form_.results; }
  const Step* next() const { return names_ + operands() + results(); }

  const uint32_t* Operand(size_t number, size_t subgroup) const {
    return Lanes<uint32_t>(workgroup_, names_[number].operands[0]).Of(subgroup);
  }
  uint32_t* Result(size_t number, size_t subgroup) const {
    return Lanes<uint32_t>(workgroup_, names_[operands() + number].result).Of(subgroup);
  }

  // Of an mma. It has `depth` slices, each with an upper and a lower tile of A and one of B.
  size_t depth() const { return ir::MmaDepth(operands(), results()); }
  const uint32_t* Left(size_t slice, size_t tile, size_t subgroup) const {
    return Operand(2 * slice + tile, subgroup);
  }
  const uint32_t* Right(size_t slice, size_t subgroup) const {
    return Operand(2 * depth() + slice, subgroup);
  }
  const uint32_t* Addend(size_t number, size_t subgroup) const {
    return Operand(operands() - results() + number, subgroup);
  }

  // Does it for one subgroup, in portable code.
  void Run(size_t subgroup) const;

 private:
  TileForm form_;
  const Step* names_;
  const Workgroup& workgroup_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_TILE_STEP_H_
