#include "driver_api/frontend/cuda/unfold.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "native/ptx/subscripts.h"

namespace davit::driver {
namespace {

constexpr uint32_t kUsedBeforeSet = 549;
constexpr uint32_t kDivisionByZero = 39;
constexpr uint32_t kRemainderByZero = 179;

// Text to insert, by its place in a file. The last comes first, so that none moves another.
using Insertions = std::map<size_t, absl::string_view, std::greater<>>;

// The warnings with that number, by the places in the file at which they point.
std::map<size_t, absl::string_view> PlaceWarnings(const SourceFile& file, absl::string_view log,
                                                  uint32_t number) {
  const std::vector<absl::string_view> lines = absl::StrSplit(file.text, '\n');
  std::map<size_t, absl::string_view> messages;
  for (const native::CompilerWarning& warning : native::FindWarnings(log, number)) {
    if (warning.file != file.path || warning.line - 1 >= lines.size()) continue;
    const absl::string_view line = lines[warning.line - 1];
    const size_t place = line.rfind(warning.source.substr(warning.caret));
    if (place == absl::string_view::npos) continue;
    messages[line.data() - file.text.data() + place] = warning.message;
  }
  return messages;
}

// A variable that is passed by reference lies in memory. One that a macro names is left as it is.
void UnfoldUnsetVariables(const SourceFile& file, absl::string_view log, Insertions& insertions) {
  for (const auto& [place, message] : PlaceWarnings(file, log, kUsedBeforeSet)) {
    const std::vector<absl::string_view> quoted = absl::StrSplit(message, '"');
    const absl::string_view rest = absl::string_view(file.text).substr(place);
    if (quoted.size() != 3 || !absl::StartsWith(rest, quoted[1])) continue;
    insertions[place] = "__davit_in_memory(";
    insertions[place + quoted[1].size()] = ")";
  }
}

// The right operand of `->*` reaches just as far as a divisor does, so its end need not be found.
void UnfoldDivisors(const SourceFile& file, absl::string_view log, Insertions& insertions) {
  for (const uint32_t number : {kDivisionByZero, kRemainderByZero}) {
    for (const auto& [place, message] : PlaceWarnings(file, log, number)) {
      const absl::string_view before = absl::StripSuffix(
          absl::StripTrailingAsciiWhitespace(absl::string_view(file.text).substr(0, place)), "=");
      if (!absl::EndsWith(before, "/") && !absl::EndsWith(before, "%")) continue;
      insertions.emplace(place, "__davit_at_run_time()->* ");
    }
  }
}

}  // namespace

std::optional<std::vector<SourceFile>> WithFaultsUnfolded(std::vector<SourceFile> files,
                                                          absl::string_view log) {
  bool has_changed = false;
  for (SourceFile& file : files) {
    Insertions insertions;
    UnfoldUnsetVariables(file, log, insertions);
    UnfoldDivisors(file, log, insertions);
    for (const auto& [place, text] : insertions) {
      file.text.insert(place, text.data(), text.size());
      has_changed = true;
    }
  }
  return has_changed ? std::optional(std::move(files)) : std::nullopt;
}

}  // namespace davit::driver
