#include "tools/davit/bench/speed/rival.h"

#include <cstdint>
#include <utility>

#include "davit/davit.hpp"

namespace davit::cli {
namespace {

bool IsSameHardware(const DeviceInfo& own, const DeviceInfo& other) {
  if (own.kind == DeviceKind::kCpu) return other.kind == DeviceKind::kCpu;
  return (!own.uuid.empty() && own.uuid == other.uuid) ||
         (!own.pci_address.empty() && own.pci_address == other.pci_address);
}

}  // namespace

Rival FindRival(const Device& device) {
  if (device.backend().info().name == "vulkan") return {.absence = "the backend is vulkan itself"};
  try {
    const Backend vulkan = Backend::open("vulkan");
    for (uint32_t ordinal = 0; ordinal < vulkan.device_count(); ++ordinal) {
      DeviceInfo info = vulkan.device_info(ordinal);
      if (IsSameHardware(device.info(), info)) return {.info = std::move(info)};
    }
    if (device.info().kind == DeviceKind::kCpu) {
      return {.absence = "no Vulkan device runs on the processor; install lavapipe"};
    }
    return {.absence = "no Vulkan device is the same hardware as " + device.info().name};
  } catch (const Error& error) {
    return {.absence = error.what()};
  }
}

}  // namespace davit::cli
