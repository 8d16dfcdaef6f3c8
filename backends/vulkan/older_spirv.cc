#include "backends/vulkan/older_spirv.h"

#include <cstddef>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "backends/vulkan/instruction.h"

namespace davit::vulkan {
namespace {

// Empty if SPIR-V 1.5 has the instruction as it is.
absl::string_view ExtensionFor(const Instruction& instruction) {
  const spv::Op op = instruction.op();
  if (op == spv::Op::OpTerminateInvocation) return "SPV_KHR_terminate_invocation";
  if (op == spv::Op::OpExtInstImport && absl::StartsWith(instruction.TextAt(2), "NonSemantic.")) {
    return "SPV_KHR_non_semantic_info";
  }
  const auto capability = static_cast<spv::Capability>(instruction[1]);
  if (op == spv::Op::OpCapability && capability >= spv::Capability::DotProductInputAll &&
      capability <= spv::Capability::DotProduct) {
    return "SPV_KHR_integer_dot_product";
  }
  return "";
}

}  // namespace

std::optional<std::vector<uint32_t>> AsSpirv15(absl::Span<const uint32_t> words) {
  if (words.size() < kHeaderWords || words[1] != 0x10600) return std::nullopt;
  std::set<absl::string_view> extensions;
  size_t capabilities_end = kHeaderWords;
  for (const Instruction& each : InstructionsOf(words.subspan(kHeaderWords))) {
    if (each.op() == spv::Op::OpCapability) capabilities_end += each.words.size();
    extensions.insert(ExtensionFor(each));
  }
  extensions.erase("");
  std::vector<uint32_t> older(words.begin(), words.begin() + capabilities_end);
  older[1] = 0x10500;
  for (const absl::string_view name : extensions) AppendExtension(name, older);
  older.insert(older.end(), words.begin() + capabilities_end, words.end());
  return older;
}

}  // namespace davit::vulkan
