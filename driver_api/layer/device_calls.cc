#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/abi_bridge.h"
#include "base/check_finding.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/check_request.h"
#include "driver_api/layer/findings.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"
#include "driver_api/trace/span.h"

namespace davit::driver {
namespace {

absl::Status OpenInPlugin(const DavitDeviceDesc& desc, Device& device) {
  return TakeError(
      device.plugin.device_open(device.backend->inner.get(), &desc, device.inner.receive()));
}

absl::Status OpenToCheck(DavitDeviceDesc desc, const CheckRequest& request, Device& device) {
  if (const absl::Status able = device.Require(DAVIT_CAP_CHECK, request.asker); !able.ok()) {
    return {able.code(), absl::StrCat(able.message(), "; use the null backend")};
  }
  std::vector<const char*> ignored;
  ignored.reserve(request.ignored.size());
  for (const std::string& kind : request.ignored) ignored.push_back(kind.c_str());
  const DavitCheckDesc check = {.size = sizeof(DavitCheckDesc),
                                .ignored_count = static_cast<uint32_t>(ignored.size()),
                                .ignored = ignored.data(),
                                .step_budget = request.step_budget};
  desc.check = &check;
  DAVIT_RETURN_IF_ERROR(BlameEnvironment(request, OpenInPlugin(desc, device)));
  device.findings =
      std::make_unique<Findings>(device.plugin, device.inner.get(), device.backend->reporting);
  if (request.report_path.empty()) return absl::OkStatus();
  return device.findings->OpenReport(request.report_path);
}

}  // namespace

absl::Status OpenDevice(DavitBackend handle, const DavitDeviceDesc* given, DavitDevice* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DavitDeviceDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitDeviceDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`device`"));
  const DavitCheckDesc defaults = {.size = sizeof(DavitCheckDesc)};
  if (backend->checks && desc.check == nullptr) desc.check = &defaults;
  DAVIT_ASSIGN_OR_RETURN(const std::optional<CheckRequest> check, ReadCheckRequest(desc.check));
  if (desc.ordinal == DAVIT_DEFAULT_DEVICE) desc.ordinal = backend->default_device;
  DAVIT_ASSIGN_OR_RETURN(const DavitDeviceInfo* info, backend->DescribeDevice(desc.ordinal));
  if (trace::Span* span = trace::Span::Current()) {
    span->details().Add("backend", backend->name).Add("device", info->name);
    if (check) span->details().Add("check", "on");
  }
  auto device = std::make_unique<Device>(*backend, *info);
  if (desc.pipeline_cache_entries != 0) {
    DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_PIPELINE_CACHE, "pipeline_cache_entries"));
  }
  if (desc.output_cache_bytes != 0) {
    DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_OUTPUT_CACHE, "output_cache_bytes"));
  }
  DAVIT_RETURN_IF_ERROR(check ? OpenToCheck(desc, *check, *device) : OpenInPlugin(desc, *device));
  return Publish(std::move(device), result);
}

absl::Status CloseDevice(DavitDevice handle) { return Handles::Close(Kind::kDevice, handle); }

absl::Status GetCounters(DavitDevice handle, DavitCounter* counters, uint32_t capacity,
                         uint32_t* count) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(CheckArray(counters, capacity, "`counters`"));
  DAVIT_RETURN_IF_ERROR(CheckGiven(count, "`count`"));
  if (device->plugin.device_counters == nullptr) {
    *count = 0;
    return absl::OkStatus();
  }
  return device->Note(
      device->plugin.device_counters(device->inner.get(), counters, capacity, count));
}

absl::Status GetBudget(DavitDevice handle, DavitMemoryBudget* result) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitMemoryBudget"));
  DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_MEMORY_BUDGET, "a memory budget"));
  DavitMemoryBudget budget = {.size = sizeof(DavitMemoryBudget)};
  DAVIT_RETURN_IF_ERROR(device->Note(device->plugin.device_budget(device->inner.get(), &budget)));
  WriteDescriptor(budget, result);
  return absl::OkStatus();
}

absl::Status TrimDevice(DavitDevice handle) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  if (device->plugin.device_trim == nullptr) return absl::OkStatus();
  return device->Note(device->plugin.device_trim(device->inner.get()));
}

absl::Status TakeFindings(DavitDevice handle,
                          void (*sink)(void* context, const DavitCheckFinding* finding),
                          void* context) {
  DAVIT_ACQUIRE(Device, device, handle);
  if (sink == nullptr) return Invalid("`sink` is null");
  if (device->findings == nullptr) {
    return absl::FailedPreconditionError(
        "the device does not check, so it has no findings; open it with the `check` option, or set "
        "DAVIT_CHECK=1");
  }
  DAVIT_ASSIGN_OR_RETURN(const std::vector<OwnedFinding> findings, device->findings->Take());
  if (trace::Span* span = trace::Span::Current()) span->details().Add("findings", findings.size());
  // No lock is held, so the sink may call Davit.
  for (const OwnedFinding& finding : findings) {
    finding.Deliver(sink, context, FindingAsJson(finding).c_str());
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
