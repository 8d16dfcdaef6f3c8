// The operations that round in a direction. They are rare and have no vector form, so one lane loop
// serves them all.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

class DirectedStep {
 public:
  DirectedStep(const Step& step, const Workgroup& workgroup)
      : step_(step),
        workgroup_(workgroup),
        op_(static_cast<ir::Op>(step.detail & 0xff)),
        result_(static_cast<ir::Type>(step.detail >> 8 & 0xff)),
        operand_(static_cast<ir::Type>(step.detail >> 16)) {}

  uint64_t Compute(size_t subgroup, size_t lane) const {
    const ir::Form form = ir::FormOf(op_);
    const size_t count =
        form == ir::Form::kFloatTernary ? 3 : (form == ir::Form::kFloatBinary ? 2 : 1);
    std::array<uint64_t, 3> operands = {};
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(&operands[i], Scalar(step_.operands[i], operand_, subgroup, lane),
                  ir::BytesOf(operand_));
    }
    return ir::EvaluateDirected(op_, result_, operand_, operands);
  }

  void Write(size_t subgroup, size_t lane, uint64_t bits) const {
    std::memcpy(Scalar(step_.result, result_, subgroup, lane), &bits, ir::BytesOf(result_));
  }

 private:
  std::byte* Scalar(Operand operand, ir::Type type, size_t subgroup, size_t lane) const {
    return Lanes<std::byte>(workgroup_, operand).Of(subgroup) + lane * ir::BytesOf(type);
  }

  const Step& step_;
  const Workgroup& workgroup_;
  ir::Op op_;
  ir::Type result_;
  ir::Type operand_;
};

const Step* UniformDirected(const Step* step, Workgroup& workgroup) {
  const DirectedStep directed(*step, workgroup);
  directed.Write(0, 0, directed.Compute(0, 0));
  return step + 1;
}

const Step* VaryingDirected(const Step* step, Workgroup& workgroup) {
  const DirectedStep directed(*step, workgroup);
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
      if ((workgroup.active[subgroup] >> lane & 1) == 0) continue;
      directed.Write(subgroup, lane, directed.Compute(subgroup, lane));
    }
  }
  return step + 1;
}

}  // namespace

Handler DirectedHandler(Shape shape) {
  return shape == Shape::kUniform ? UniformDirected : VaryingDirected;
}

uint32_t ArithmeticDetail(ir::Op op, ir::Type result, ir::Type operand) {
  return static_cast<uint32_t>(op) | static_cast<uint32_t>(result) << 8 |
         static_cast<uint32_t>(operand) << 16;
}

}  // namespace davit::null
