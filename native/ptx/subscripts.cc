#include "native/ptx/subscripts.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace davit::native {
namespace {

// Then "line array index file", where an index that is not known is "?".
constexpr absl::string_view kSubscriptComment = "// subscript out of range: ";

// "a 4" for "a[4] = 0;" with the caret at the name or at the bracket. Empty for a member.
std::string ArrayAndIndex(absl::string_view line, size_t caret) {
  const auto is_in_name = [](char each) { return absl::ascii_isalnum(each) || each == '_'; };
  while (caret != 0 && is_in_name(line[caret - 1])) --caret;
  const absl::string_view before = line.substr(0, caret);
  if (absl::EndsWith(before, ".") || absl::EndsWith(before, "->")) return "";
  absl::string_view text = line.substr(caret);
  const absl::string_view array =
      text.substr(0, std::ranges::find_if_not(text, is_in_name) - text.begin());
  text.remove_prefix(array.size());
  if (array.empty() || !absl::ConsumePrefix(&text, "[")) return "";
  const size_t close = std::min(text.find(']'), text.size());
  int64_t index = 0;
  const bool is_known = absl::SimpleAtoi(text.substr(0, close), &index) &&
                        !absl::StartsWith(text.substr(close), "][");
  return absl::StrCat(array, " ", is_known ? absl::StrCat(index) : "?");
}

}  // namespace

std::vector<CompilerWarning> FindWarnings(absl::string_view log, uint32_t number) {
  const std::vector<absl::string_view> lines = absl::StrSplit(log, '\n');
  const std::string mark = absl::StrCat("): warning #", number, "-D: ");
  std::vector<CompilerWarning> warnings;
  // A warning is "file(line): ...", then the source line, and then a caret.
  for (size_t i = 0; i + 2 < lines.size(); ++i) {
    const absl::string_view place = lines[i].substr(0, lines[i].find(mark));
    const size_t open = place.rfind('(');
    const size_t caret = lines[i + 2].find('^');
    uint32_t line = 0;
    if (place != lines[i] && open != absl::string_view::npos && caret < lines[i + 1].size() &&
        absl::SimpleAtoi(place.substr(open + 1), &line)) {
      warnings.push_back({place.substr(0, open), line, lines[i].substr(place.size() + mark.size()),
                          lines[i + 1], caret});
    }
  }
  return warnings;
}

std::string CommentOnSubscripts(absl::string_view log) {
  std::string comments;
  for (const CompilerWarning& warning : FindWarnings(log, 175)) {
    const std::string subscript = ArrayAndIndex(warning.source, warning.caret);
    if (subscript.empty()) continue;
    absl::StrAppend(&comments, kSubscriptComment, warning.line, " ", subscript, " ", warning.file,
                    "\n");
  }
  return comments;
}

std::vector<BadSubscript> ReadBadSubscripts(absl::string_view ptx) {
  std::vector<BadSubscript> all;
  ptx.remove_prefix(std::min(ptx.find(kSubscriptComment), ptx.size()));
  for (absl::string_view line : absl::StrSplit(ptx, '\n')) {
    if (!absl::ConsumePrefix(&line, kSubscriptComment)) continue;
    const std::vector<std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 3));
    uint32_t number = 0;
    if (words.size() != 4 || !absl::SimpleAtoi(words[0], &number)) continue;
    all.push_back({words[3], number, words[1]});
    if (int64_t index = 0; absl::SimpleAtoi(words[2], &index)) all.back().index = index;
  }
  return all;
}

}  // namespace davit::native
