#include "driver_api/loader/search.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/abi_bridge.h"

namespace davit::driver {
namespace {

constexpr absl::string_view kPluginPrefix = "libdavit_";
constexpr absl::string_view kPluginSuffix = ".so";

std::array<char, PATH_MAX> LocateLibdavit() noexcept {
  std::array<char, PATH_MAX> path = {};
  Dl_info self = {};
  if (dladdr(&kPluginPrefix, &self) == 0 || realpath(self.dli_fname, path.data()) == nullptr)
    return {};
  return path;
}

// Resolved as the library loads: the dynamic linker's path may be relative to a working directory
// that the host then leaves.
const std::array<char, PATH_MAX> kLibdavitPath = LocateLibdavit();

struct SearchPath {
  std::vector<std::string> folders;
  std::vector<std::string> skipped;  // Relative, and so in the working directory.
};

SearchPath CurrentSearchPath() {
  SearchPath path;
  if (kLibdavitPath[0] != '\0') {
    path.folders.push_back(std::filesystem::path(kLibdavitPath.data()).replace_filename("davit"));
  }
  const absl::string_view extra = OrEmpty(secure_getenv("DAVIT_PLUGIN_PATH"));
  for (const absl::string_view entry : absl::StrSplit(extra, ':', absl::SkipEmpty())) {
    (absl::StartsWith(entry, "/") ? path.folders : path.skipped).emplace_back(entry);
  }
  return path;
}

bool IsPluginFile(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

absl::Status NoSuchPlugin(absl::string_view name, absl::string_view file, const SearchPath& path) {
  std::string message = absl::StrCat("there is no backend \"", name, "\": ", file, " is not in ",
                                     absl::StrJoin(path.folders, " or "), ".");
  if (!path.skipped.empty()) {
    absl::StrAppend(&message, " Relative entries of DAVIT_PLUGIN_PATH are not searched (",
                    absl::StrJoin(path.skipped, ", "), ").");
  }
  std::vector<std::string> names;
  for (const auto& plugin : ListPlugins()) names.push_back(plugin.first);
  if (!names.empty()) absl::StrAppend(&message, " Installed: ", absl::StrJoin(names, ", "), ".");
  absl::StrAppend(&message, " Add the plugin's folder to DAVIT_PLUGIN_PATH, or give its path.");
  return absl::NotFoundError(message);
}

}  // namespace

bool IsBackendName(absl::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char each) {
    return absl::ascii_isalnum(each) || each == '_' || each == '-';
  });
}

absl::StatusOr<std::string> FindPlugin(absl::string_view name) {
  const std::string file = absl::StrCat(kPluginPrefix, name, kPluginSuffix);
  const SearchPath path = CurrentSearchPath();
  for (const std::string& folder : path.folders) {
    const std::filesystem::path candidate = std::filesystem::path(folder) / file;
    if (IsPluginFile(candidate)) return candidate.string();
  }
  return NoSuchPlugin(name, file, path);
}

std::map<std::string, std::string> ListPlugins() {
  std::map<std::string, std::string> plugins;
  for (const std::string& folder : CurrentSearchPath().folders) {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      const std::string file = entry->path().filename();
      absl::string_view name = file;
      if (absl::ConsumePrefix(&name, kPluginPrefix) && absl::ConsumeSuffix(&name, kPluginSuffix) &&
          IsBackendName(name) && IsPluginFile(entry->path())) {
        plugins.emplace(name, entry->path());
      }
    }
  }
  return plugins;
}

}  // namespace davit::driver
