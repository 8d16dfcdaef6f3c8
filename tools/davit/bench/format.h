// The cells of the benchmarks' tables. What is not there is "-".

#ifndef DAVIT_TOOLS_DAVIT_BENCH_FORMAT_H_
#define DAVIT_TOOLS_DAVIT_BENCH_FORMAT_H_

#include <optional>
#include <string>

#include "absl/strings/str_format.h"

namespace davit::cli {

inline std::string FormatSeconds(std::optional<double> seconds) {
  if (!seconds) return "-";
  return *seconds < 1e-3 ? absl::StrFormat("%.2f us", *seconds * 1e6)
                         : absl::StrFormat("%.3f ms", *seconds * 1e3);
}

inline std::string FormatRatio(std::optional<double> ratio) {
  return ratio ? absl::StrFormat("%.3fx", *ratio) : "-";
}

inline std::string FormatPercent(std::optional<double> share) {
  return share ? absl::StrFormat("%.1f%%", *share * 100) : "-";
}

inline const char* FormatVerdict(std::optional<bool> met) {
  if (!met) return "-";
  return *met ? "yes" : "NO";
}

inline std::string FormatMissing(const std::string& reason) {
  return "the baseline is missing: " + reason;
}

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_FORMAT_H_
