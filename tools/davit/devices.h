// Finding and opening devices.

#ifndef DAVIT_TOOLS_DAVIT_DEVICES_H_
#define DAVIT_TOOLS_DAVIT_DEVICES_H_

#include <optional>
#include <string>
#include <vector>

#include "davit/backend.hpp"
#include "davit/device.hpp"

namespace davit::cli {

// `cuda` reads it as it opens a device. See docs/environment.md.
inline constexpr const char* kSpecializeVariable = "DAVIT_CUDA_SPECIALIZE";

struct DeviceSurvey {
  DeviceInfo info;
  // With --budget, one of these two is set.
  std::optional<MemoryBudget> budget{};
  std::string budget_problem{};
};

struct BackendSurvey {
  std::string name;
  std::string path;
  std::string version;
  std::string problem;  // Why it does not work; empty if it does.
  std::vector<DeviceSurvey> devices;
};

const char* DeviceKindName(DeviceKind kind);

// Says on standard error what "auto" chose.
Device OpenDevice(const std::string& backend_name, const DeviceOptions& options = {});

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DEVICES_H_
