// What the parts of lowering share: the assembler, and the register of each value.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_EMITTER_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_EMITTER_H_

#include <cstdint>
#include <vector>

#include "backends/null/executor/assembler.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/schedule.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"

namespace davit::null {

class Emitter {
 public:
  using Register = Assembler::Register;

  Emitter(const ir::Module& module, const ir::Uniformity& uniformity, const Schedule& schedule,
          InstructionSet set, uint32_t lanes)
      : module_(module),
        uniformity_(uniformity),
        schedule_(schedule),
        set_(set),
        wide_(VectorStepsOf(set).wide),
        assembler_(static_cast<uint32_t>(DivideRoundingUp(lanes, kSubgroupSize)),
                   VectorStepsOf(set)),
        registers_(module.value_count()) {}

  const ir::Module& module() const { return module_; }
  InstructionSet set() const { return set_; }
  const WideSteps* wide() const { return wide_; }  // May be null.
  Assembler& assembler() { return assembler_; }

  Shape ShapeOf(ir::Value value) const {
    return uniformity_.IsUniform(value) ? Shape::kUniform : Shape::kVarying;
  }

  // Gives the value a new register.
  Register Define(ir::Value value) {
    return registers_[value.id] = assembler_.NewRegister(module_.TypeOf(value), ShapeOf(value));
  }

  void Assign(ir::Value value, Register name) { registers_[value.id] = name; }

  Register Use(ir::Value value) {
    value = schedule_.SourceOf(value);
    if (const auto bits = module_.ConstantOf(value)) {
      return assembler_.Constant(module_.TypeOf(value), *bits);
    }
    return registers_[value.id];
  }

  Register AddComparison(ir::Op op, ir::Type type, Shape shape, Register left, uint64_t right) {
    const Register result = assembler_.NewRegister(ir::Type::kBool, shape);
    assembler_.Add({.run = ArithmeticHandler(set_, op, ir::Type::kBool, type, shape),
                    .result = result,
                    .operands = {left, assembler_.Constant(type, right)},
                    .is_scalar = shape == Shape::kUniform});
    return result;
  }

 private:
  const ir::Module& module_;
  const ir::Uniformity& uniformity_;
  const Schedule& schedule_;
  InstructionSet set_;
  const WideSteps* wide_;
  Assembler assembler_;
  std::vector<Register> registers_;  // By value.
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_EMITTER_H_
