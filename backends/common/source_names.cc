#include "backends/common/source_names.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>

#include "absl/strings/string_view.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::backend {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);

// Zero past the end.
uint32_t WordOf(absl::string_view bytes, size_t index) {
  uint32_t word = 0;
  if (index < bytes.size() / kWordBytes) {
    std::memcpy(&word, bytes.data() + (index * kWordBytes), kWordBytes);
  }
  return word;
}

spv::Op OpcodeOf(absl::string_view instruction) {
  return static_cast<spv::Op>(WordOf(instruction, 0) & spv::OpCodeMask);
}

// The header, and then each instruction that comes before any type, as strings and sources do.
std::vector<absl::string_view> TakePreamble(absl::string_view& code) {
  std::vector<absl::string_view> parts;
  size_t size = 5 * kWordBytes;
  while (size != 0 && size <= code.size() && OpcodeOf(code) != spv::Op::OpTypeVoid) {
    parts.push_back(code.substr(0, size));
    code.remove_prefix(size);
    size = (WordOf(code, 0) >> spv::WordCountShift) * kWordBytes;
  }
  return parts;
}

}  // namespace

SourceNames SeparateSourceNames(const DavitKernel& kernel) {
  absl::string_view code(static_cast<const char*>(kernel.code.data), kernel.code.size);
  std::vector<absl::string_view> preamble;
  if (kernel.format == DAVIT_FORMAT_SPIRV) preamble = TakePreamble(code);
  // Other strings may be data, such as a format to print by.
  std::set<uint32_t> files;
  for (const absl::string_view part : preamble) {
    if (OpcodeOf(part) == spv::Op::OpSource) files.insert(WordOf(part, 3));
  }
  SourceNames names;
  Fingerprinter rest;
  for (const absl::string_view part : preamble) {
    if (OpcodeOf(part) == spv::Op::OpString && files.contains(WordOf(part, 1))) {
      const absl::string_view path = absl::ClippedSubstr(part, 2 * kWordBytes);
      names.paths.emplace_back(path.substr(0, path.find('\0')));
      rest.Add("path").Add(WordOf(part, 1));
    } else {
      rest.Add(part);
    }
  }
  names.rest = rest.Add(code).Finish();
  return names;
}

}  // namespace davit::backend
