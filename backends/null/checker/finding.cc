#include "backends/null/checker/finding.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"

namespace davit::null::check {
namespace {

constexpr size_t kMostShown = 10;

std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string FileAndLine(const OwnedFinding::Site& site) {
  return site.line == 0 ? site.file : absl::StrCat(site.file, ":", site.line);
}

void AppendDeed(std::string& text, const OwnedFinding::Site& site, absl::string_view deed) {
  absl::StrAppendFormat(&text, "  %s: %s invocation (%s) of workgroup (%s)\n", FileAndLine(site),
                        deed, absl::StrJoin(site.invocation, ", "),
                        absl::StrJoin(site.workgroup, ", "));
}

// The instruction stands in for a line that is not known.
void AppendQuote(std::string& text, const OwnedFinding::Site& site) {
  if (const absl::string_view source = absl::StripAsciiWhitespace(site.source); !source.empty()) {
    absl::StrAppendFormat(&text, "  %5d | %s\n", site.line, source);
  } else if (!site.instruction.empty()) {
    absl::StrAppend(&text, "        | ", site.instruction, "\n");
  }
}

bool QuoteAlike(const OwnedFinding::Site& left, const OwnedFinding::Site& right) {
  return PlaceKey(left) == PlaceKey(right) &&
         (!left.source.empty() || left.instruction == right.instruction);
}

// Several lines, the last without an ending.
std::string TextOf(const Finding& finding) {
  const std::vector<OwnedFinding::Site>& sites = finding.facts.sites;
  std::string text = absl::StrCat(FileAndLine(sites.front()), ": ", finding.cause, "\n");
  for (size_t i = 0; i < finding.deeds.size(); ++i) {
    AppendDeed(text, sites[i], finding.deeds[i]);
    if (i + 1 == sites.size() || !QuoteAlike(sites[i], sites[i + 1])) AppendQuote(text, sites[i]);
  }
  const uint64_t count = finding.facts.count;
  absl::StrAppend(
      &text, "  note: ",
      count == 1 ? "the only occurrence" : "the first of " + Counted(count, "occurrence"), " in ",
      finding.facts.kernel, finding.entry_point.empty() ? "" : ", under the entry point ",
      finding.entry_point, "\n  help: ", finding.remedy);
  return text;
}

}  // namespace

OwnedFinding Publish(Finding finding) {
  finding.facts.kind = NameOfKind(finding.kind);
  finding.facts.message = absl::StrCat(finding.cause, "; ", finding.remedy);
  finding.facts.text = TextOf(finding);
  return std::move(finding.facts);
}

std::string PlaceKey(const OwnedFinding::Site& site) {
  // Kernels may share a name, as those that a host gives none do.
  return absl::StrCat(FileAndLine(site), "\n", site.line == 0 ? site.instruction : site.source);
}

std::string LeftOutNote(uint64_t occurrences) {
  return absl::StrCat("too many places have faults, so ", Counted(occurrences, "occurrence"),
                      " at others ", occurrences == 1 ? "was" : "were", " left out");
}

absl::Status FailureOf(std::span<const Finding> findings, uint64_t left_out) {
  if (findings.empty()) return absl::OkStatus();
  const size_t shown = std::min(findings.size(), kMostShown);
  std::string text;
  for (const Finding& finding : findings.first(shown - 1)) {
    absl::StrAppend(&text, TextOf(finding), "\n");
  }
  // The last may be what ended the launch.
  absl::StrAppend(&text, TextOf(findings.back()), "\n", Counted(findings.size(), "finding"), " in ",
                  findings.back().facts.kernel);
  if (shown < findings.size()) absl::StrAppend(&text, ", of which ", shown, " are shown");
  if (left_out != 0) absl::StrAppend(&text, "; ", LeftOutNote(left_out));
  return absl::FailedPreconditionError(text);
}

}  // namespace davit::null::check
