#include "driver_api/frontend/cuda/finish.h"

#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "driver_api/frontend/cuda/probes.h"

namespace davit::driver {
namespace {

// NVRTC makes paths absolute, but the PTX is not to depend on the working directory.
std::vector<std::pair<std::string, std::string>> PathsToRestore(const CudaPackage& package) {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::current_path(ignored);
  std::vector<std::pair<std::string, std::string>> paths;
  for (const SourceFile& file : package.files) {
    const std::filesystem::path path = folder / file.path;
    for (const std::filesystem::path& form : {path, path.lexically_normal()}) {
      paths.emplace_back(absl::StrCat("\"", form.string(), "\""),
                         absl::StrCat("\"", file.path, "\""));
    }
  }
  return paths;
}

// Zero if there is none.
uint32_t RegisterLimitOf(const CudaPackage& package) {
  uint32_t limit = 0;
  for (absl::string_view option : package.options) {
    if (absl::ConsumePrefix(&option, "--maxrregcount=") && !absl::SimpleAtoi(option, &limit))
      limit = 0;
  }
  return limit;
}

}  // namespace

std::string FinishPtx(absl::string_view ptx, const CudaPackage& package, bool is_for_debugging) {
  const std::vector<std::pair<std::string, std::string>> paths = PathsToRestore(package);
  const uint32_t register_limit = RegisterLimitOf(package);
  bool awaits_limit = false;
  std::string text;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(ptx, "\n"), '\n')) {
    if (absl::StartsWith(line, "\t.file")) {
      absl::StrAppend(&text, absl::StrReplaceAll(line, paths), "\n");
      continue;
    }
    // Debugging sections refer to the probes.
    if (!is_for_debugging && absl::StrContains(line, kProbeMark)) continue;
    if (absl::StrContains(line, ".entry ")) awaits_limit = register_limit != 0;
    // As with nvcc, a kernel's own bounds win. A semicolon ends a mere declaration.
    if (absl::StartsWith(line, ".maxn") || absl::EndsWith(line, ";")) awaits_limit = false;
    if (line == "{" && std::exchange(awaits_limit, false))
      absl::StrAppend(&text, ".maxnreg ", register_limit, "\n");
    absl::StrAppend(&text, line, "\n");
  }
  return text;
}

}  // namespace davit::driver
