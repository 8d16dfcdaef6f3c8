#include "native/toolkit.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <iterator>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/abi_bridge.h"

namespace davit::native {
namespace {

// Paths with wildcards, in the order to try them.
using PathPatterns = std::vector<std::string>;

std::string LiteralPattern(absl::string_view path) {
  return absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
}

// The last match comes first, since it is the newest version.
std::vector<std::string> PathsMatching(const std::string& pattern) {
  glob_t matches = {};
  const absl::Cleanup free_matches = [&] { globfree(&matches); };
  if (glob(pattern.c_str(), 0, nullptr, &matches) != 0) return {};
  return {std::make_reverse_iterator(matches.gl_pathv + matches.gl_pathc),
          std::make_reverse_iterator(matches.gl_pathv)};
}

// Adds each absolute folder in the variable: the working directory is never searched.
void AddFoldersOf(const char* variable, absl::string_view suffix, PathPatterns& roots) {
  const absl::string_view value = OrEmpty(std::getenv(variable));
  for (const absl::string_view folder : absl::StrSplit(value, ':')) {
    if (absl::StartsWith(folder, "/"))
      roots.push_back(absl::StrCat(LiteralPattern(folder), suffix));
  }
}

// In a wheel this code is in PACKAGES/davit/lib, or in a plugin one folder below. NVIDIA's wheels
// are then in PACKAGES too, whether or not the environment has been activated.
void AddOwnPythonPackages(PathPatterns& roots) {
  Dl_info self = {};
  if (dladdr(reinterpret_cast<const void*>(&AddOwnPythonPackages), &self) == 0) return;
  if (!absl::StartsWith(self.dli_fname, "/")) return;
  std::error_code absent;
  std::filesystem::path folder = std::filesystem::canonical(self.dli_fname, absent).parent_path();
  if (folder.filename() == "davit") folder = folder.parent_path();
  const std::filesystem::path package = folder.parent_path();
  if (package.filename() == "davit" && std::filesystem::exists(package / "__init__.py", absent))
    roots.push_back(LiteralPattern(package.parent_path().string()));
}

// What the user has chosen, activated or installed beside Davit.
PathPatterns ActiveRoots() {
  PathPatterns roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"})
    AddFoldersOf(variable, "", roots);
  AddOwnPythonPackages(roots);
  return roots;
}

// As /tmp is, which is the parent of many a build folder.
bool IsWritableByAll(const std::string& root) {
  return std::ranges::any_of(PathsMatching(root), [](const std::string& folder) {
    struct stat status = {};
    return stat(folder.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0;
  });
}

// The standard folders, and then those of any Python that pip may have installed for.
PathPatterns OtherRoots() {
  PathPatterns roots;
  std::error_code unreadable;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unreadable);
  if (!unreadable) roots.push_back(LiteralPattern(program.parent_path().parent_path().string()));
  AddFoldersOf("PYTHONPATH", "", roots);
  AddFoldersOf("PYTHONUSERBASE", "", roots);
  AddFoldersOf("HOME", "/.local", roots);
  AddFoldersOf("PATH", "/..", roots);
  AddFoldersOf("PYENV_ROOT", "/versions/*", roots);
  AddFoldersOf("HOME", "/.pyenv/versions/*", roots);
  // These are guesses, so no other user may be able to put a library there.
  std::erase_if(roots, IsWritableByAll);
  roots.insert(roots.begin(), {"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"});
  roots.insert(roots.end(), {"/usr/local", "/usr"});
  return roots;
}

void* OpenLibrary(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

// An old toolkit is passed over, so that it hides no newer one.
bool IsFromCuda12OrLater(absl::string_view path) {
  const absl::string_view version = path.substr(path.rfind(".so.") + 4);
  int major = 0;
  return absl::SimpleAtoi(version.substr(0, version.find('.')), &major) && major >= 12;
}

void* OpenUnder(const PathPatterns& roots, absl::string_view name) {
  PathPatterns folders = {"lib64", "lib", "targets/*/lib"};
  for (const char* site : {"lib*/python3*/*-packages", "."}) {
    // CUDA 13's wheels share one folder, and each of CUDA 12's has its own.
    for (const char* wheel : {"cu[0-9]*", "*"})
      folders.push_back(absl::StrCat(site, "/nvidia/", wheel, "/lib"));
  }
  for (const std::string& root : roots) {
    for (const std::string& folder : folders) {
      for (const std::string& path :
           PathsMatching(absl::StrCat(root, "/", folder, "/lib", name, ".so.[0-9]*"))) {
        if (!IsFromCuda12OrLater(path)) continue;
        if (void* library = OpenLibrary(path)) return library;
      }
    }
  }
  return nullptr;
}

// Adds those matches that hold any of CUDA's headers.
void AddHeaderFolders(const std::string& pattern, std::vector<std::string>& folders) {
  for (const std::string& match : PathsMatching(pattern)) {
    for (const char* inner : {"", "/cccl"}) {
      std::error_code absent;
      const std::filesystem::path folder = std::filesystem::canonical(match + inner, absent);
      if (absent || std::ranges::count(folders, folder.string()) != 0) continue;
      const auto holds = [&](const char* name) {
        return std::filesystem::exists(folder / name, absent);
      };
      const auto signs = {"cuda_fp16.h", "cuda/std", "crt/mma.h", "curand_kernel.h"};
      if (std::ranges::any_of(signs, holds)) folders.push_back(folder);
    }
  }
}

}  // namespace

std::string ToolkitSetting() { return std::string(OrEmpty(std::getenv("DAVIT_CUDA_TOOLKIT"))); }

void* OpenToolkitLibrary(absl::string_view name) {
  const std::string setting = ToolkitSetting();
  if (setting == "off") return nullptr;
  if (!setting.empty()) {
    std::error_code ignored;
    return OpenUnder({LiteralPattern(std::filesystem::absolute(setting, ignored).string())}, name);
  }
  if (void* library = OpenUnder(ActiveRoots(), name)) return library;
  for (const char* version : {".13", ".12"}) {
    if (void* library = OpenLibrary(absl::StrCat("lib", name, ".so", version))) return library;
  }
  if (void* library = OpenUnder(OtherRoots(), name)) return library;
  // It may be of any version.
  return OpenLibrary(absl::StrCat("lib", name, ".so"));
}

std::string ToolkitAbsence(absl::string_view name) {
  const std::string setting = ToolkitSetting();
  return absl::StrCat(
      "lib", name, " was not found",
      setting.empty() ? "" : absl::StrCat(" (DAVIT_CUDA_TOOLKIT is \"", setting, "\")"));
}

std::vector<std::string> ToolkitIncludeFolders(const std::string& library_path) {
  std::vector<std::string> folders;
  std::error_code ignored;
  const std::filesystem::path given = library_path;
  for (const std::filesystem::path& library : {given, std::filesystem::canonical(given, ignored)}) {
    if (library.empty()) continue;
    // As the toolkit, conda, CUDA 12's wheels and Debian lay them out.
    const std::string root = LiteralPattern(library.parent_path().string()) + "/..";
    for (const char* place :
         {"/include", "/targets/*/include", "/../cuda_runtime/include", "/../cuda_cccl/include",
          "/../cuda_nvcc/include", "/../curand/include", "/../include"}) {
      AddHeaderFolders(root + place, folders);
    }
  }
  // NVRTC's wheel comes without headers, and those of any toolkit are better than none.
  if (folders.empty() && ToolkitSetting().empty()) {
    PathPatterns roots = ActiveRoots();
    roots.emplace_back("/usr/local/cuda");
    for (const std::string& root : roots) {
      if (folders.empty()) AddHeaderFolders(root + "/include", folders);
    }
  }
  return folders;
}

}  // namespace davit::native
