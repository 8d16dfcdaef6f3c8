#include "tools/davit/exec/environment.h"

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "davit/backend.hpp"
#include "tools/davit/console.h"
#include "tools/davit/errors.h"
#include "tools/davit/installed.h"
#include "tools/davit/run/checking.h"

namespace davit::cli {
namespace {

std::string InheritedValue(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

// An empty value unsets it.
void PassOn(const char* variable, const std::string& value) {
  const int result = value.empty() ? unsetenv(variable) : setenv(variable, value.c_str(), 1);
  if (result != 0) ThrowFileError(variable, "cannot set it");
}

bool InheritsChecks() {
  return InheritedValue("DAVIT_ICD_CHECK") == "1" || InheritedValue("DAVIT_CHECK") == "1";
}

std::string FindManifest() {
  const std::filesystem::path folder = InstalledPart("vulkan_icd");
  for (const char* file : {"davit_icd.json", "libdavit_icd.so"}) {
    if (std::filesystem::exists(folder / file)) continue;
    throw Failure(absl::StrCat("the Vulkan driver is not installed: there is no ",
                               (folder / file).string(),
                               ". Build Davit with -Dvulkan_icd=enabled."));
  }
  return std::filesystem::canonical(folder / "davit_icd.json");
}

// Gives a name that means the same backend in any process and any working directory.
std::string ProbeBackend(const std::string& name, const std::optional<CheckOptions>& check) {
  const bool checks = check || InheritsChecks();
  const Backend backend = Backend::open(checks && name == "auto" ? "auto:check" : name);
  const BackendInfo& info = backend.info();
  if (!info.choice.empty()) PrintNote("auto chose " + info.name + ", as " + info.choice);
  if (info.name == "vulkan") {
    throw UsageError(
        "the Vulkan driver cannot run on the backend vulkan, which would load it again. Pass "
        "--backend cuda or --backend null.");
  }
  const DeviceInfo device = backend.device_info();
  for (const char* capability : {DAVIT_CAP_SPIRV, DAVIT_CAP_HOST_MEMORY}) {
    if (device.has(capability)) continue;
    throw Failure(absl::StrCat(info.name, ": \"", device.name, "\" lacks the capability \"",
                               capability, "\", which Vulkan needs. Choose another backend."));
  }
  const bool is_path = absl::StrContains(name.substr(0, name.find(':')), '/');
  std::string settled = info.choice.empty() ? name : info.name;
  if (is_path) settled = std::filesystem::absolute(name);
  if (check) OpenDeviceToRun(settled, check);
  return settled;
}

}  // namespace

bool InheritsUnwatchedChecks() {
  return InheritsChecks() && InheritedValue("DAVIT_ICD_FINDINGS").empty();
}

void SelectVulkanDriver(bool claim_graphics) {
  const std::string manifest = FindManifest();
  if (absl::StrContains(manifest, ':')) {
    throw Failure(manifest +
                  ": Vulkan's loader takes a colon for the end of a path. Move Davit to a folder "
                  "without one.");
  }
  PassOn("VK_DRIVER_FILES", manifest);
  PassOn("VK_ICD_FILENAMES", manifest);  // For loaders before 1.3.207.
  for (const char* variable :
       {"VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE",
        "VK_LOADER_DEVICE_ID_FILTER", "VK_LOADER_DRIVER_ID_FILTER", "VK_LOADER_VENDOR_ID_FILTER"}) {
    PassOn(variable, "");
  }
  if (claim_graphics) PassOn("DAVIT_ICD_CLAIM_GRAPHICS", "1");
}

void SelectDriverBackend(std::string name, const std::optional<CheckOptions>& check) {
  if (name.empty()) name = check ? "null" : InheritedValue("DAVIT_ICD_BACKEND");
  if (name.empty()) name = InheritedValue("DAVIT_BACKEND");
  if (name.empty()) name = "auto";
  // The trace is the program's: one that this process began would overwrite it.
  const std::string trace = InheritedValue("DAVIT_TRACE");
  PassOn("DAVIT_TRACE", "");
  PassOn("DAVIT_ICD_BACKEND", ProbeBackend(name, check));
  PassOn("DAVIT_TRACE", trace);
}

void SelectDriverChecks(const CheckOptions& check, const std::string& journal) {
  PassOn("DAVIT_ICD_CHECK", "1");
  PassOn("DAVIT_ICD_FINDINGS", journal);
  std::vector<std::string> ignored = check.ignored;
  if (const std::string more = InheritedValue("DAVIT_CHECK_IGNORE"); !more.empty()) {
    ignored.push_back(more);
  }
  PassOn("DAVIT_CHECK_IGNORE", absl::StrJoin(ignored, ","));
  if (check.step_budget != 0) PassOn("DAVIT_CHECK_STEPS", absl::StrCat(check.step_budget));
}

}  // namespace davit::cli
