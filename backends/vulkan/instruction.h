// One SPIR-V instruction, where it lies in its module.

#ifndef DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_
#define DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::vulkan {

// Before the first instruction.
inline constexpr size_t kHeaderWords = 5;

// Word zero holds the opcode.
struct Instruction {
  spv::Op op() const { return static_cast<spv::Op>((*this)[0] & spv::OpCodeMask); }
  // Zero past the end.
  uint32_t operator[](size_t index) const { return index < words.size() ? words[index] : 0; }
  absl::Span<const uint32_t> From(size_t index, size_t count = SIZE_MAX) const {
    return words.subspan(std::min(index, words.size()), count);
  }
  absl::string_view TextAt(size_t index) const {
    const absl::Span<const uint32_t> rest = From(index);
    const absl::string_view text(reinterpret_cast<const char*>(rest.data()), rest.size() * 4);
    return text.substr(0, text.find('\0'));
  }

  absl::Span<const uint32_t> words;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_
