#include "tools/davit/run/checking.h"

#include <array>
#include <iostream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "tools/davit/data/values.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"

namespace davit::cli {

std::optional<CheckOptions> ParseCheckOptions(const CheckArguments& arguments) {
  if (!arguments.check) return std::nullopt;
  CheckOptions options;
  for (const std::string& kinds : arguments.ignored_kinds) {
    for (const absl::string_view kind : absl::StrSplit(kinds, ',', absl::SkipWhitespace())) {
      options.ignored.emplace_back(absl::StripAsciiWhitespace(kind));
    }
  }
  if (arguments.steps) {
    options.step_budget = ParseCount(*arguments.steps, "--steps " + *arguments.steps);
    if (options.step_budget == 0) throw UsageError("--steps 0: it must be 1 or more");
  }
  return options;
}

Device OpenDeviceToRun(const std::string& backend, const std::optional<CheckOptions>& check) {
  if (!check) return OpenDevice(backend);
  try {
    return OpenDevice(backend.empty() ? "null" : backend, {.check = check});
  } catch (const Error& error) {
    // Only the backend knows its kinds.
    for (const std::string& kind : check->ignored) {
      if (error.code() == Code::kInvalidArgument &&
          absl::StrContains(error.what(), absl::StrCat("\"", kind, "\""))) {
        throw UsageError(absl::StrCat("--ignore ", kind, ": ", error.what()));
      }
    }
    throw;
  }
}

void FailOnFindings(const Device& device, OutputFile* file, const std::string& sizes) {
  const std::vector<CheckFinding> findings = device.take_findings();
  if (findings.empty()) return;
  std::string lines;
  bool strays = false;
  for (const CheckFinding& finding : findings) {
    std::cerr << absl::StripTrailingAsciiWhitespace(finding.text) << "\n\n";
    absl::StrAppend(&lines, finding.json, "\n");
    strays |= finding.kind == DAVIT_CHECK_OUT_OF_BOUNDS && finding.space == "buffer";
  }
  if (file != nullptr) OutputFile::WriteAll(std::array{OutputFile::Contents{file, lines, {}}});
  throw Failure(absl::StrCat("the checker found ", findings.size(),
                             findings.size() == 1 ? " fault" : " faults", " in ",
                             findings.front().kernel, strays ? sizes : ""));
}

}  // namespace davit::cli
