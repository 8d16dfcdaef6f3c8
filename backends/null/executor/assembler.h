// Collects steps that name any number of registers and targets, then gives those their places.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ASSEMBLER_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ASSEMBLER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/link.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {

struct Assembly {
  std::vector<Step> steps;
  // The steps before this one give every workgroup of a launch the same, so a thread runs them
  // once.
  size_t body = 0;
  std::vector<Link> links;
  uint64_t register_bytes = 0;
  // The first bytes of the registers, which no step writes.
  std::vector<std::byte> constants;
  // A guess at the work of one workgroup, in steps times subgroups.
  uint64_t cost = 0;
};

// A register lives from its creation to its last mention, or to the end of any loop in between.
// Both arms of a branch may run, one after the other, so no finer liveness would be right.
class Assembler {
 public:
  enum class Register : uint32_t { kNone };
  enum class Target : uint32_t { kNone };

  struct Draft {
    Handler run = nullptr;
    Handler inner = nullptr;
    Register result = Register::kNone;
    std::array<Register, 3> operands = {};
    Target target = Target::kNone;
    uint32_t detail = 0;
    // It reads and writes just the first scalar of a uniform register.
    bool is_scalar = false;
    // Set for a link, in place of `run`. It belongs to the last step, which runs a chain.
    LinkHandler link = nullptr;
  };

  Assembler(uint32_t subgroups, const VectorSteps& steps) : subgroups_(subgroups), steps_(steps) {}

  Register NewRegister(ir::Type type, Shape shape);
  Register Constant(ir::Type type, uint64_t bits);
  // An i32 with the given value in each of the first lanes.
  Register VaryingConstant(absl::Span<const uint32_t> lanes);

  Target NewTarget();
  // Makes `target` stand for the next step.
  void Bind(Target target);

  void Add(const Draft& draft);
  // Sets Assembly::body to the next step. The registers made so far keep their values.
  void StartBody();

  // The steps between these may run again. The parameters are set before that, and must be
  // mentioned by the step that jumps back.
  void OpenLoop(absl::Span<const Register> parameters);
  void CloseLoop();

  // Counts as a mention by the next step.
  void Mention(Register name);
  // At the end of the innermost loop: has `value` computed straight into `parameter`, if that is
  // dead by then. Returns whether it did.
  bool Coalesce(Register value, Register parameter);

  Assembly Finish() &&;

 private:
  static constexpr uint32_t kNoLoop = UINT32_MAX;

  struct Life {
    uint32_t bytes = 0;  // Of one lane.
    Shape shape = Shape::kUniform;
    bool is_constant = false;
    bool is_kept = false;       // From one workgroup to the next.
    bool is_read_wide = false;  // By a step that is not scalar.
    uint32_t loop_depth = 0;    // At its creation.
    uint32_t first = 0;
    uint32_t last = 0;
    uint32_t last_loop = kNoLoop;  // The last that it must outlive.
    Register merged_into = Register::kNone;
    uint32_t row = 0;
  };

  uint32_t position() const { return static_cast<uint32_t>(drafts_.size()); }
  Life& LifeOf(Register name) { return lives_[static_cast<size_t>(name)]; }
  uint32_t EndOf(const Life& life) const;
  size_t SizeOf(const Life& life) const;
  // Returns its bytes, which are zeros.
  std::byte* MakeConstant(Register name);
  // Returns the bytes that all registers take.
  uint64_t PlaceRegisters();
  // That of the register whose rows it has.
  Life& HomeOf(Register name);
  Operand OperandOf(Register name);
  Link LinkOf(const Draft& draft);
  Step StepOf(const Draft& draft);

  uint32_t subgroups_;
  const VectorSteps& steps_;
  std::vector<Draft> drafts_;
  std::vector<Life> lives_ = {Life{.is_constant = true}};
  std::vector<uint32_t> targets_ = {0};  // Numbers of steps, which links are not.
  uint32_t step_count_ = 0;
  std::vector<uint32_t> loop_ends_;
  std::vector<uint32_t> open_loops_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, Register> constants_by_bits_;
  Assembly assembly_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ASSEMBLER_H_
