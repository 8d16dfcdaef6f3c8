// Turns PTX into a cubin without a GPU, through the toolkit's nvJitLink.

#ifndef DAVIT_BACKENDS_CUDA_ASSEMBLER_H_
#define DAVIT_BACKENDS_CUDA_ASSEMBLER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace davit::cuda {

// Without nvJitLink, fails as unavailable and says what to install. Other errors carry its log.
absl::StatusOr<std::string> Assemble(const std::string& ptx, uint32_t architecture);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_ASSEMBLER_H_
