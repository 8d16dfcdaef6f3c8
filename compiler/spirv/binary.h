// An index over a SPIR-V module: its instructions, names, decorations, functions and blocks.

#ifndef DAVIT_COMPILER_SPIRV_BINARY_H_
#define DAVIT_COMPILER_SPIRV_BINARY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "davit/abi_base.h"

namespace davit::spirv {

using Id = uint32_t;

// Instructions that are newer than the oldest SPIRV-Headers that Davit builds with.
inline constexpr auto kOpExtInstWithForwardRefs = static_cast<spv::Op>(4433);
inline constexpr auto kOpTypeCooperativeMatrix = static_cast<spv::Op>(4456);
inline constexpr auto kOpCooperativeMatrixLoad = static_cast<spv::Op>(4457);
inline constexpr auto kOpCooperativeMatrixStore = static_cast<spv::Op>(4458);
inline constexpr auto kOpCooperativeMatrixMulAdd = static_cast<spv::Op>(4459);
inline constexpr auto kOpCooperativeMatrixLength = static_cast<spv::Op>(4460);
inline constexpr auto kOpConstantCompositeReplicate = static_cast<spv::Op>(4461);
inline constexpr auto kOpSpecConstantCompositeReplicate = static_cast<spv::Op>(4462);
inline constexpr auto kOpCompositeConstructReplicate = static_cast<spv::Op>(4463);

constexpr bool IsReplicatedConstant(spv::Op op) {
  return op == kOpConstantCompositeReplicate || op == kOpSpecConstantCompositeReplicate;
}

// A view of one instruction. Reading past its end refuses the program.
class Instruction {
 public:
  explicit Instruction(absl::Span<const uint32_t> words) : words_(words) {}

  spv::Op op() const { return static_cast<spv::Op>(words_[0] & spv::OpCodeMask); }
  // Words are counted as in the specification: the opcode is word 0.
  size_t size() const { return words_.size(); }
  uint32_t operator[](size_t word) const;
  absl::Span<const uint32_t> From(size_t word) const;
  std::string StringAt(size_t word) const;

  // For an instruction that has both.
  Id type() const { return (*this)[1]; }
  Id result() const { return (*this)[2]; }

 private:
  absl::Span<const uint32_t> words_;
};

struct Block {
  Id label = 0;
  std::vector<Instruction> body;  // Without the label, the merge instruction and the terminator.
  std::optional<Instruction> merge;
  std::optional<Instruction> terminator;
  // (phi, value) for each phi that has this block as a parent.
  std::vector<std::pair<Id, Id>> phi_inputs;
};

struct Function {
  std::vector<Id> parameters;
  std::vector<Id> blocks;
};

struct EntryPoint {
  std::string name;
  Id function = 0;
};

class Binary {
 public:
  static constexpr uint32_t kWhole = UINT32_MAX;  // In place of a struct member's number.

  explicit Binary(DavitBytes code);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary() = default;

  // What stands outside functions, in order.
  const std::vector<Instruction>& globals() const { return globals_; }
  const std::vector<EntryPoint>& compute_entry_points() const { return compute_entry_points_; }
  // Of any execution model.
  size_t entry_point_count() const { return entry_point_count_; }

  // In no fixed order.
  const absl::flat_hash_map<Id, Function>& functions() const { return functions_; }

  const Instruction& Definition(Id id) const;
  const Function& FunctionAt(Id id) const;
  const Block& BlockAt(Id label) const;

  // Empty if it has none.
  std::string Name(Id id, uint32_t member = kWhole) const;
  // Its opcode, its result or else its place in the program, and its function.
  std::string Describe(const Instruction& instruction) const;
  // The decoration's first operand, or zero if it takes none.
  std::optional<uint32_t> Decoration(Id id, spv::Decoration kind, uint32_t member = kWhole) const;

 private:
  void IndexGlobal(const Instruction& instruction);
  void IndexPhis();
  void ApplyGroup(const Instruction& instruction);

  std::vector<uint32_t> words_;
  std::vector<Instruction> globals_;
  std::vector<EntryPoint> compute_entry_points_;
  size_t entry_point_count_ = 0;
  absl::flat_hash_map<Id, Instruction> definitions_;
  absl::flat_hash_map<Id, Function> functions_;
  std::vector<std::pair<const uint32_t*, Id>> function_starts_;  // In order.
  absl::flat_hash_map<Id, Block> blocks_;
  // The next two are by (id, member).
  absl::flat_hash_map<std::pair<Id, uint32_t>, std::string> names_;
  absl::flat_hash_map<std::pair<Id, uint32_t>, std::vector<std::pair<spv::Decoration, uint32_t>>>
      decorations_;
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_BINARY_H_
