// Reads from PTX what the driver needs to check a launch. It skips the instructions.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_PTX_HEADER_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_PTX_HEADER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace davit::cuda::simulator {

struct Entry {
  struct Parameter {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };

  std::string name;
  std::vector<Parameter> parameters;
  uint64_t parameter_bytes = 0;
  uint64_t static_shared_bytes = 0;
  std::optional<std::array<uint32_t, 3>> required_block;
  uint64_t max_threads = UINT64_MAX;
};

struct PtxHeader {
  int version = 0;  // 78 for 7.8. These two are zero where the text lacks them.
  int target = 0;
  std::vector<Entry> entries;
};

PtxHeader ReadPtxHeader(std::string_view text);

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_PTX_HEADER_H_
