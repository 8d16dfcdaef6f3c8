#include "driver_api/layer/check_request.h"

#include <cstddef>
#include <cstdlib>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

absl::Status AddCheckDesc(const DavitCheckDesc* given, CheckRequest& request) {
  DavitCheckDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitCheckDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.ignored, desc.ignored_count, "DavitCheckDesc.ignored"));
  for (const char* kind : absl::MakeSpan(desc.ignored, desc.ignored_count)) {
    DAVIT_RETURN_IF_ERROR(CheckGiven(kind, "a kind in DavitCheckDesc.ignored"));
    request.ignored.emplace_back(kind);
  }
  request.ignored_by_host = request.ignored.size();
  request.step_budget = desc.step_budget;
  return absl::OkStatus();
}

absl::Status AddCheckVariables(CheckRequest& request) {
  for (const absl::string_view kind :
       absl::StrSplit(OrEmpty(std::getenv("DAVIT_CHECK_IGNORE")), ',', absl::SkipWhitespace())) {
    request.ignored.emplace_back(absl::StripAsciiWhitespace(kind));
  }
  // secure_getenv, because this names a file to write.
  request.report_path = std::string(OrEmpty(secure_getenv("DAVIT_CHECK_REPORT")));
  const absl::string_view text = OrEmpty(std::getenv("DAVIT_CHECK_STEPS"));
  if (text.empty()) return absl::OkStatus();
  uint64_t steps = 0;
  if (!absl::SimpleAtoi(text, &steps) || steps == 0) {
    return Invalid("DAVIT_CHECK_STEPS is \"%s\"; set it to a whole number from 1, or unset it",
                   text);
  }
  if (request.step_budget == 0) request.step_budget = steps;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> EnvironmentAsksToCheck() {
  const absl::string_view text = OrEmpty(std::getenv("DAVIT_CHECK"));
  if (text.empty() || text == "0" || text == "1") return text == "1";
  return Invalid("DAVIT_CHECK is \"%s\"; set it to 1 or 0", text);
}

absl::StatusOr<std::optional<CheckRequest>> ReadCheckRequest(const DavitCheckDesc* given) {
  DAVIT_ASSIGN_OR_RETURN(const bool by_environment, EnvironmentAsksToCheck());
  if (given == nullptr && !by_environment) return std::nullopt;
  CheckRequest request = {.asker = given == nullptr ? "DAVIT_CHECK=1" : "checking kernels"};
  if (given != nullptr) DAVIT_RETURN_IF_ERROR(AddCheckDesc(given, request));
  DAVIT_RETURN_IF_ERROR(AddCheckVariables(request));
  return request;
}

absl::Status BlameEnvironment(const CheckRequest& request, const absl::Status& refusal) {
  if (!absl::IsInvalidArgument(refusal)) return refusal;
  for (size_t index = request.ignored_by_host; index < request.ignored.size(); ++index) {
    if (absl::StrContains(refusal.message(), absl::StrCat("\"", request.ignored[index], "\""))) {
      return At("DAVIT_CHECK_IGNORE", refusal);
    }
  }
  return refusal;
}

}  // namespace davit::driver
