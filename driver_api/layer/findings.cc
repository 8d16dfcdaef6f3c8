#include "driver_api/layer/findings.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "base/status.h"
#include "driver_api/json_string.h"

namespace davit::driver {
namespace {

void AppendSiteAsJson(std::string* json, const OwnedFinding::Site& site) {
  absl::StrAppendFormat(json,
                        R"({"file":%s,"line":%d,"source":%s,"instruction":%s,"action":%s,)"
                        R"("workgroup":[%s],"invocation":[%s]})",
                        JsonString(site.file), site.line, JsonString(site.source),
                        JsonString(site.instruction), JsonString(site.action),
                        absl::StrJoin(site.workgroup, ","), absl::StrJoin(site.invocation, ","));
}

bool IsSamePlace(const OwnedFinding::Site& one, const OwnedFinding::Site& other) {
  return one.file == other.file && one.line == other.line && one.source == other.source &&
         (one.line != 0 || one.instruction == other.instruction);
}

bool IsSameFault(const OwnedFinding& one, const OwnedFinding& other) {
  return one.kind == other.kind && one.kernel == other.kernel &&
         std::ranges::is_permutation(one.sites, other.sites, IsSamePlace);
}

// Of what errno says.
absl::Status ReportFailure(const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  return absl::FailedPreconditionError(
      absl::StrCat("DAVIT_CHECK_REPORT: cannot write ", path, ": ", reason,
                   ". Name a file that can be written, or unset it."));
}

// One write puts all of `lines` at a file's end, so those of several processes do not mix. Sets
// errno if it fails.
bool AppendLines(int descriptor, absl::string_view lines) {
  while (!lines.empty()) {
    const ssize_t written = write(descriptor, lines.data(), lines.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    lines.remove_prefix(written);
  }
  return true;
}

absl::Status TakeFromPlugin(const DavitApi& plugin, DavitDevice device,
                            std::vector<OwnedFinding>& findings) {
  struct Taken {
    std::vector<OwnedFinding>& into;
    DavitError* failure = nullptr;
  } taken = {findings};
  const auto sink = [](void* context, const DavitCheckFinding* finding) {
    Taken& so_far = *static_cast<Taken*>(context);
    if (so_far.failure != nullptr) return;
    so_far.failure = AtBoundary([&] {
      so_far.into.push_back(OwnedFinding::From(finding));
      return absl::OkStatus();
    });
  };
  absl::Status status = TakeError(plugin.device_findings(device, sink, &taken));
  status.Update(TakeError(taken.failure));
  return status;
}

}  // namespace

std::string FindingAsJson(const OwnedFinding& finding) {
  return absl::StrFormat(
      R"({"kind":%s,"kernel":%s,"message":%s,"space":%s,"variable":%s,)"
      R"("index":%s,"count":%d,"sites":[%s],"text":%s})",
      JsonString(finding.kind), JsonString(finding.kernel), JsonString(finding.message),
      JsonString(finding.space), JsonString(finding.variable),
      finding.index ? absl::StrCat(*finding.index) : "null", finding.count,
      absl::StrJoin(finding.sites, ",", AppendSiteAsJson), JsonString(finding.text));
}

absl::Status Findings::Peers::UpdateReports() {
  const absl::MutexLock lock(&mutex_);
  absl::Status status;
  for (Findings* member : members_) status.Update(member->UpdateReport());
  return status;
}

Findings::~Findings() {
  if (report_ < 0) return;
  {
    const absl::MutexLock lock(&peers_.mutex_);
    std::erase(peers_.members_, this);
  }
  if (DavitError* error = AtBoundary([&] { return UpdateReport(); })) error->destroy(error);
  close(report_);
}

absl::Status Findings::OpenReport(const std::string& path) {
  report_path_ = path;
  report_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  if (report_ < 0) return ReportFailure(path);
  const absl::MutexLock lock(&peers_.mutex_);
  peers_.members_.push_back(this);
  return absl::OkStatus();
}

absl::Status Findings::UpdateReport() {
  if (report_ < 0) return absl::OkStatus();
  const absl::MutexLock lock(&mutex_);
  return Collect();
}

absl::StatusOr<std::vector<OwnedFinding>> Findings::Take() {
  const absl::MutexLock lock(&mutex_);
  DAVIT_RETURN_IF_ERROR(Collect());
  return std::exchange(kept_, {});
}

absl::Status Findings::Collect() {
  std::vector<OwnedFinding> found;
  absl::Status status = TakeFromPlugin(plugin_, device_, found);
  std::string lines;
  for (OwnedFinding& finding : found) {
    if (report_ < 0) {
      kept_.push_back(std::move(finding));
    } else {
      absl::StrAppend(&lines, FindingAsJson(finding), "\n");
      Keep(std::move(finding));
    }
  }
  if (!AppendLines(report_, lines)) status.Update(ReportFailure(report_path_));
  return status;
}

// Repeats collapse as they would have in the plugin, had the report not taken them early.
void Findings::Keep(OwnedFinding finding) {
  for (OwnedFinding& earlier : kept_) {
    if (!IsSameFault(earlier, finding)) continue;
    earlier.count = SaturatingAdd(earlier.count, finding.count);
    return;
  }
  kept_.push_back(std::move(finding));
}

}  // namespace davit::driver
