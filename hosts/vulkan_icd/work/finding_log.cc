#include "hosts/vulkan_icd/work/finding_log.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

std::string IdentityOf(const CheckFinding& finding) {
  std::set<std::string> places;
  for (const CheckSite& site : finding.sites) {
    places.insert(site.line == 0 ? site.instruction : site.file + ':' + std::to_string(site.line));
  }
  std::string identity = finding.kind + '\n' + finding.kernel;
  for (const std::string& place : places) identity += '\n' + place;
  return identity;
}

}  // namespace

FindingLog::FindingLog() {
  const char* path = secure_getenv("DAVIT_ICD_FINDINGS");
  if (path == nullptr || *path == '\0') return;
  path_ = path;
  file_.rdbuf()->pubsetbuf(nullptr, 0);  // One write a line, so that processes may share the file.
  file_.open(path_, std::ios::app);
  Append(R"({"event":"opened"})");
}

void FindingLog::Report(const CheckFinding& finding) {
  if (!reported_.insert(IdentityOf(finding)).second) return;
  std::fprintf(stderr, "%s\n\n", finding.text.c_str());
  Append(finding.json);
}

void FindingLog::NoteLaunch() {
  if (!std::exchange(has_launched_, true)) Append(R"({"event":"launched"})");
}

void FindingLog::NoteLoss() { Append(R"({"event":"lost"})"); }

void FindingLog::Append(std::string_view json) {
  if (path_.empty() || file_ << std::string(json) + '\n' << std::flush) return;
  throw Failure(VK_ERROR_INITIALIZATION_FAILED,
                "DAVIT_ICD_FINDINGS: cannot write " + path_ +
                    ". Name a file that can be written, or unset it.");
}

}  // namespace davit::icd
