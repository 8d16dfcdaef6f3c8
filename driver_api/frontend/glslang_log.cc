#include "driver_api/frontend/glslang_log.h"

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

constexpr size_t kMaxReportedErrors = 10;

// Whether it has ":12:".
bool HasLineNumber(absl::string_view error) {
  for (size_t colon = error.find(':'); colon != absl::string_view::npos;
       colon = error.find(':', colon + 1)) {
    const size_t end = error.find_first_not_of("0123456789", colon + 1);
    if (end != absl::string_view::npos && end > colon + 1 && error[end] == ':') return true;
  }
  return false;
}

bool IsSummaryLine(absl::string_view error) {
  return absl::EndsWith(error, "No code generated.") ||
         absl::EndsWith(error, "compilation terminated");
}

}  // namespace

absl::Status ErrorsInLog(absl::string_view log, absl::string_view path,
                         const absl::Status& include_failure) {
  // An indented line goes on with the one before it, and '' stands for no token.
  const std::string tidy = absl::StrReplaceAll(log, {{" \n    ", " "},
                                                     {"\n    ", " "},
                                                     {" '' :  ", " "},
                                                     {" '' : ", " "},
                                                     {"Linking compute stage: ", ""},
                                                     {"INTERNAL ERROR: ", "ERROR: "}});
  std::vector<std::string> errors;
  for (absl::string_view line : absl::StrSplit(tidy, '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, "ERROR: ") || IsSummaryLine(line)) continue;
    const size_t include = line.find(": '#include' :");
    if (include != absl::string_view::npos && !include_failure.ok())
      return At(line.substr(0, include), include_failure);
    // The GLSL parser's words for its own stack being full.
    if (absl::ConsumeSuffix(&line, ": memory exhausted"))
      return PastLimit("%s: the expression is nested too deeply; split it", line);
    errors.push_back(HasLineNumber(line) ? std::string(line) : absl::StrCat(path, ": ", line));
    if (errors.size() == kMaxReportedErrors) break;
  }
  if (errors.empty()) return Invalid("%s: %s", path, absl::StripAsciiWhitespace(log));
  return absl::InvalidArgumentError(absl::StrJoin(errors, "\n"));
}

}  // namespace davit::driver
