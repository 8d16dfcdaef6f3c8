#include "backends/null/checker/options.h"

#include <algorithm>
#include <array>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"

namespace davit::null::check {
namespace {

constexpr std::array<const char*, kKindCount> kKindNames = {DAVIT_CHECK_OUT_OF_BOUNDS,
                                                            DAVIT_CHECK_RACE,
                                                            DAVIT_CHECK_UNINITIALIZED,
                                                            DAVIT_CHECK_DIVERGENT_BARRIER,
                                                            DAVIT_CHECK_DIVISION_BY_ZERO,
                                                            DAVIT_CHECK_STEP_BUDGET,
                                                            DAVIT_CHECK_TRAP};

}  // namespace

const char* NameOfKind(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

absl::StatusOr<Options> Options::From(const DavitCheckDesc& desc) {
  Options options;
  if (desc.step_budget != 0) options.step_budget = desc.step_budget;
  const auto ignorable = absl::MakeConstSpan(kKindNames).first(static_cast<size_t>(Kind::kTrap));
  for (const char* given : absl::MakeConstSpan(desc.ignored, desc.ignored_count)) {
    const absl::string_view name = OrEmpty(given);
    const auto* found = std::find(ignorable.begin(), ignorable.end(), name);
    if (found == ignorable.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "null: the checker cannot ignore \"", name, "\", which ",
          name == DAVIT_CHECK_TRAP ? "ends a launch on a GPU as well" : "is not a kind of fault",
          "; it can ignore ", absl::StrJoin(ignorable, ", ")));
    }
    options.Ignore(static_cast<Kind>(found - ignorable.begin()));
  }
  return options;
}

}  // namespace davit::null::check
