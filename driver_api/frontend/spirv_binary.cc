#include "driver_api/frontend/spirv_binary.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/source_file.h"

namespace davit::driver {

std::string VersionText(uint32_t version) {
  return absl::StrCat(version >> 16, ".", version >> 8 & 0xff);
}

absl::StatusOr<Words> NativeWords(DavitBytes code, absl::string_view name,
                                  std::vector<uint32_t>& storage) {
  DAVIT_RETURN_IF_ERROR(CheckProgramSize(code.size, name));
  if (code.size == 0) return Invalid("%s: is empty, so it holds no SPIR-V", name);
  uint32_t magic = 0;
  if (code.size >= sizeof(magic)) std::memcpy(&magic, code.data, sizeof(magic));
  const bool swapped = __builtin_bswap32(magic) == spv::MagicNumber;
  if (magic != spv::MagicNumber && !swapped) {
    return Invalid(
        "%s: is not SPIR-V: it lacks the magic number. Assembly text belongs in a .spvasm file",
        name);
  }
  if (code.size % sizeof(uint32_t) != 0 || code.size <= kHeaderWords * sizeof(uint32_t)) {
    return Invalid("%s: the SPIR-V is truncated: %d bytes are not a header and whole instructions",
                   name, code.size);
  }
  const size_t count = code.size / sizeof(uint32_t);
  if (!swapped && reinterpret_cast<uintptr_t>(code.data) % alignof(uint32_t) == 0) {
    return Words(static_cast<const uint32_t*>(code.data), count);
  }
  storage.resize(count);
  std::memcpy(storage.data(), code.data, code.size);
  if (swapped) {
    for (uint32_t& word : storage) word = __builtin_bswap32(word);
  }
  return Words(storage);
}

absl::string_view Instruction::text(size_t index) const {
  if (index >= operands.size()) return {};
  const auto* start = reinterpret_cast<const char*>(&operands[index]);
  return {start, strnlen(start, (operands.size() - index) * sizeof(uint32_t))};
}

absl::StatusOr<std::vector<Instruction>> SplitInstructions(Words module) {
  std::vector<Instruction> instructions;
  for (size_t position = kHeaderWords; position < module.size();) {
    const uint32_t length = module[position] >> spv::WordCountShift;
    if (length == 0)
      return Invalid("invalid SPIR-V: the instruction at word %d has no length", position);
    if (length > module.size() - position) {
      return Invalid(
          "the SPIR-V is truncated: the instruction at word %d has %d words, but the program ends "
          "after %d",
          position, length, module.size() - position);
    }
    instructions.push_back({static_cast<spv::Op>(module[position] & spv::OpCodeMask),
                            module.subspan(position + 1, length - 1)});
    position += length;
  }
  return instructions;
}

}  // namespace davit::driver
