// The variables that one kernel can reach, as its source has them.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_VARIABLES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_VARIABLES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "davit/abi_pipeline.h"
#include "davit/abi_plan.h"
#include "native/executor/code.h"
#include "native/executor/linked_program.h"
#include "native/ptx/debug_info.h"
#include "native/ptx/module.h"

namespace davit::null::check {

struct PtxVariable {
  // What `offset` counts from. For a binding it is the place among the launch's buffers.
  enum class Home : uint8_t { kBinding, kGlobal, kConstant, kShared, kDynamicShared, kFrame };

  Home home = Home::kBinding;
  std::string name;  // Empty if it has none.
  uint64_t offset = 0;
  uint64_t bytes = 0;          // Each launch sets those of a binding and of dynamic shared memory.
  uint64_t element_bytes = 0;  // Zero if it is not known; `bytes` if it is no array.
  uint32_t routine = 0;        // Whose frame it is in.
  std::vector<bool> padding;   // As in native::DebugVariable.
  bool is_temporary = false;   // The compiler's own, whose type is not known.
};

// Its results are indices into all(), or native::kNoIndex.
class PtxVariables {
 public:
  PtxVariables(const native::Code& code, std::span<const DavitArgument> arguments,
               const DavitBindingPlan& plan);

  const std::vector<PtxVariable>& all() const { return all_; }
  const native::LinkedProgram::Callable& CallableOf(uint32_t routine) const {
    return program_.callables()[callables_[routine]];
  }

  // The variable whose symbol `operand` is. Parameters have none, and nor has a depot.
  uint32_t Named(uint32_t routine, const native::Operand& operand) const;
  // The binding whose address is at `offset` in the kernel's arguments.
  uint32_t PassedAt(uint64_t offset) const;

  // The compiler gathers a function's local variables in one array, its depot.
  struct Depot {
    uint64_t offset = 0;  // In the frame.
    uint64_t bytes = 0;
    uint32_t first = 0;  // Its variables, in rising order.
    uint32_t end = 0;
  };
  const Depot& DepotOf(uint32_t routine) const { return depots_[routine]; }
  // The variable that holds the byte at `offset` in the depot.
  uint32_t InDepot(uint32_t routine, uint64_t offset) const;

 private:
  using Described = absl::flat_hash_map<std::string, std::vector<native::DebugVariable>>;

  void AddBinding(uint32_t position, const DavitArgument& argument, const DavitBindingPlan& plan);
  void AddStatic(uint32_t index, PtxVariable::Home home, uint64_t offset, uint32_t routine = 0);
  void AddFrame(uint32_t routine);
  void AddDepot(uint32_t routine, const native::Variable& depot, uint64_t offset);
  std::span<const native::DebugVariable> Describe(uint32_t part, absl::string_view symbol);

  const native::LinkedProgram& program_;
  std::vector<uint32_t> callables_;                     // By routine.
  absl::flat_hash_map<uint32_t, Described> described_;  // By part, until the constructor ends.
  std::vector<PtxVariable> all_;
  std::vector<Depot> depots_;  // By routine.
  absl::flat_hash_map<uint32_t, uint32_t> by_static_;
  absl::flat_hash_map<uint64_t, uint32_t> by_argument_;
};

// One past its last step.
inline uint32_t EndOfRoutine(const native::Code& code, uint32_t routine) {
  const bool is_last = routine + 1 == code.routines.size();
  return is_last ? code.steps.size() : code.routines[routine + 1].entry;
}

// Whether it has `.target sm_90, debug` or the like, and so is not optimised.
bool IsCompiledForDebugging(const native::Module& module);
// Whether it is %SP or %SPL, in which the compiler keeps the address of the depot.
bool IsDepotRegister(const native::Function& function, const native::Operand& operand);
// Whether it is `add.u64 pointer, %SP, offset`, which is how the compiler takes the address of a
// local variable. An offset within the variable is added later.
bool TakesLocalAddress(const native::Function& function, const native::Instruction& instruction);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_VARIABLES_H_
