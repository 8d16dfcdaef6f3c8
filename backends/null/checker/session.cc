#include "backends/null/checker/session.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/null/checker/wording.h"
#include "backends/null/checker/written.h"

namespace davit::null::check {
namespace {

std::string KeyAcrossLaunches(const Finding& finding) {
  std::string one = PlaceKey(finding.facts.sites.front());
  std::string other = PlaceKey(finding.facts.sites.back());
  if (IsSymmetric(finding.kind) && other < one) std::swap(one, other);
  return absl::StrCat(NameOfKind(finding.kind), "\n", finding.facts.kernel, "\n", one, "\n", other);
}

}  // namespace

absl::Status Session::Report(std::vector<Finding> findings, uint64_t left_out) {
  absl::Status status = FailureOf(findings, left_out);
  if (status.ok()) return status;
  const absl::MutexLock lock(&mutex_);
  untaken_.left_out += left_out;
  for (Finding& finding : findings) Keep(std::move(finding));
  return status;
}

void Session::Keep(Finding finding) {
  std::string key = KeyAcrossLaunches(finding);
  uint32_t& kept = untaken_.kept[static_cast<size_t>(finding.kind)];
  if (const auto found = untaken_.numbers.find(key); found != untaken_.numbers.end()) {
    untaken_.findings[found->second].facts.count += finding.facts.count;
  } else if (kept == kMostOfAKind) {
    untaken_.left_out += finding.facts.count;
  } else {
    untaken_.findings.push_back(std::move(finding));
    untaken_.numbers.emplace(std::move(key), untaken_.findings.size() - 1);
    ++kept;
    ++findings_;
  }
}

absl::Status Session::CheckGrid(absl::string_view kernel, std::span<const std::byte> grid) {
  const uint64_t first = FirstUnwritten(grid);
  if (first == grid.size() || !options_.reports(Kind::kUninitialized)) return absl::OkStatus();
  return Report({DescribeUnwrittenGrid(kernel, first / sizeof(uint32_t))});
}

void Session::NoteLaunch(uint64_t peak_bytes) {
  const absl::MutexLock lock(&mutex_);
  ++launches_;
  peak_bytes_ = std::max(peak_bytes_, peak_bytes);
}

std::vector<OwnedFinding> Session::TakeFindings() {
  const absl::MutexLock lock(&mutex_);
  std::vector<OwnedFinding> taken;
  taken.reserve(untaken_.findings.size());
  for (Finding& finding : untaken_.findings) taken.push_back(Publish(std::move(finding)));
  if (untaken_.left_out != 0) {
    absl::StrAppend(&taken.back().text, "\n  note: ", LeftOutNote(untaken_.left_out));
  }
  untaken_ = Untaken();
  return taken;
}

void Session::AppendCounters(std::vector<DavitCounter>& counters) const {
  const absl::MutexLock lock(&mutex_);
  counters.push_back({.name = "checked_launches", .value = launches_});
  counters.push_back({.name = "check_findings", .value = findings_});
  counters.push_back({.name = "check_peak_bytes", .value = peak_bytes_});
}

}  // namespace davit::null::check
