// The words for each kind of fault: its cause, its remedy, and what happened at each site.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_WORDING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_WORDING_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/finding.h"
#include "backends/null/checker/races.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Each leaves out the kernel, and where its sites are and who was there.
Finding DescribeOutOfBounds(Action action, const Element& element);
Finding DescribeRace(const Race& race, const Element& element);
Finding DescribeUninitialized(const Element& element, Use use);
Finding DescribeUngiven(Use use);
Finding DescribeDivergentBarrier(bool waits_elsewhere);
Finding DescribeOutsideMask(uint32_t lane, LaneMask mask);
Finding DescribeUnmetMask(uint32_t lane);
Finding DescribeDivisionByZero();
Finding DescribeOutOfSteps(uint64_t budget, HeldBack held_back);
Finding DescribeTrap(absl::string_view what);

// Whole, since no invocation is at fault. `axis` is from zero.
Finding DescribeUnwrittenGrid(absl::string_view kernel, uint64_t axis);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_WORDING_H_
