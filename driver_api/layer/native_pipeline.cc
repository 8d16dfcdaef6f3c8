#include "driver_api/layer/native_pipeline.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/fingerprint.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/launch.h"
#include "native/contents.h"

namespace davit::driver {
namespace {

absl::Status RequireFormat(const Device& device, uint32_t format, absl::string_view name) {
  if (format == DAVIT_FORMAT_PTX) return At(name, device.Require(DAVIT_CAP_PTX, "a native kernel"));
  const absl::Status status = device.Require(
      DAVIT_CAP_CUBIN,
      format == DAVIT_FORMAT_CUBIN ? "a cubin" : "a fatbin with no PTX for the device");
  if (status.ok() || !HasCapability(device.info, DAVIT_CAP_PTX)) return At(name, status);
  return {status.code(), absl::StrCat(name, ": ", status.message(),
                                      "; give its PTX (nvcc -ptx) or its source instead")};
}

absl::Status RequireFormats(const Device& device, const DavitKernel& kernel) {
  DAVIT_RETURN_IF_ERROR(RequireFormat(device, kernel.format, kernel.name));
  for (const DavitModule& link : absl::MakeSpan(kernel.links, kernel.link_count)) {
    DAVIT_RETURN_IF_ERROR(RequireFormat(device, link.format, link.name));
  }
  return absl::OkStatus();
}

NativeModule ModuleOf(const CheckedPipeline& checked) {
  const DavitKernel& raw = checked.kernel->raw();
  Fingerprinter constants;
  for (const auto& constant : absl::MakeSpan(raw.specializations, raw.specialization_count)) {
    constants.Add(constant.id).Add(constant.bits);
  }
  return {.program = checked.kernel->native()->ProgramFingerprint(),
          .constants = constants.Finish(),
          .folded = raw.specialization_count == 0 ? Fingerprint()
                                                  : FingerprintOf(raw.code.data, raw.code.size),
          .flags = checked.given.flags,
          .globals = checked.kernel->native()->Globals()};
}

absl::Status CheckSibling(const Pipeline& pipeline, const Pipeline& sibling) {
  const auto refuse = [&](const char* reason) {
    return Invalid("%s: its sibling, %s, %s", pipeline.name, sibling.name, reason);
  };
  const NativeModule& own = pipeline.module;
  const NativeModule& other = sibling.module;
  if (!sibling.plan->is_native) return refuse("is no native pipeline");
  if (sibling.device.get() != pipeline.device.get()) return refuse("belongs to another device");
  if ((other.flags & DAVIT_PIPELINE_PURE) != 0) {
    return refuse("is pure, so its variables cannot be reached");
  }
  if (other.flags != own.flags) return refuse("has other flags; siblings need the same");
  if (other.program != own.program)
    return refuse("has other code or links; siblings need the same");
  if (other.constants != own.constants)
    return refuse("has other constants; siblings need the same");
  return absl::OkStatus();
}

absl::Status CreateInPlugin(const CheckedPipeline& checked, Pipeline& pipeline) {
  Device& device = *pipeline.device;
  pipeline.module.is_cubin = checked.destination.wants_cubin;
  return device.Note(
      device.plugin.pipeline_create(device.inner.get(), &checked.desc, pipeline.inner.receive()));
}

absl::Status CreateWithSibling(CheckedPipeline& checked, Pipeline& pipeline) {
  const Ref<Pipeline> sibling(checked.given.sibling);
  if (sibling.get() == nullptr) {
    return At("DavitPipelineDesc.sibling",
              Handles::Refusal(Kind::kPipeline, checked.given.sibling));
  }
  DAVIT_RETURN_IF_ERROR(CheckSibling(pipeline, *sibling));
  if (sibling->module.is_cubin) DAVIT_RETURN_IF_ERROR(checked.TakeCubin());
  // Folding gives siblings different code only where they have no variable to share.
  if (sibling->module.folded == pipeline.module.folded) checked.desc.sibling = sibling->inner.get();
  return CreateInPlugin(checked, pipeline);
}

// A driver that is older than NVRTC's PTX can still load its cubin.
absl::Status CreateAlone(CheckedPipeline& checked, Pipeline& pipeline) {
  absl::Status status = CreateInPlugin(checked, pipeline);
  if (!absl::IsFailedPrecondition(status) || !checked.kernel->native()->could_be_cubin() ||
      !checked.destination.takes_binaries) {
    return status;
  }
  DAVIT_RETURN_IF_ERROR(checked.TakeCubin());
  return CreateInPlugin(checked, pipeline);
}

absl::Status TakeLimitsFromPlugin(const native::Entry& entry, Pipeline& pipeline) {
  Device& device = *pipeline.device;
  DavitPipelineInfo reported = {.size = sizeof(DavitPipelineInfo)};
  if (device.plugin.pipeline_info != nullptr) {
    DAVIT_RETURN_IF_ERROR(
        device.Note(device.plugin.pipeline_info(pipeline.inner.get(), &reported)));
  }
  // The plugin's figure counts the links, and leaves out what its compiler has dropped.
  if (reported.static_shared_bytes != 0)
    pipeline.static_shared_bytes = reported.static_shared_bytes;
  const uint32_t most = reported.max_workgroup_invocations;
  if (most != 0) {
    pipeline.max_invocations = most;
    pipeline.invocations_reason = "the registers that each one takes allow no more";
  }
  if (entry.max_threads != 0 && entry.max_threads <= pipeline.max_invocations) {
    pipeline.max_invocations = entry.max_threads;
    pipeline.invocations_reason = "its launch bounds (.maxntid) allow no more";
  }
  return absl::OkStatus();
}

}  // namespace

Destination DestinationOf(const Device& device) {
  const uint32_t target = device.info.ptx_target;
  return {.architecture = target == 0 ? "" : absl::StrCat("sm_", target),
          .takes_binaries = HasCapability(device.info, DAVIT_CAP_CUBIN),
          .has_siblings = true,
          .checked = device.findings != nullptr};
}

absl::Status CreateNativePipeline(CheckedPipeline& checked, Pipeline& pipeline) {
  DAVIT_RETURN_IF_ERROR(RequireFormats(*pipeline.device, checked.kernel->raw()));
  pipeline.module = ModuleOf(checked);
  DAVIT_RETURN_IF_ERROR(checked.given.sibling == nullptr ? CreateAlone(checked, pipeline)
                                                         : CreateWithSibling(checked, pipeline));
  DAVIT_RETURN_IF_ERROR(TakeLimitsFromPlugin(checked.kernel->native()->entry(), pipeline));
  return At(pipeline.name, CheckWorkgroupSize(pipeline, pipeline.plan->workgroup_size));
}

}  // namespace davit::driver
