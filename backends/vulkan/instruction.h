// One SPIR-V instruction, where it lies in its module.

#ifndef DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_
#define DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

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

inline std::vector<Instruction> InstructionsOf(absl::Span<const uint32_t> rest) {
  std::vector<Instruction> instructions;
  while (!rest.empty()) {
    instructions.push_back({rest.subspan(0, std::max(rest.front() >> spv::WordCountShift, 1U))});
    rest.remove_prefix(instructions.back().words.size());
  }
  return instructions;
}

inline void AppendExtension(absl::string_view name, std::vector<uint32_t>& words) {
  const size_t start = words.size();
  const auto length = static_cast<uint32_t>(2 + (name.size() / 4));
  words.resize(start + length);
  words[start] = (length << spv::WordCountShift) | static_cast<uint32_t>(spv::Op::OpExtension);
  std::memcpy(&words[start + 1], name.data(), name.size());
}

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_INSTRUCTION_H_
