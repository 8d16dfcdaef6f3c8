// The findings of a device that checks, on their way from the plugin to the host and to the file
// that $DAVIT_CHECK_REPORT names.

#ifndef DAVIT_DRIVER_API_LAYER_FINDINGS_H_
#define DAVIT_DRIVER_API_LAYER_FINDINGS_H_

#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/check_finding.h"
#include "davit/abi.h"

namespace davit::driver {

// One object, on one line.
std::string FindingAsJson(const OwnedFinding& finding);

class Findings {
 public:
  // Those of one backend that have a report. A fault on one device may fail a call on another,
  // which waited for its ticket.
  class Peers {
   public:
    // A host may exit without closing anything, so this follows each call that fails.
    absl::Status UpdateReports();

   private:
    friend class Findings;

    absl::Mutex mutex_;  // Taken before a member's.
    std::vector<Findings*> members_ ABSL_GUARDED_BY(mutex_);
  };

  // `device` is the plugin's. All three outlive this.
  Findings(const DavitApi& plugin, DavitDevice device, Peers& peers)
      : plugin_(plugin), device_(device), peers_(peers) {}
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings();

  // Before any other call.
  absl::Status OpenReport(const std::string& path);

  // Appends the plugin's new findings to the report, if there is one, and keeps them for Take.
  absl::Status UpdateReport();

  // Those that no earlier call has taken, oldest first.
  absl::StatusOr<std::vector<OwnedFinding>> Take();

 private:
  absl::Status Collect() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Keep(OwnedFinding finding) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const DavitApi& plugin_;
  DavitDevice device_;
  Peers& peers_;
  std::string report_path_;
  int report_ = -1;
  absl::Mutex mutex_;
  std::vector<OwnedFinding> kept_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_FINDINGS_H_
