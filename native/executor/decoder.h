// What each family of instructions uses to turn one of them into steps.

#ifndef DAVIT_NATIVE_EXECUTOR_DECODER_H_
#define DAVIT_NATIVE_EXECUTOR_DECODER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "native/executor/code.h"
#include "native/executor/flow_graph.h"
#include "native/executor/frame_layout.h"
#include "native/executor/reach.h"

namespace davit::native {

using Slots = absl::InlinedVector<Slot, Step::kMaxSlots>;

struct SlotAddress {
  Slot base = kZeroSlot;
  uint64_t offset = 0;
};

struct Operation {
  Operation(Handler handler, Role step_role = Role::kOther) : run(handler), role(step_role) {}

  Handler run;
  Role role;
};

// The constants that a kernel's routines share.
struct ConstantPool {
  absl::flat_hash_map<uint64_t, Slot> uniform;
  absl::flat_hash_map<absl::string_view, Slot> named;
};

// For one function. It keeps the first error, and after one every call is still safe, so callers
// need not check as they go.
class Decoder {
 public:
  // Of a warp's rows, and of constants.
  static constexpr uint32_t kMaxRows = uint32_t{1} << 20;

  Decoder(Code& code, ConstantPool& constants, const Reach& reach,
          const LinkedProgram::Callable& callable);

  // An instruction with a modifier that nothing has taken is refused at the end.
  void Begin(const Instruction& instruction, const FlowNode& node);
  void End();
  const absl::Status& status() const { return status_; }

  Code& code() { return code_; }
  const Reach& reach() const { return reach_; }
  const LinkedProgram::Callable& callable() const { return callable_; }
  const Function& function() const { return *callable_.function; }
  const FrameLayout& frame() const { return frame_; }
  const Instruction& instruction() const { return *instruction_; }
  const FlowNode& node() const { return *node_; }
  uint32_t slot_count() const { return slot_count_; }

  // Errors. Each is given the line.
  void Malformed(absl::string_view why);
  void Unsupported(absl::string_view what = "");  // The instruction, if nothing is named.
  void Fail(const absl::Status& status);

  // Modifiers.
  bool Take(absl::string_view modifier);
  std::optional<uint32_t> TakeOneOf(std::initializer_list<absl::string_view> choices);
  void TakeAll() { modifiers_.clear(); }
  Type TakeType();  // There must be one.
  Space TakeSpace();
  uint32_t TakeVectorLength();
  bool TakeOrdering();    // Whether it has any, or a scope.
  bool TakeCacheHints();  // Whether an operand with a policy comes last.

  // Operands.
  size_t operand_count() const { return instruction_->operands.size(); }
  void ExpectOperands(size_t least, size_t most);
  void ExpectOperands(size_t count) { ExpectOperands(count, count); }
  const Operand& operand(size_t index);
  Slot Source(const Operand& operand, Type type);
  Slot Source(size_t index, Type type) { return Source(operand(index), type); }
  Slot Result(const Operand& operand);
  Slot Result(size_t index) { return Result(operand(index)); }
  Slots ResultPair(size_t index);  // `d` or `d|p`.
  // Of `count` elements. One of 128 bits has two slots.
  Slots Sources(const Operand& operand, Type type, uint32_t count);
  Slots Results(const Operand& operand, Type type, uint32_t count);
  SlotAddress Address(size_t index, Space space);
  // A kGlobal's or kLocal's, in `space`.
  SlotAddress AddressOfVariable(const Operand& operand, Space space);
  Slot Constant(uint64_t value);
  Slot NamedConstant(absl::string_view name, const Row& values);
  Slot Temporary() { return slot_count_++; }

  // Steps. A reference lasts until the next is added.
  Step& Emit(Operation operation, absl::Span<const Slot> results, absl::Span<const Slot> sources);
  // Into a new temporary, whatever the guard says.
  Step& EmitValue(Operation operation, absl::Span<const Slot> sources);
  Step& EmitAccess(Operation operation, const Access& access, absl::Span<const Slot> results,
                   SlotAddress address, absl::Span<const Slot> sources = {});
  // A step that does nothing, and is left out unless the kernel is to be observed.
  void EmitMark(Role role, uint64_t immediate = 0);

 private:
  Slot RegisterSource(const Operand& operand);
  Slot HighHalf(Slot low);
  Slots Elements(const Operand& operand, Type type, uint32_t count, bool are_results);
  const Variable& VariableOf(const Operand& operand) const;
  Slot AddConstant(const Row& values);

  Code& code_;
  ConstantPool& constants_;
  const Reach& reach_;
  const LinkedProgram::Callable& callable_;
  const FrameLayout frame_;
  uint32_t slot_count_;
  absl::flat_hash_map<Slot, Slot> high_halves_;
  const Instruction* instruction_ = nullptr;  // The last that began, which later steps belong to.
  const FlowNode* node_ = nullptr;            // Null between instructions.
  std::vector<absl::string_view> modifiers_;  // Those not taken.
  absl::Status status_;
};

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_DECODER_H_
