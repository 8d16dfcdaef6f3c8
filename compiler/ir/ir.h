// The IR: one fully inlined kernel, in SSA form over structured regions.
//
// A construct owns regions, has a label and may have results:
//
//   block   runs its one region.
//   if      runs its first region if the operand is true, and else its second.
//   switch  runs the region whose `cases` hold the operand, and else its last.
//   loop    runs its one region, whose parameters start as the operands.
//
// Every region ends in a jump, and holds no other at its own level:
//
//   exit L    leaves the enclosing construct L, from any depth. Its operands become L's results.
//   repeat L  starts loop L's region again, with its operands as the parameters. It is only ever
//             the last instruction of that region, so `continue` is the exit of a block before it.
//
// Invocations that leave a construct by any exit meet again after it. A value is visible from its
// definition to the end of its region; it gets further only as the operand of a jump.
//
// A subgroup is 32 invocations in a row, called lanes; a workgroup's last may have fewer. The lanes
// that reach an instruction together are active, and these operations see no others:
//
//   ballot c        has a bit for each lane whose `c` is true.
//   shuffle v, n    gives the `v` of lane `n mod 32`, or of the lane that its suffix makes from
//   that
//                   and the lane's own number. If there is no such active lane, it gives its own.
//   reduce OP v, n  combines each cluster of `n` lanes, a constant power of two: pairs first, then
//                   pairs of pairs, and so on.
//   scan OP v       combines the lanes up to its own. At each of those levels, a lane in the upper
//                   half of a pair takes in the whole of the lower half.
//   meet            is a barrier. It has a scope, so that passes take it for a fence.
//
// No `v` is a bool. Each may take the ballot of the active lanes as one more operand, for a backend
// that must be told. A shuffle that has it may not name an inactive lane.
//
// tiles.h defines the subgroup operations that cooperative matrices are made of.

#ifndef DAVIT_COMPILER_IR_IR_H_
#define DAVIT_COMPILER_IR_IR_H_

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "compiler/ir/op.h"    // IWYU pragma: export
#include "compiler/ir/type.h"  // IWYU pragma: export

namespace davit::ir {

// A constant, a result or a loop parameter. Ids are below Module::value_count().
struct Value {
  uint32_t id = 0;  // Zero is no value.

  explicit operator bool() const { return id != 0; }
  auto operator<=>(const Value&) const = default;

  template <typename State>
  friend State AbslHashValue(State state, Value value) {
    return State::combine(std::move(state), value.id);
  }
};
using Values = absl::InlinedVector<Value, 4>;

// Labels are below Module::label_count().
using Label = uint32_t;
// The label of the module's body. To exit it ends the invocation.
inline constexpr Label kKernelLabel = 0;

inline constexpr uint32_t kSubgroupLanes = 32;
// No compute unit holds more subgroups at once.
inline constexpr uint32_t kUnitSeats = 64;

struct Location {
  uint32_t file = 0;  // An index into Module::files.
  uint32_t line = 0;  // Zero when unknown.
};

enum class Space : uint8_t {
  kBuffer,      // A range that the launch binds. Any two may overlap.
  kParameters,  // The launch's parameter bytes. Read only.
  kTable,       // `Object::data`. Read only.
  kWorkgroup,
  kPrivate,  // One copy for each invocation.
  // All that device addresses reach, which includes every buffer. An access's index is its i64
  // address, with a stride of 1. It has no bounds check, and its offset wraps.
  kAddressed,
};
inline constexpr size_t kSpaceCount = 6;

// Memory that outlasts the kernel, and that other workgroups can write.
constexpr bool IsDeviceMemory(Space space) {
  return space == Space::kBuffer || space == Space::kAddressed;
}

// A run of bytes that is accessed on its own: no access to one object reaches another.
struct Object {
  Space space = Space::kPrivate;
  std::string name;
  // Unset where the launch gives it: for buffers, and the workgroup object of a SHARED binding.
  std::optional<uint64_t> size;
  // Buffers: the position among a dispatch's bound ranges.
  uint32_t slot = 0;
  std::vector<uint8_t> data;
  // Buffers: the code is right only if the size is a multiple of this power of two. A pass raises
  // it only for a backend that checks that at each launch.
  uint32_t size_multiple = 1;
};

// Which other invocations an access or a fence is ordered with.
enum class Scope : uint8_t { kNone, kWorkgroup, kDevice };
enum class Order : uint8_t { kRelaxed, kAcquire, kRelease, kAcquireRelease };

// Where a load, store or atomic goes: `index * stride + offset` bytes into the object. The index is
// the first operand, an unsigned i32 or i64, and nothing wraps. Each scalar is aligned to its size,
// if the object is.
//
// It takes place only if `index * stride + extent <= size`. Otherwise it writes nothing and gives
// zeros. The extent ends where the source's whole access does, which may be past this part of it.
struct Access {
  uint32_t object = 0;  // An index into Module::objects.
  uint64_t stride = 0;  // Zero if the index is the constant zero.
  uint64_t offset = 0;
  uint64_t extent = 0;
  bool checked = true;  // False once the condition is proved, or the host has waived it.
  // With a scope, a load or store is atomic, and is neither merged, repeated nor removed. A fence
  // uses these two fields alone. A barrier orders all memory within the workgroup.
  Scope scope = Scope::kNone;
  Order order = Order::kRelaxed;
  // Of its first byte, if a kernel promises it of an address, or merging made words of less.
  uint8_t alignment = 0;

