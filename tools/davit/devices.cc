#include "tools/davit/devices.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"

namespace davit::cli {
namespace {

BackendSurvey Survey(const InstalledBackend& installed) {
  BackendSurvey survey = {.name = installed.name, .path = installed.path};
  try {
    const Backend backend = Backend::open(installed.name);
    survey.version = backend.info().version;
    const uint32_t count = backend.device_count();
    for (uint32_t ordinal = 0; ordinal < count; ++ordinal) {
      survey.devices.push_back(backend.device_info(ordinal));
    }
  } catch (const Error& error) {
    survey.problem = std::string(absl::StripPrefix(error.what(), installed.name + ": "));
  }
  return survey;
}

void PrintBackends(const std::vector<BackendSurvey>& backends) {
  std::vector<std::vector<std::string>> rows = {
      {"BACKEND", "DEVICE", "KIND", "ARCH", "UNITS", "MEMORY", "DRIVER"}};
  for (const BackendSurvey& backend : backends) {
    for (const DeviceInfo& device : backend.devices) {
      rows.push_back({backend.devices.size() > 1 ? absl::StrCat(backend.name, ":", device.ordinal)
                                                 : backend.name,
                      device.name, DeviceKindName(device.kind), device.architecture,
                      absl::StrCat(device.compute_units), FormatBytes(device.memory_bytes),
                      device.driver});
    }
    if (!backend.problem.empty()) rows.push_back({backend.name, "unavailable: " + backend.problem});
  }
  PrintTable(rows);
}

}  // namespace

const char* DeviceKindName(DeviceKind kind) {
  if (kind == DeviceKind::kGpu) return "gpu";
  return kind == DeviceKind::kCpu ? "cpu" : "other";
}

Device OpenDevice(const std::string& backend_name) {
  Backend backend = Backend::open(backend_name);
  const BackendInfo& info = backend.info();
  if (!info.choice.empty()) PrintNote("auto chose " + info.name + ", as " + info.choice);
  return Device::open(std::move(backend));
}

void DevicesCommand(const DevicesArguments& arguments) {
  std::vector<BackendSurvey> backends;
  for (const InstalledBackend& installed : Backend::list()) backends.push_back(Survey(installed));
  if (backends.empty()) {
    throw Failure(
        "no backend is installed beside libdavit; name a folder of plugins in DAVIT_PLUGIN_PATH");
  }
  if (arguments.json) {
    PrintBackendsJson(backends);
  } else {
    PrintBackends(backends);
  }
}

}  // namespace davit::cli
