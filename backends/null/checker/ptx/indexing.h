// How one function indexes its arrays. Code that was compiled for debugging has an instruction for
// each subscript, so `tile[y][x]` can be read back from it.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_INDEXING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_INDEXING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "backends/null/checker/ptx/variables.h"
#include "native/ptx/module.h"
#include "native/ptx/subscripts.h"

namespace davit::null::check {

// Null if it has none.
const native::Operand* AddressOperandOf(const native::Instruction& instruction);

// Sizes are zero where the code does not show them.
class Indexing {
 public:
  // `bad` are those of the routine's module.
  Indexing(const PtxVariables& variables, uint32_t routine, const native::Module& module,
           std::span<const native::BadSubscript> bad);

  // These two are as in PointerRule.
  uint32_t StrideOf(const native::Instruction& sum) const;
  uint32_t RowBytesOf(const native::Instruction& instruction) const;

  // The local variable that an access at `[%SP + offset]` means; or native::kNoIndex.
  uint32_t LocalOf(const native::Instruction& access) const;

 private:
  struct Register {
    const native::Instruction* writer = nullptr;  // The last.
    uint32_t writes = 0;
    uint32_t reads = 0;
    uint32_t accesses = 0;  // Reads as an address with no offset.
  };

  void Survey(const native::Instruction& instruction);
  void NoteReads(const native::Operand& operand);
  const native::Instruction* OnlyWriter(const native::Operand& operand) const;
  uint32_t RowAt(const native::Operand& pointer, const native::Instruction& user) const;
  void Blame(const native::BadSubscript& bad, std::span<const native::Instruction* const> line);

  const PtxVariables& variables_;
  const uint32_t routine_;
  const native::Function& function_;
  std::vector<Register> registers_;                           // Empty if the code is optimised.
  absl::flat_hash_set<const native::Instruction*> suspects_;  // Accesses on bad subscripts' lines.
  absl::flat_hash_map<const native::Instruction*, uint32_t> blamed_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_INDEXING_H_
