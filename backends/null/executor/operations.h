// Turns the instructions that are neither control flow nor part of a chain into steps.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_OPERATIONS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_OPERATIONS_H_

#include <array>
#include <cstdint>

#include "absl/status/status.h"
#include "backends/null/executor/assembler.h"
#include "backends/null/executor/emitter.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "compiler/ir/ir.h"

namespace davit::null {

class OperationLowering {
 public:
  OperationLowering(Emitter& emitter, Code& code)
      : emitter_(emitter),
        module_(emitter.module()),
        assembler_(emitter.assembler()),
        set_(emitter.set()),
        wide_(emitter.wide()),
        code_(code) {}

  void Add(const ir::Instruction& instruction);
  // Of the first instruction that was refused.
  absl::Status status() const { return status_; }

 private:
  using Register = Assembler::Register;

  Shape ShapeOf(ir::Value value) const { return emitter_.ShapeOf(value); }
  Register Define(ir::Value value) { return emitter_.Define(value); }
  Register Use(ir::Value value) { return emitter_.Use(value); }

  void Refuse(const ir::Instruction& instruction);
  void AddWithOperands(const ir::Instruction& instruction, Assembler::Draft draft);
  void AddArithmetic(const ir::Instruction& instruction);
  void AddSubgroupOperation(const ir::Instruction& instruction);
  void AddTileOperation(const ir::Instruction& instruction);
  void AddPrint(const ir::Instruction& print);
  void AddCheck(const ir::Instruction& check);
  void AddFact(ir::Value result, uint32_t fact);
  void AddPosition(const ir::Instruction& instruction);
  Register MakeLocalIds(uint32_t axis);
  void AddAccess(const ir::Instruction& instruction);
  void AddAccessByAddress(const ir::Instruction& instruction, uint32_t part);
  void AddScalarAccess(const ir::Instruction& instruction, uint32_t part);
  Assembler::Draft DraftAccess(ir::Op op, AccessForm form, uint32_t place) const;
  bool MovesFourWords(const ir::Instruction& access) const;
  void Name(ir::Value value);

  Emitter& emitter_;
  const ir::Module& module_;
  Assembler& assembler_;
  InstructionSet set_;
  const WideSteps* wide_;
  Code& code_;
  std::array<Register, 3> local_ids_ = {};
  absl::Status status_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_OPERATIONS_H_
