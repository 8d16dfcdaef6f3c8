#include "tools/davit/devices.h"

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"

namespace davit::cli {
namespace {

// Opening a GPU takes time and some of its memory, so a plain listing does not.
void AskBudget(const Backend& backend, DeviceSurvey& device) {
  try {
    device.budget = Device::open(backend, {.ordinal = device.info.ordinal}).budget();
  } catch (const Error& error) {
    device.budget_problem = error.what();
  }
}

// With the address that $DAVIT_BACKEND gives it, if any. A number there is a device's.
std::string WithAddress(const std::string& name) {
  const char* chosen = std::getenv("DAVIT_BACKEND");
  absl::string_view rest = chosen == nullptr ? "" : chosen;
  const bool has_address = absl::ConsumePrefix(&rest, name + ":") &&
                           rest.find_first_not_of("0123456789") != absl::string_view::npos;
  return has_address ? absl::StrCat(name, ":", rest) : name;
}

BackendSurvey Survey(const InstalledBackend& installed, bool with_budgets) {
  BackendSurvey survey = {.name = WithAddress(installed.name), .path = installed.path};
  try {
    const Backend backend = Backend::open(survey.name);
    survey.version = backend.info().version;
    const uint32_t count = backend.device_count();
    for (uint32_t ordinal = 0; ordinal < count; ++ordinal) {
      survey.devices.push_back({backend.device_info(ordinal)});
      if (with_budgets) AskBudget(backend, survey.devices.back());
    }
  } catch (const Error& error) {
    survey.problem = std::string(absl::StripPrefix(error.what(), survey.name + ": "));
  }
  return survey;
}

// What --backend takes for it. A name that has an address takes no ordinal, so that stands apart.
std::string NameToOpen(const BackendSurvey& backend, const DeviceInfo& device) {
  if (backend.devices.size() == 1) return backend.name;
  const bool has_address = absl::StrContains(backend.name, ':');
  return absl::StrCat(backend.name, has_address ? " #" : ":", device.ordinal);
}

// "16x8x16 float16*float16+float32=float32".
std::string ShapeName(const MatrixShape& shape) {
  const auto name = [](ScalarType type) { return std::string(name_of(type)); };
  return absl::StrCat(shape.m, "x", shape.n, "x", shape.k, " ", name(shape.a_type), "*",
                      name(shape.b_type), "+", name(shape.c_type), "=", name(shape.result_type),
                      shape.saturating ? " saturating" : "");
}

void PrintDetails(const BackendSurvey& backend, const DeviceInfo& device) {
  std::cout << '\n' << NameToOpen(backend, device) << '\n';
  std::vector<std::vector<std::string>> rows;
  if (!device.uuid.empty()) rows.push_back({"  uuid", device.uuid});
  if (!device.pci_address.empty()) rows.push_back({"  pci_address", device.pci_address});
  rows.push_back({"  max_queue_priority", absl::StrCat(device.max_queue_priority)});
  for (const auto& [name, value] : device.attributes)
    rows.push_back({"  " + name, absl::StrCat(value)});
  rows.push_back({"  capabilities", absl::StrJoin(device.capabilities, " ")});
  for (const MatrixShape& shape : device.matrix_shapes)
    rows.push_back({"  matrix_shape", ShapeName(shape)});
  PrintTable(rows);
}

void PrintBackends(const std::vector<BackendSurvey>& backends, const DevicesArguments& arguments) {
  std::vector<std::vector<std::string>> rows = {
      {"BACKEND", "DEVICE", "KIND", "ARCH", "UNITS", "MEMORY", "DRIVER"}};
  if (arguments.budget) rows.back().emplace_back("AVAILABLE");
  for (const BackendSurvey& backend : backends) {
    for (const auto& [device, budget, budget_problem] : backend.devices) {
      rows.push_back({NameToOpen(backend, device), device.name, DeviceKindName(device.kind),
                      device.architecture, absl::StrCat(device.compute_units),
                      FormatBytes(device.memory_bytes), device.driver});
      if (!arguments.budget) continue;
      rows.back().push_back(budget ? FormatBytes(budget->available_bytes)
                                   : "unknown: " + budget_problem);
    }
    if (!backend.problem.empty()) rows.push_back({backend.name, "unavailable: " + backend.problem});
  }
  PrintTable(rows);
  if (!arguments.verbose) return;
  for (const BackendSurvey& backend : backends) {
    for (const DeviceSurvey& device : backend.devices) PrintDetails(backend, device.info);
  }
}

}  // namespace

const char* DeviceKindName(DeviceKind kind) {
  if (kind == DeviceKind::kGpu) return "gpu";
  return kind == DeviceKind::kCpu ? "cpu" : "other";
}

Device OpenDevice(const std::string& backend_name, const DeviceOptions& options) {
  Backend backend =
      Backend::open(options.check && backend_name == "auto" ? "auto:check" : backend_name);
  const BackendInfo& info = backend.info();
  if (!info.choice.empty()) PrintNote("auto chose " + info.name + ", as " + info.choice);
  return Device::open(std::move(backend), options);
}

void DevicesCommand(const DevicesArguments& arguments) {
  std::vector<BackendSurvey> backends;
  for (const InstalledBackend& installed : Backend::list()) {
    backends.push_back(Survey(installed, arguments.budget));
  }
  if (backends.empty()) {
    throw Failure(
        "no backend is installed beside libdavit; name a folder of plugins in DAVIT_PLUGIN_PATH");
  }
  if (arguments.json) {
    PrintBackendsJson(backends);
  } else {
    PrintBackends(backends, arguments);
  }
}

}  // namespace davit::cli
