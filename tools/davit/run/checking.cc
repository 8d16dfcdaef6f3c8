#include "tools/davit/run/checking.h"

#include <array>
#include <iostream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "tools/davit/data/values.h"
#include "tools/davit/errors.h"

namespace davit::cli {

std::optional<CheckOptions> ParseCheckOptions(const RunArguments& arguments) {
  if (!arguments.check) return std::nullopt;
  CheckOptions options;
  for (const std::string& kinds : arguments.ignored_kinds) {
    for (const absl::string_view kind : absl::StrSplit(kinds, ',')) {
      options.ignored.emplace_back(kind);
    }
  }
  if (arguments.steps) {
    options.step_budget = ParseCount(*arguments.steps, "--steps " + *arguments.steps);
    if (options.step_budget == 0) throw UsageError("--steps 0: it must be 1 or more");
  }
  return options;
}

void FailOnFindings(const Device& device, OutputFile* file) {
  const std::vector<CheckFinding> findings = device.take_findings();
  if (findings.empty()) return;
  std::string lines;
  for (const CheckFinding& finding : findings) {
    std::cerr << absl::StripTrailingAsciiWhitespace(finding.text) << "\n\n";
    absl::StrAppend(&lines, finding.json, "\n");
  }
  if (file != nullptr) OutputFile::WriteAll(std::array{OutputFile::Contents{file, lines, {}}});
  throw Failure(absl::StrCat("the checker found ", findings.size(),
                             findings.size() == 1 ? " fault" : " faults", " in ",
                             findings.front().kernel));
}

}  // namespace davit::cli
