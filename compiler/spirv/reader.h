// Reads SPIR-V into IR.

#ifndef DAVIT_COMPILER_SPIRV_READER_H_
#define DAVIT_COMPILER_SPIRV_READER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/check_sites.h"
#include "compiler/interface.h"
#include "compiler/ir/ir.h"
#include "davit/abi_pipeline.h"

namespace davit::spirv {

// One entry point, specialised and inlined, with its variables still in memory.
struct Program {
  ir::Module module;
  // Without what depends on the optimised kernel: accesses, alignments, origins and bytes in use.
  compiler::Interface interface;
  // The objects of `interface.bindings` and of `interface.workgroup_variables`.
  std::vector<uint32_t> binding_objects;
  std::vector<uint32_t> workgroup_objects;
  compiler::ArrayLengths array_lengths;  // As given to Read.
  // Why `module` serves only for reflection, if it does.
  absl::Status compilable;
};

// With `sites`, it adds checks.
absl::StatusOr<Program> Read(const DavitKernel& kernel, bool fast_math,
                             const compiler::ArrayLengths& array_lengths = {},
                             compiler::CheckSites* sites = nullptr);

absl::StatusOr<compiler::Summary> ReadSummary(DavitBytes code);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_READER_H_