  bool operator==(const Access&) const = default;
};

// No object is this large. Offsets and extents stop near it, so sums of a few do not overflow.
inline constexpr uint64_t kBeyondAnyObject = uint64_t{1} << 55;

// The indices that pass an access's check, in an object of `size` bytes, are those below this.
constexpr uint64_t IndexLimit(uint64_t size, uint64_t stride, uint64_t extent) {
  if (size < extent) return 0;
  return stride == 0 ? 1 : (size - extent) / stride + 1;
}

enum class Unroll : uint8_t { kDefault, kAlways, kNever };

struct Instruction;

struct Region {
  Values parameters;            // Of a loop.
  std::vector<uint64_t> cases;  // Of a switch; zero-extended. The last region has none.
  std::vector<Instruction> body;
};

struct Instruction {
  Op op = Op::kExit;
  bool may_fuse = false;  // On fmul, fadd and fsub, until the fusing pass has decided.
  Unroll unroll = Unroll::kDefault;
  Op combine = Op::kAdd;  // Of reduce and scan.
  Label label = 0;        // A construct's own, or a jump's target.
  Location location;
  Values operands;
  Values results;
  Access access;
  std::vector<Region> regions;

  Value result() const { return results.front(); }
};

// How many operands a subgroup operation has before that of the active lanes. Not for tiles.
constexpr size_t OwnOperandCount(Op op) {
  if (op == Op::kSubgroupBarrier) return 0;
  return op == Op::kBallot || op == Op::kScan ? 1 : 2;
}

// CUDA's printf takes no more.
inline constexpr size_t kMostPrintedValues = 32;

// All of a module but its code.
struct Declarations {
  std::string name;  // Of the entry point.
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  // Division and square roots may be approximate, and subnormals may be taken as zero.
  bool fast_math = false;
  // Includes objects that no instruction uses any more; analysis/effects.h tells which.
  std::vector<Object> objects;
  std::vector<std::string> files = {""};  // The first is the program's own name.
};

class Module : public Declarations {
 public:
  Value NewValue(Type type);
  Label NewLabel() { return label_count_++; }
  // Equal constants are one value. `bits` is cut to the type's width.
  Value Constant(Type type, uint64_t bits);

  Type TypeOf(Value value) const { return values_[value.id].type; }
  bool IsConstant(Value value) const { return values_[value.id].is_constant; }
  // Zero-extended, or unset if `value` is not a constant.
  std::optional<uint64_t> ConstantOf(Value value) const {
    return IsConstant(value) ? std::optional(values_[value.id].bits) : std::nullopt;
  }

  uint32_t value_count() const { return static_cast<uint32_t>(values_.size()); }
  uint32_t label_count() const { return label_count_; }

  const Object& ObjectOf(const Instruction& access) const { return objects[access.access.object]; }
  // The type of each scalar that a load, store or atomic moves, and how many it moves.
  Type AccessType(const Instruction& access) const;
  static uint32_t AccessCount(const Instruction& access);

  // "file:line", or as much of that as is known.
  std::string Describe(Location location) const;

  Region body;

 private:
  struct ValueInfo {
    uint64_t bits = 0;
    Type type = Type::kBool;
    bool is_constant = false;
  };

  std::vector<ValueInfo> values_ = {ValueInfo{}};
  absl::flat_hash_map<std::pair<Type, uint64_t>, Value> constants_;
  Label label_count_ = kKernelLabel + 1;
};

// Calls `visit` on each instruction in order; on a construct, before its contents.
template <typename RegionType, typename Visit>
void ForEachInstruction(RegionType& region, Visit&& visit) {
  for (auto& instruction : region.body) {
    visit(instruction);
    for (auto& inner : instruction.regions) ForEachInstruction(inner, visit);
  }
}

// Calls `unwanted(position, instruction)` on the region's own instructions, in order. It may change
// them. Those for which it returns true are removed.
template <typename Unwanted>
void EraseInOrder(Region& region, Unwanted&& unwanted) {
  size_t kept = 0;
  for (size_t position = 0; position < region.body.size(); ++position) {
    if (unwanted(position, region.body[position])) continue;
    if (position != kept) region.body[kept] = std::move(region.body[position]);
    ++kept;
  }
  region.body.resize(kept);
}

// Calls `visit` on each region, inner ones first.
template <typename Visit>
void ForEachRegion(Region& region, Visit&& visit) {
  for (Instruction& instruction : region.body) {
    for (Region& inner : instruction.regions) ForEachRegion(inner, visit);
  }
  visit(region);
}

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_IR_H_
