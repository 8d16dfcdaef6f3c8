// Translation of the instructions that have no control flow, a file to a family.

#ifndef DAVIT_COMPILER_SPIRV_OPERATIONS_H_
#define DAVIT_COMPILER_SPIRV_OPERATIONS_H_

#include "compiler/spirv/binary.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

// Refuses an instruction that no family knows.
void TranslateOperation(Context& context, const Instruction& instruction);

// Each returns false for an instruction that is not of its family.
bool TranslateArithmetic(Context& context, const Instruction& instruction);
bool TranslateBits(Context& context, const Instruction& instruction);
bool TranslateComposite(Context& context, const Instruction& instruction);
bool TranslateCooperativeMatrix(Context& context, const Instruction& instruction);
bool TranslateIntegerDot(Context& context, const Instruction& instruction);
bool TranslateMatrix(Context& context, const Instruction& instruction);
bool TranslateMemory(Context& context, const Instruction& instruction);
bool TranslateSubgroups(Context& context, const Instruction& instruction);
bool TranslateSynchronization(Context& context, const Instruction& instruction);

// The same for an OpExtInst of GLSL.std.450, whose number is word 4 and whose operands follow.
inline constexpr size_t kFirstExtendedOperand = 5;
bool TranslateGlslComponents(Context& context, const Instruction& instruction);
bool TranslateGlslGeometry(Context& context, const Instruction& instruction);
bool TranslateGlslPacking(Context& context, const Instruction& instruction);

// The one instruction of NonSemantic.DebugPrintf.
void TranslatePrint(Context& context, const Instruction& instruction);

// The same bits as scalars of `type`; earlier scalars hold the lower bits.
ir::Values Reinterpret(ir::Builder& builder, const ir::Values& scalars, ir::Type type);

// From the id of a constant that holds a SPIR-V scope.
ir::Scope ScopeAt(Context& context, Id id);

// From memory semantics.
bool Acquires(uint64_t semantics);
bool Releases(uint64_t semantics);
bool OrdersBuffers(uint64_t semantics);
ir::Order OrderOf(bool acquires, bool releases);

ir::Value Dot(Context& context, const ir::Values& left, const ir::Values& right);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_OPERATIONS_H_
