#include "compiler/spirv/refusal.h"

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/spirv/names.h"

namespace davit::spirv {

void RefuseInvalid(const std::string& message) {
  throw Refusal(absl::StatusCode::kInvalidArgument, message);
}

void RefuseOverLimit(absl::string_view what, uint64_t limit) {
  throw Refusal(absl::StatusCode::kResourceExhausted,
                absl::StrCat(what, " is over the limit of ", limit));
}

void RefuseUnsupported(absl::string_view what, absl::string_view capability) {
  std::string message = absl::StrCat(what, " is not supported");
  if (!capability.empty()) {
    absl::StrAppend(&message, "; it needs the capability \"", capability, "\"");
  }
  throw Refusal(absl::StatusCode::kUnimplemented, message);
}

void RefuseInstruction(spv::Op op) {
  const absl::string_view name = NameOf(op);
  if (absl::string_view(ClassOf(op)) == "Image") {
    throw Refusal(absl::StatusCode::kUnimplemented,
                  absl::StrCat(name, " is not supported; Davit runs kernels on buffers only"));
  }
  // By how the instruction's name starts.
  constexpr std::array<std::pair<absl::string_view, absl::string_view>, 11> kCapabilities = {{
      {"OpGroupNonUniform", "subgroups"},
      {"OpSubgroup", "subgroups"},
      {"OpPtr", "variable_pointers"},
      {"OpConvertPtrToU", "device_addresses"},
      {"OpConvertUToPtr", "device_addresses"},
      {"OpAtomicFAdd", "float_atomics"},
      {"OpAtomicFM", "float_atomics"},
      {"OpSDot", "integer_dot_product"},
      {"OpUDot", "integer_dot_product"},
      {"OpSUDot", "integer_dot_product"},
      {"OpCooperativeMatrix", "cooperative_matrices"},
  }};
  for (const auto& [start, capability] : kCapabilities) {
    if (absl::StartsWith(name, start)) RefuseUnsupported(name, capability);
  }
  RefuseUnsupported(name);
}

}  // namespace davit::spirv
