// Where in the user's source a thread is. Code from the CUDA toolkit counts as the line that calls
// it, whether it was inlined or not.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_SITES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_SITES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"
#include "native/ptx/module.h"

namespace davit::null::check {

// It goes by the header's own name, since PTX may have been compiled on any machine.
bool IsToolkitHeader(absl::string_view path);

// By step: the innermost line that is the user's, or line zero.
std::vector<native::Location> FindUsersLines(const native::Code& code);

// For one launch. A step on a user's line is its own site, and any other is one for each call that
// leads to it from such a line.
class PtxSites {
 public:
  // Both outlive it.
  PtxSites(const native::Code& code, const std::vector<native::Location>& lines)
      : code_(code), lines_(lines) {}

  SiteId At(const native::Warp& warp, uint32_t step, uint32_t lane) {
    return lines_[step].line != 0 ? step : ThroughCall(warp.stacks[lane], step);
  }
  // For a jump back to `head`. The jump that ends a `while` has the line of its closing brace.
  SiteId OfLoop(const native::Warp& warp, uint32_t jump, uint32_t head, uint32_t lane) {
    const native::Location& start = lines_[head];
    const bool starts_above =
        start.line != 0 && start.file == lines_[jump].file && start.line < lines_[jump].line;
    return At(warp, starts_above ? head : jump, lane);
  }
  uint32_t StepOf(SiteId site) const { return StepAndCall(site).first; }
  SiteName NameOf(SiteId site) const;

 private:
  using Pair = std::pair<uint32_t, uint32_t>;  // A step, and the one whose line it takes.

  SiteId ThroughCall(const native::ThreadStack& stack, uint32_t step);
  Pair StepAndCall(SiteId site) const;

  const native::Code& code_;
  const std::vector<native::Location>& lines_;
  std::vector<Pair> pairs_;  // Their sites come after the steps'.
  absl::flat_hash_map<Pair, SiteId> by_pair_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_SITES_H_
