// A launch that tests act out by hand.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_TEST_LAUNCH_H_
#define DAVIT_BACKENDS_NULL_CHECKER_TEST_LAUNCH_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/sources.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Site 10n + k is on line n of "k.comp", and those below 10 have no line. Each space holds one
// array of words, "data"; a buffer's starts at `base`.
class TestLaunch final : public Namer {
 public:
  explicit TestLaunch(Session& session, const void* base = nullptr)
      : base_(reinterpret_cast<uint64_t>(base)),
        checker_(session,
                 {.kernel = "k.comp",
                  .grid = {4, 3, 2},
                  .workgroup_size = {16, 8, 8},
                  .sources = &sources_},
                 *this) {
    sources_.Add("k.comp", "  first();\n  second();\n  third();\n");
  }

  SiteName NameOf(SiteId site) const override {
    ++questions_;
    return {.line = site / 10, .instruction = absl::StrCat("instruction ", site)};
  }

  Element ElementAt(SiteId /*site*/, Space space, uint64_t position) const override {
    ++questions_;
    return {.space = space, .variable = "data", .index = (position - BaseOf(space)) / 4};
  }

  // Lane n reaches the word `first + n * stride`. The result lasts until the next call.
  Accesses Words(SiteId site, Space space, Action action, LaneMask lanes, uint64_t first,
                 uint64_t stride = 1) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      positions_[lane] = BaseOf(space) + 4 * (first + lane * stride);
    }
    return {.site = site,
            .space = space,
            .action = action,
            .bytes = 4,
            .lanes = lanes,
            .positions = positions_.data()};
  }

  Checker* operator->() { return &checker_; }
  absl::Status Finish() { return std::move(checker_).Finish(); }
  uint64_t questions() const { return questions_; }

 private:
  uint64_t BaseOf(Space space) const { return space == Space::kBuffer ? base_ : 0; }

  const uint64_t base_;
  Sources sources_;
  Checker checker_;
  PerLane<uint64_t> positions_ = {};
  mutable uint64_t questions_ = 0;
};

inline Options Ignoring(Kind kind) {
  Options options;
  options.Ignore(kind);
  return options;
}

inline uint64_t CounterOf(const Session& session, absl::string_view name) {
  std::vector<DavitCounter> counters;
  session.AppendCounters(counters);
  for (const DavitCounter& counter : counters) {
    if (counter.name == name) return counter.value;
  }
  return UINT64_MAX;
}

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_TEST_LAUNCH_H_
