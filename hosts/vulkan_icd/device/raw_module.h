// A SPIR-V module as a list of instructions, to be changed and written again.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_RAW_MODULE_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_RAW_MODULE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "spirv/unified1/spirv.hpp11"

namespace davit::icd {

struct RawInstruction {
  spv::Op op;
  std::vector<uint32_t> operands;

  template <typename Enum>
  bool Has(size_t index, Enum value) const {
    return operands.at(index) == static_cast<uint32_t>(value);
  }
};

struct RawModule {
  // The code need not be valid. Throws std::out_of_range if it is cut short.
  explicit RawModule(std::string_view code);

  std::vector<uint32_t> Words() const;

  uint32_t version() const { return header[1]; }
  uint32_t NewId() { return header[3]++; }

  std::array<uint32_t, 5> header{};
  std::vector<RawInstruction> instructions;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_RAW_MODULE_H_
