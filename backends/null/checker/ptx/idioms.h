// Two idioms that race by the letter of PTX's memory model, and that CUDA's guide and samples
// teach.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_IDIOMS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_IDIOMS_H_

#include "backends/null/checker/recent_reads.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// `__threadfence(); atomicInc(...)` draws a ticket, and the block with the last one reads what the
// others wrote with no fence of its own. These are one warp's lanes whose next atomic may be that.
class FencedLanes {
 public:
  void Add(LaneMask lanes) { lanes_ |= lanes; }
  // Whether all of them were there.
  bool Take(LaneMask lanes) {
    const bool has_all = (lanes & ~lanes_) == 0;
    lanes_ &= ~lanes;
    return has_all;
  }

 private:
  LaneMask lanes_ = 0;
};

struct WarpIdioms {
  RecentReads reads;
  FencedLanes fenced;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_IDIOMS_H_
