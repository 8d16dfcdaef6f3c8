// Turns IR into steps.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_LOWERING_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_LOWERING_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/assembler.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/memory_map.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/ir.h"

namespace davit::null {

// A kernel that is ready to run, on any number of threads at once.
struct Code {
  uint32_t lanes = 0;
  // How many of a launch's workgroups it runs as one, along each axis. See batching.h.
  std::array<uint32_t, 3> batch = {1, 1, 1};
  uint64_t shared_bytes = 0;   // Of its own workgroup variables.
  bool deterministic = false;  // As ir::Effects.
  MemoryMap memory;
  std::vector<CaseTable> case_tables;
  std::vector<Message> messages;
  Assembly assembly;
  bool uses_addresses = false;
  std::vector<AddressSite> address_sites;
};

absl::StatusOr<Code> LowerToSteps(const ir::Module& module,
                                  InstructionSet set = HostInstructionSet());

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_LOWERING_H_
