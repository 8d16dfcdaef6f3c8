// Tells the checker what one workgroup of a SPIR-V kernel does.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SPIRV_WATCHER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SPIRV_WATCHER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/recent_reads.h"
#include "backends/null/checker/spirv/scene.h"
#include "backends/null/checker/terms.h"
#include "backends/null/executor/observer.h"
#include "compiler/check_sites.h"

namespace davit::null::check {

class Watcher final : public Observer {
 public:
  // The first two outlive it. `lanes` is the size of a workgroup.
  Watcher(Checker& checker, Scene& scene, uint64_t workgroup, uint32_t lanes);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() override { checker_.End(group_); }

  Verdict Check(const CheckCall& call) override;

 private:
  // One subgroup's part of a call.
  struct Part {
    const CheckCall& call;
    const compiler::CheckSite& site;
    uint32_t subgroup;
    LaneMask lanes;
  };

  // When a loop last repeated.
  struct Repeat {
    SiteId site = 0;
    uint32_t local = 0;  // One who was in it.
    uint64_t steps = 0;
  };

  void CheckPart(const Part& part);
  void CheckLane(const Part& part, uint32_t lane);
  // Gives the lanes that are in bounds, and their positions. Reports the others.
  LaneMask Locate(const Part& part, PerLane<uint64_t>& positions);
  void ReportOutside(const Part& part, uint32_t lane);
  void CheckAccess(const Part& part);
  void CheckUpdate(const Part& part, Accesses& accesses);
  void CheckWrite(const Part& part, Accesses& accesses);
  void CheckBarrier(const CheckCall& call);
  Verdict CheckRepeat(const CheckCall& call);
  const Repeat& EndlessLoop() const;

  Checker& checker_;
  Scene& scene_;
  const uint64_t workgroup_;
  Checker::Group& group_;
  std::vector<LaneMask> everyone_;  // By subgroup.
  std::vector<RecentReads> reads_;  // Likewise, if the kernel compares and swaps.
  // What plain writes have left in workgroup memory, at the checker's positions.
  std::vector<std::byte> memory_;
  uint32_t repeats_ = 0;
  uint64_t steps_ = 0;
  std::vector<Repeat> loops_;  // The latest at each depth, down to that of the latest of all.
  // Since a loop last repeated: memory that others can write, and a flag in a buffer.
  bool has_read_ = false;
  bool has_polled_ = false;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SPIRV_WATCHER_H_
