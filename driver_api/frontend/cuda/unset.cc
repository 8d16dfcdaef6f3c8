#include "driver_api/frontend/cuda/unset.h"

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "native/ptx/subscripts.h"

namespace davit::driver {
namespace {

// The variables that are used unset, by their places in the file. One that a macro names has none.
std::map<size_t, absl::string_view> FindUnsetUses(const SourceFile& file, absl::string_view log) {
  const std::vector<absl::string_view> lines = absl::StrSplit(file.text, '\n');
  std::map<size_t, absl::string_view> uses;
  for (const native::CompilerWarning& warning : native::FindWarnings(log, 549)) {
    const std::vector<absl::string_view> quoted = absl::StrSplit(warning.message, '"');
    if (warning.file != file.path || warning.line - 1 >= lines.size() || quoted.size() != 3)
      continue;
    const absl::string_view line = lines[warning.line - 1];
    const absl::string_view rest = warning.source.substr(warning.caret);
    const size_t place = line.rfind(rest);
    if (place == absl::string_view::npos || !absl::StartsWith(rest, quoted[1])) continue;
    uses[line.data() - file.text.data() + place] = quoted[1];
  }
  return uses;
}

}  // namespace

std::optional<std::vector<SourceFile>> WithUnsetVariablesInMemory(std::vector<SourceFile> files,
                                                                  absl::string_view log) {
  bool has_changed = false;
  for (SourceFile& file : files) {
    const std::map<size_t, absl::string_view> uses = FindUnsetUses(file, log);
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      const auto& [place, name] = *use;
      file.text.replace(place, name.size(), absl::StrCat("__davit_in_memory(", name, ")"));
      has_changed = true;
    }
  }
  return has_changed ? std::optional(std::move(files)) : std::nullopt;
}

}  // namespace davit::driver
