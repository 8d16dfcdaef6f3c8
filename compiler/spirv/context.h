// The state of one translation: what each SPIR-V id stands for in the IR.

#ifndef DAVIT_COMPILER_SPIRV_CONTEXT_H_
#define DAVIT_COMPILER_SPIRV_CONTEXT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "compiler/ir/builder.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/data_type.h"
#include "compiler/spirv/float_controls.h"
#include "compiler/spirv/points_to.h"

namespace davit::spirv {

class Checks;
struct Trail;

// The IR has no pointers: each access gets its object and its own arithmetic. See also pointers.h.
struct Pointer {
  struct Term {
    ir::Value index;  // An unsigned i32 or i64.
    uint64_t stride = 0;
  };

  View view;
  // One object; or those of an array of buffers, from which `selector` picks once it is indexed.
  absl::InlinedVector<uint32_t, 1> objects;
  bool is_buffer_array = false;
  bool is_tagged = false;   // It was chosen at run time, and `selector` is its object's tag.
  bool is_address = false;  // `base` is a device address, and there are no terms.
  ir::Value selector;
  // With no objects: why an access through it is refused, as for RefuseUnsupported.
  const char* unsupported = "";
  // The byte offset is the signed i64 `base`, if there is one, plus `offset` and the terms.
  ir::Value base;
  uint64_t offset = 0;
  absl::InlinedVector<Term, 2> terms;
  uint32_t alignment = 0;  // What one access promises of a device address.
  // To a packed element of a cooperative matrix: the bit of the word at which that starts.
  ir::Value shift;
  bool is_volatile = false;            // For one access.
  std::shared_ptr<const Trail> trail;  // Null without checks, and for the compiler's own.
};

// What an id stands for: the scalars of a value, or a pointer, which may have both.
struct Item {
  const DataType* type = nullptr;
  ir::Values scalars;
  std::optional<Pointer> pointer;
  bool is_undefined = false;  // An OpUndef, whose scalars are zeros.
};

class Context {
 public:
  Context(const Binary& binary, ir::Builder& builder) : binary_(binary), builder_(builder) {}

  const Binary& binary() const { return binary_; }
  ir::Builder& builder() const { return builder_; }
  ir::Module& module() const { return builder_.module(); }

  FloatControls& float_controls() { return float_controls_; }

  // Null unless the kernel is compiled for checking.
  Checks* checks() const { return checks_; }
  void set_checks(Checks* checks) { checks_ = checks; }

  DataType& AddType(Id id) { return types_[id]; }
  const DataType& Type(Id id) const;
  // An unsigned i32, which the program need not declare.
  const DataType& WordType();

  // A function's ids are defined anew each time that it is inlined.
  const Item& Get(Id id);
  // A pointer's are worked out at each call, in the current region.
  const ir::Values& Scalars(Id id);
  ir::Value Scalar(Id id);
  const Pointer& PointerAt(Id id);
  uint64_t ConstantAt(Id id);
  void Set(Id id, Item item);
  // Whether the scalars that `id` stands for are those of `type`.
  bool HasType(Id id, const DataType& type);

  // These define the instruction's result.
  void Define(const Instruction& instruction, ir::Values scalars);
  void Define(const Instruction& instruction, Pointer pointer);
  // Applies `compute` to each component of the operands from word `first` on; a scalar operand goes
  // with every component. Operands beyond the instruction's are no value.
  using Component = std::array<ir::Value, 4>;
  void DefineEach(const Instruction& instruction, size_t first,
                  absl::FunctionRef<ir::Value(const Component&)> compute);

  ir::Values Zeros(const DataType& type);
  // The scalars of a composite whose every element is `part`.
  ir::Values Replicate(Id part, const DataType& type);
  Pointer NewVariable(ir::Space space, std::string name, const DataType& type);
  // The object of all device addresses, and one with no bytes. Each is made at its first use.
  uint32_t AddressedObject();
  uint32_t EmptyObject();
  // The variables that a value's pointers may point into.
  const std::set<Id>& VariablesOf(Id id);

  // Takes the location and the decorations that apply while `instruction` is translated.
  void Begin(const Instruction& instruction);
  // An fadd, fsub or fmul in its rounding mode. It may be fused, if the instruction allows that.
  ir::Value Fusible(ir::Op op, ir::Value left, ir::Value right);

  // For what `vulkan` may run: the program still has a plan. The first message is kept.
  void RefuseToCompile(absl::string_view message);
  const absl::Status& compilable() const { return compilable_; }

  // Counts work against the limit on a kernel's size.
  void Spend(uint64_t scalars);
  // Refuses a type that is too large to hold as a value, and else spends its size.
  void SpendOn(const DataType& type);

 private:
  Item MakeConstant(const Instruction& definition);
  // The components of operand `id`, in the order of those of `result`.
  ir::Values Components(Id id, const DataType& result);
  void SetLocation(Id file_string, uint32_t line);
  void TakeDebugLine(const Instruction& instruction);

  const Binary& binary_;
  ir::Builder& builder_;
  Checks* checks_ = nullptr;
  FloatControls float_controls_;
  absl::node_hash_map<Id, DataType> types_;
  absl::node_hash_map<Id, Item> items_;
  std::deque<ir::Values> undefined_;         // With checks, each use of an OpUndef has its own.
  absl::flat_hash_map<Id, uint32_t> files_;  // From OpString to Module::files.
  Id result_ = 0;                            // Of the instruction being translated.
  uint64_t spent_ = 0;
  DataType word_type_;
  absl::Status compilable_;
  std::optional<uint32_t> addressed_object_;
  std::optional<uint32_t> empty_object_;
  std::optional<PointsTo> points_to_;  // Few kernels need it.
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_CONTEXT_H_
