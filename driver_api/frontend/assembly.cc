#include "driver_api/frontend/assembly.h"

#include <algorithm>
#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/source_file.h"
#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/validated.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::driver {
namespace {

// Of the comment, string or word that starts `text`.
size_t AssemblyTokenLength(absl::string_view text) {
  if (text[0] == ';') return std::min(text.find('\n'), text.size());
  if (text[0] != '"') return std::clamp<size_t>(text.find_first_of(" \t\n;"), 1, text.size());
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// Each instruction has one word that starts with "Op".
size_t AssemblyLineOf(absl::string_view text, size_t instruction) {
  for (size_t line = 1; !text.empty();) {
    const absl::string_view token = text.substr(0, AssemblyTokenLength(text));
    if (token.size() > 2 && absl::StartsWith(token, "Op") && absl::ascii_isupper(token[2]) &&
        instruction-- == 0)
      return line;
    line += std::ranges::count(token, '\n');
    text.remove_prefix(token.size());
  }
  return 0;
}

std::vector<uint32_t> VersionsToTry(absl::string_view text) {
  std::vector<uint32_t> versions = {0x10400, 0x10000, 0x10300, 0x10500, 0x10600, 0x10100, 0x10200};
  constexpr size_t kHeaderCommentBytes = 64;
  const auto stated = std::ranges::find_if(versions, [&](uint32_t version) {
    return absl::StrContains(text.substr(0, kHeaderCommentBytes),
                             absl::StrCat("; Version: ", VersionText(version)));
  });
  if (stated != versions.end()) std::rotate(versions.begin(), stated, stated + 1);
  return versions;
}

absl::StatusOr<std::vector<uint32_t>> AssembleText(const SourceFile& file) {
  absl::Status failure = Invalid("%s: cannot be assembled", file.path);
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
        failure = Invalid("%s:%d: %s", file.path, position.line + 1, message);
      });
  std::vector<uint32_t> words;
  if (!tools.Assemble(file.text, &words)) return failure;
  if (words.size() <= kHeaderWords) return Invalid("%s: holds no instructions", file.path);
  DAVIT_RETURN_IF_ERROR(CheckProgramSize(words.size() * sizeof(uint32_t), file.path));
  return words;
}

}  // namespace

absl::StatusOr<std::vector<uint32_t>> Assemble(const SourceFile& file, uint32_t version) {
  DAVIT_ASSIGN_OR_RETURN(std::vector<uint32_t> words, AssembleText(file));
  const auto line_of = [&](size_t instruction) { return AssemblyLineOf(file.text, instruction); };
  std::vector<absl::Status> failures;
  for (const uint32_t each : version == 0 ? VersionsToTry(file.text) : std::vector{version}) {
    words[1] = each;
    absl::Status status = ValidateOnce(words, file.path, line_of).status();
    if (status.ok()) return words;
    if (!absl::IsInvalidArgument(status)) return status;
    failures.push_back(status);
  }
  // The fault that most versions agree on is likelier to be the real one than a wrong version's.
  return *std::ranges::max_element(
      failures, {}, [&](const absl::Status& each) { return std::ranges::count(failures, each); });
}

}  // namespace davit::driver
