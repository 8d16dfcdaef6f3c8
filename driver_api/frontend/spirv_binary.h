// The frame of a SPIR-V binary: its header and the bounds of its instructions.

#ifndef DAVIT_DRIVER_API_FRONTEND_SPIRV_BINARY_H_
#define DAVIT_DRIVER_API_FRONTEND_SPIRV_BINARY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "davit/abi_base.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::driver {

using Words = absl::Span<const uint32_t>;

inline constexpr size_t kHeaderWords = 5;

// 1.0 to 1.6, as in the header.
constexpr bool IsSpirvVersion(uint32_t version) {
  return version >= 0x10000 && version <= 0x10600 && (version & 0xff) == 0;
}

// "1.3".
std::string VersionText(uint32_t version);

// Checks the size and the header, and gives the words aligned and in the host's byte order: in
// place if they are so already, or else in `storage`.
absl::StatusOr<Words> NativeWords(DavitBytes code, absl::string_view name,
                                  std::vector<uint32_t>& storage);

struct Instruction {
  spv::Op op;
  Words operands;

  // Zero, which is no id, if it has too few.
  uint32_t operand(size_t index) const { return index < operands.size() ? operands[index] : 0; }
  // The literal string that starts at an operand.
  absl::string_view text(size_t index) const;
};

// Points into `module`, which has a header. Checks only that each instruction ends within it.
absl::StatusOr<std::vector<Instruction>> SplitInstructions(Words module);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_SPIRV_BINARY_H_
