// The parts of the SPIR-V fuzz target that the cache's target shares, and its mutator.

#ifndef DAVIT_DRIVER_API_FRONTEND_SPIRV_FUZZER_H_
#define DAVIT_DRIVER_API_FRONTEND_SPIRV_FUZZER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/interface.h"
#include "compiler/ir/ir.h"

namespace davit::fuzz {

// An input is a plain module. This word of its header, the generator's number, means nothing to a
// reader, so it seeds the choice of entry point, constants, flags and PTX variant.
inline constexpr size_t kChoicesWord = 2;

struct CompiledInput {
  compiler::Summary summary;
  compiler::Interface interface;
  ir::Module module;
};

// Takes the path of a host's bytes, from the first check to optimised IR.
absl::StatusOr<CompiledInput> CompileInput(std::string_view input);

// Makes edits that tend to keep a module valid.
bool MutateSpirv(std::string& input, uint32_t seed);

}  // namespace davit::fuzz

#endif  // DAVIT_DRIVER_API_FRONTEND_SPIRV_FUZZER_H_
