// Translates IR to PTX. Needs neither the driver nor the toolkit.

#ifndef DAVIT_BACKENDS_CUDA_PTX_EMITTER_H_
#define DAVIT_BACKENDS_CUDA_PTX_EMITTER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "backends/cuda/ptx/signature.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

struct Kernel {
  std::string text;
  std::string entry;  // The function's name.
  Signature signature;
  // A launch asks for this much dynamic shared memory, plus the SHARED binding's size. It holds the
  // kernel's own workgroup variables when they are too large to declare statically.
  uint64_t dynamic_shared_bytes = 0;
};

// `architecture` is a compute capability such as 90. One that is newer than any known gets PTX for
// the newest known, which the driver compiles forward; one below 70 is an error.
absl::StatusOr<Kernel> Emit(const ir::Module& module, uint32_t architecture,
                            uint32_t assumptions = kAllAssumptions);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_EMITTER_H_
