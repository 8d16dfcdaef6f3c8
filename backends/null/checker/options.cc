#include "backends/null/checker/options.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "davit/abi_check.h"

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

absl::StatusOr<Options> Options::From(const backend::CheckOptions& asked) {
  Options options;
  if (asked.step_budget != 0) options.step_budget = asked.step_budget;
  const auto ignorable = absl::MakeConstSpan(kKindNames).first(static_cast<size_t>(Kind::kTrap));
  for (const std::string& name : asked.ignored) {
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
