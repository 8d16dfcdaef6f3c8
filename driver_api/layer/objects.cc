#include "driver_api/layer/objects.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "base/status.h"
#include "davit/abi_remedy.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

absl::Status CheckPromisedFunctions(const DavitApi& table, const DavitDeviceInfo& info) {
#define DAVIT_PROMISE(capability, name) std::tuple(capability, #name, table.name != nullptr)
  for (const auto& [capability, name, present] :
       {DAVIT_PROMISE(DAVIT_CAP_HOST_MEMORY, buffer_info),
        DAVIT_PROMISE(DAVIT_CAP_MANAGED_MEMORY, buffer_info),
        DAVIT_PROMISE(DAVIT_CAP_INTEROP, buffer_info), DAVIT_PROMISE(DAVIT_CAP_INTEROP, queue_info),
        DAVIT_PROMISE(DAVIT_CAP_PTX, buffer_info), DAVIT_PROMISE(DAVIT_CAP_CUBIN, buffer_info),
        DAVIT_PROMISE(DAVIT_CAP_MEMORY_BUDGET, device_budget),
        DAVIT_PROMISE(DAVIT_CAP_COOPERATIVE, pipeline_residency),
        DAVIT_PROMISE(DAVIT_CAP_GRAPHS, list_prepare), DAVIT_PROMISE(DAVIT_CAP_GRAPHS, list_update),
        DAVIT_PROMISE(DAVIT_CAP_GRAPHS, list_destroy),
        DAVIT_PROMISE(DAVIT_CAP_CHECK, device_findings)}) {
    if (!present && HasCapability(info, capability)) {
      return absl::FailedPreconditionError(
          absl::StrFormat("the plugin reports \"%s\", but its table lacks %s", capability, name));
    }
  }
#undef DAVIT_PROMISE
  return absl::OkStatus();
}

// To end a message with; or empty.
std::string RemedyForLack(const Backend& backend, const std::string& capability) {
  const auto get_extension = backend.plugin.get_extension;
  const void* table = nullptr;
  if (get_extension == nullptr ||
      !TakeError(get_extension(backend.inner.get(), DAVIT_EXTENSION_REMEDY, &table)).ok() ||
      table == nullptr) {
    return "";
  }
  const auto extension = ReadDescriptor(static_cast<const DavitRemedyExtension*>(table));
  const char* text = nullptr;
  if (extension.remedy == nullptr ||
      !TakeError(extension.remedy(backend.inner.get(), capability.c_str(), &text)).ok()) {
    return "";
  }
  return text == nullptr ? "" : absl::StrCat("; ", text);
}

}  // namespace

absl::StatusOr<uint32_t> Backend::CountDevices() const {
  uint32_t count = 0;
  DAVIT_RETURN_IF_ERROR(TakeError(plugin.device_count(inner.get(), &count)));
  if (count == 0) return absl::UnavailableError(absl::StrCat(name, ": the backend has no device"));
  return count;
}

absl::StatusOr<const DavitDeviceInfo*> Backend::DescribeDevice(uint32_t ordinal) {
  if (ordinal == DAVIT_DEFAULT_DEVICE) ordinal = default_device;
  const absl::MutexLock lock(&mutex_);
  if (const auto known = devices_.find(ordinal); known != devices_.end()) return &known->second;
  DAVIT_ASSIGN_OR_RETURN(const uint32_t count, CountDevices());
  if (ordinal >= count) {
    return Invalid("%s: there is no device %d; the backend has %s, numbered from 0", name, ordinal,
                   Counted(count, "device"));
  }
  DavitDeviceInfo info = {.size = sizeof(DavitDeviceInfo)};
  DAVIT_RETURN_IF_ERROR(TakeError(plugin.device_info(inner.get(), ordinal, &info)));
  info.size = sizeof(DavitDeviceInfo);
  for (const char** text :
       {&info.name, &info.architecture, &info.driver, &info.uuid, &info.pci_address}) {
    if (*text == nullptr) *text = "";
  }
  if (info.capabilities == nullptr) info.capability_count = 0;
  info.min_binding_alignment = std::max(info.min_binding_alignment, 1U);
  if (info.attributes == nullptr) info.attribute_count = 0;
  if (info.matrix_shapes == nullptr) info.matrix_shape_count = 0;
  DAVIT_RETURN_IF_ERROR(At(path, CheckPromisedFunctions(plugin, info)));
  return &devices_.emplace(ordinal, info).first->second;
}

bool HasCapability(const DavitDeviceInfo& info, absl::string_view capability) {
  return std::ranges::any_of(absl::MakeSpan(info.capabilities, info.capability_count),
                             [&](const char* each) { return OrEmpty(each) == capability; });
}

Device::Device(Backend& parent, const DavitDeviceInfo& description)
    : backend(parent),
      plugin(parent.plugin),
      info(description),
      inner(plugin.device_close),
      has_cooperative(HasCapability(info, DAVIT_CAP_COOPERATIVE)),
      has_fixpoint(HasCapability(info, DAVIT_CAP_FIXPOINT)),
      has_indirect_dispatch(HasCapability(info, DAVIT_CAP_INDIRECT_DISPATCH)),
      has_timestamps(HasCapability(info, DAVIT_CAP_TIMESTAMPS)),
      has_peers(HasCapability(info, DAVIT_CAP_PEERS)),
      has_interop(HasCapability(info, DAVIT_CAP_INTEROP)),
      has_graphs(HasCapability(info, DAVIT_CAP_GRAPHS)),
      has_addresses(has_interop || HasCapability(info, DAVIT_CAP_DEVICE_ADDRESSES) ||
                    HasCapability(info, DAVIT_CAP_PTX) || HasCapability(info, DAVIT_CAP_CUBIN)) {}

absl::Status Device::Close() {
  absl::Status status = findings == nullptr ? absl::OkStatus() : findings->UpdateReport();
  findings.reset();
  status.Update(TakeError(inner.Destroy()));
  return status;
}

absl::Status Device::Require(absl::string_view capability, absl::string_view what) const {
  if (HasCapability(info, capability)) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrFormat("%s needs the capability \"%s\", which the %s backend lacks%s", what,
                      capability, backend->name, RemedyForLack(*backend, std::string(capability))));
}

absl::Status Device::Loss() const {
  const absl::MutexLock lock(&mutex_);
  return loss_;
}

absl::Status Device::NoteFailure(DavitError* error) {
  absl::Status status = TakeError(error);
  if (absl::IsAborted(status)) {
    const absl::MutexLock lock(&mutex_);
    loss_.Update(status);
    lost_.store(true, std::memory_order_release);
  }
  const absl::Status reported = backend->reporting.UpdateReports();
  if (reported.ok()) return status;
  return {status.code(), absl::StrCat(status.message(), "\n", reported.message())};
}

}  // namespace davit::driver
