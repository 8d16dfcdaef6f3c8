// The checker's options and findings. See DeviceOptions::check and Device::take_findings.

#ifndef DAVIT_CHECK_HPP_
#define DAVIT_CHECK_HPP_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "davit/abi_check.h"
#include "davit/handle.hpp"

namespace davit::inline v1 {

// See DavitCheckDesc.
struct CheckOptions {
  std::vector<std::string> ignored{};  // Such as DAVIT_CHECK_RACE.
  uint64_t step_budget = 0;            // Zero takes the default.
};

// See DavitCheckSite.
struct CheckSite {
  std::string file{};
  uint32_t line = 0;
  std::string source{};
  std::string instruction{};
  std::string action{};
  std::array<uint32_t, 3> workgroup{};
  std::array<uint32_t, 3> invocation{};

  static CheckSite from_raw(const DavitCheckSite& raw) {
    return {.file = detail::text(raw.file),
            .line = raw.line,
            .source = detail::text(raw.source),
            .instruction = detail::text(raw.instruction),
            .action = detail::text(raw.action),
            .workgroup = std::to_array(raw.workgroup),
            .invocation = std::to_array(raw.invocation)};
  }
};

// See DavitCheckFinding.
struct CheckFinding {
  std::string kind{};
  std::string kernel{};
  std::string message{};
  std::string text{};
  std::string space{};
  std::string variable{};
  std::optional<int64_t> index{};
  uint64_t count = 0;
  std::vector<CheckSite> sites{};
  std::string json{};

  static CheckFinding from_raw(const DavitCheckFinding& raw) {
    CheckFinding finding{.kind = detail::text(raw.kind),
                         .kernel = detail::text(raw.kernel),
                         .message = detail::text(raw.message),
                         .text = detail::text(raw.text),
                         .space = detail::text(raw.space),
                         .variable = detail::text(raw.variable),
                         .count = raw.count,
                         .json = detail::text(raw.json)};
    if (raw.has_index != 0) finding.index = raw.index;
    for (uint32_t site = 0; site < raw.site_count; ++site) {
      finding.sites.push_back(
          CheckSite::from_raw(detail::element(raw.sites, raw.site_stride, site)));
    }
    return finding;
  }
};

}  // namespace davit::inline v1

#endif  // DAVIT_CHECK_HPP_
