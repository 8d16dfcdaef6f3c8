#include "backends/common/plugin.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/dispatch.h"
#include "backends/common/handles.h"
#include "backends/common/lists.h"
#include "backends/common/report_delivery.h"
#include "backends/common/submit.h"
#include "base/abi_bridge.h"
#include "base/disk/store.h"
#include "base/status.h"

struct DavitBackendObject {
  std::unique_ptr<davit::backend::Backend> backend;
  absl::Mutex mutex;
  // Hosts point into these, so they never move or change.
  std::map<uint32_t, davit::backend::DeviceDescription> descriptions ABSL_GUARDED_BY(mutex);
};

namespace davit::backend {
namespace {

// Entry<Function>::Call is the C form of a function that returns a status.
template <auto kFunction>
struct Entry;

template <typename... Arguments, absl::Status (*kFunction)(Arguments...)>
struct Entry<kFunction> {
  static DavitError* Call(Arguments... arguments) {
    return AtBoundary([&] { return kFunction(arguments...); });
  }
};

template <typename Object>
DavitError* DestroyObject(Object* object) {
  const std::unique_ptr<Object> owner(object);
  return nullptr;
}

Program ProgramOf(const DavitPipelineDesc& desc) {
  return {.kernel = ReadDescriptor(desc.kernel),
          .plan = ReadDescriptor(desc.plan),
          .flags = desc.flags};
}

absl::Status BackendInfo(DavitBackend backend, DavitBackendInfo* info) {
  WriteDescriptor(DavitBackendInfo{.name = backend->backend->name(), .version = DAVIT_VERSION},
                  info);
  return absl::OkStatus();
}

absl::StatusOr<std::string> EmitOffline(Backend& backend, const DavitCompileDesc& desc) {
  const Program program = ProgramOf(ReadDescriptor(desc.pipeline));
  const absl::string_view format = OrEmpty(desc.emit);
  const std::vector<absl::string_view> formats = backend.OfflineFormats();
  if (std::ranges::find(formats, format) != formats.end()) {
    return backend.CompileOffline(program, OrEmpty(desc.architecture), format);
  }
  if (formats.empty()) {
    return absl::UnimplementedError(absl::StrFormat(
        "%s: cannot emit \"%s\"; this backend compiles only for a device", backend.name(), format));
  }
  return absl::UnimplementedError(absl::StrFormat("%s: cannot emit \"%s\"; this backend emits %s",
                                                  backend.name(), format,
                                                  absl::StrJoin(formats, ", ")));
}

absl::Status CompileToSink(DavitBackend backend, const DavitCompileDesc* desc,
                           void (*sink)(void*, DavitBytes), void* context) {
  DAVIT_ASSIGN_OR_RETURN(const std::string result,
                         EmitOffline(*backend->backend, ReadDescriptor(desc)));
  sink(context, {.data = result.data(), .size = result.size()});
  return absl::OkStatus();
}

absl::Status WarmDiskCache(DavitBackend backend, const DavitCompileDesc* given) {
  const DavitCompileDesc desc = ReadDescriptor(given);
  DAVIT_ASSIGN_OR_RETURN(disk::Store store, disk::Store::FromEnvironment());
  Program program = ProgramOf(ReadDescriptor(desc.pipeline));
  program.stored = PlaceOnDisk(program, std::make_shared<CodeStore>(std::move(store)));
  return backend->backend->Warm(program, OrEmpty(desc.architecture));
}

absl::Status ReportToSink(DavitBackend backend, const DavitReportDesc* given,
                          void (*sink)(void*, const DavitReport*), void* context) {
  const DavitReportDesc desc = ReadDescriptor(given);
  const Program program = ProgramOf(ReadDescriptor(desc.pipeline));
  return DeliverReport(*backend->backend, program, desc, sink, context);
}

absl::Status GetExtension(DavitBackend /*backend*/, const char* name, const void** extension) {
  static constexpr DavitCompileExtension kCompile = {.size = sizeof(DavitCompileExtension),
                                                     .compile = Entry<CompileToSink>::Call,
                                                     .warm = Entry<WarmDiskCache>::Call,
                                                     .report = Entry<ReportToSink>::Call};
  *extension = OrEmpty(name) == DAVIT_EXTENSION_COMPILE ? &kCompile : nullptr;
  return absl::OkStatus();
}

absl::Status DeviceCount(DavitBackend backend, uint32_t* count) {
  DAVIT_ASSIGN_OR_RETURN(*count, backend->backend->CountDevices());
  return absl::OkStatus();
}

absl::StatusOr<const DeviceDescription*> DescriptionOf(DavitBackend backend, uint32_t ordinal) {
  const absl::MutexLock lock(&backend->mutex);
  if (!backend->descriptions.contains(ordinal)) {
    DAVIT_ASSIGN_OR_RETURN(DeviceDescription description, backend->backend->Describe(ordinal));
    description.capabilities.push_back(DAVIT_CAP_PIPELINE_CACHE);
    description.capabilities.push_back(DAVIT_CAP_OUTPUT_CACHE);
    backend->descriptions.emplace(ordinal, std::move(description));
  }
  return &backend->descriptions.at(ordinal);
}

absl::Status DeviceInfo(DavitBackend backend, uint32_t ordinal, DavitDeviceInfo* info) {
  DAVIT_ASSIGN_OR_RETURN(const DeviceDescription* description, DescriptionOf(backend, ordinal));
  DavitDeviceInfo whole = description->numbers;
  whole.name = description->name.c_str();
  whole.architecture = description->architecture.c_str();
  whole.driver = description->driver.c_str();
  whole.capabilities = description->capabilities.data();
  whole.capability_count = static_cast<uint32_t>(description->capabilities.size());
  whole.attributes = description->attributes.data();
  whole.attribute_count = static_cast<uint32_t>(description->attributes.size());
  whole.uuid = description->uuid.c_str();
  whole.pci_address = description->pci_address.c_str();
  whole.matrix_shapes = description->matrix_shapes.data();
  whole.matrix_shape_count = description->matrix_shapes.size();
  WriteDescriptor(whole, info);
  return absl::OkStatus();
}

CheckOptions CheckOptionsOf(const DavitCheckDesc& desc) {
  return {.ignored = std::vector<std::string>(desc.ignored, desc.ignored + desc.ignored_count),
          .step_budget = desc.step_budget};
}

absl::Status DeviceOpen(DavitBackend backend, const DavitDeviceDesc* given, DavitDevice* device) {
  const DavitDeviceDesc desc = ReadDescriptor(given);
  const uint32_t ordinal = desc.ordinal == DAVIT_DEFAULT_DEVICE ? 0 : desc.ordinal;
  DAVIT_ASSIGN_OR_RETURN(const DeviceDescription* description, DescriptionOf(backend, ordinal));
  disk::Store store;  // Stays off for a device that checks, whose code is of no use to others.
  std::unique_ptr<Device> opened;
  if (desc.check == nullptr) {
    DAVIT_ASSIGN_OR_RETURN(store, disk::Store::FromEnvironment());
    DAVIT_ASSIGN_OR_RETURN(opened, backend->backend->OpenDevice(ordinal));
  } else {
    const CheckOptions options = CheckOptionsOf(ReadDescriptor(desc.check));
    DAVIT_ASSIGN_OR_RETURN(opened, backend->backend->OpenCheckingDevice(ordinal, options));
  }
  std::string target = absl::StrCat(description->architecture, " ", description->driver);
  *device = std::make_unique<DavitDeviceObject>(std::move(opened), desc, std::move(target),
                                                std::move(store))
                .release();
  return absl::OkStatus();
}

absl::Status DeviceCounters(DavitDevice device, DavitCounter* counters, uint32_t capacity,
                            uint32_t* count) {
  const OutputCache::Statistics outputs = device->output_cache.statistics();
  const CodeStore& on_disk = device->pipeline_cache.on_disk();
  const DavitDeviceObject::Work work = device->CountWork();
  std::vector<DavitCounter> all = {
      {.name = "pipeline_compiles", .value = device->pipeline_cache.compiles()},
      {.name = "pipeline_cache_hits", .value = device->pipeline_cache.hits()},
      {.name = "disk_cache_hits", .value = on_disk.hits.value()},
      {.name = "disk_cache_misses", .value = on_disk.misses.value()},
      {.name = "disk_cache_writes", .value = on_disk.writes.value()},
      {.name = "disk_cache_failed_writes", .value = on_disk.failed_writes.value()},
      {.name = "output_cache_hits", .value = outputs.hits},
      {.name = "output_cache_misses", .value = outputs.misses},
      {.name = "output_cache_too_large", .value = outputs.too_large},
      {.name = "output_cache_stores", .value = outputs.stores},
      {.name = "output_cache_backoffs", .value = outputs.backoffs},
      {.name = "output_cache_false_matches", .value = outputs.false_matches},
      {.name = "output_cache_evictions", .value = outputs.evictions},
      {.name = "output_cache_entries", .value = outputs.entries},
      {.name = "output_cache_bytes", .value = outputs.bytes},
      {.name = "kernel_launches", .value = work.kernel_launches},
      {.name = "host_dispatches", .value = device->host_dispatches.value()},
      {.name = "submissions", .value = work.submissions},
  };
  device->device->AppendCounters(all);
  *count = static_cast<uint32_t>(all.size());
  std::copy_n(all.begin(), std::min(capacity, *count), counters);
  return absl::OkStatus();
}

absl::Status DeviceBudget(DavitDevice device, DavitMemoryBudget* budget) {
  DAVIT_ASSIGN_OR_RETURN(const DavitMemoryBudget found, device->device->Budget());
  WriteDescriptor(found, budget);
  return absl::OkStatus();
}

absl::Status DeviceTrim(DavitDevice device) { return device->device->Trim(); }

absl::Status DeviceFindings(DavitDevice device, void (*sink)(void*, const DavitCheckFinding*),
                            void* context) {
  for (const OwnedFinding& finding : device->device->TakeFindings()) finding.Deliver(sink, context);
  return absl::OkStatus();
}

absl::Status BufferCreate(DavitDevice device, const DavitBufferDesc* given, DavitBuffer* buffer) {
  const DavitBufferDesc desc = ReadDescriptor(given);
  const auto memory = static_cast<DavitMemory>(desc.memory);
  auto object = std::make_unique<DavitBufferObject>();
  DAVIT_ASSIGN_OR_RETURN(object->buffer,
                         desc.imported == 0
                             ? device->device->CreateBuffer(memory, desc.bytes)
                             : device->device->ImportBuffer(memory, desc.imported, desc.bytes));
  object->buffer->SetRelease(desc.release, desc.release_context);
  *buffer = object.release();
  return absl::OkStatus();
}

absl::Status BufferInfo(DavitBuffer handle, DavitBufferInfo* info) {
  const Buffer& buffer = *handle->buffer;
  const bool on_host = buffer.memory() != DAVIT_MEMORY_DEVICE;
  WriteDescriptor(DavitBufferInfo{.memory = buffer.memory(),
                                  .bytes = buffer.size(),
                                  .host_pointer = on_host ? buffer.host_pointer() : nullptr,
                                  .address = buffer.address()},
                  info);
  return absl::OkStatus();
}

absl::Status PipelineCreate(DavitDevice device, const DavitPipelineDesc* given,
                            DavitPipeline* pipeline) {
  DAVIT_RETURN_IF_ERROR(device->device->Health());
  const DavitPipelineDesc desc = ReadDescriptor(given);
  Program program = ProgramOf(desc);
  program.checked = device->checks;
  const auto restore = [&](const Program& placed) { return device->device->Restore(placed); };
  const auto compile = [&](const Program& placed) { return device->device->Compile(placed); };
  DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<Executable> executable,
                         device->pipeline_cache.GetOrCompile(program, restore, compile));
  const Executable* sibling =
      desc.sibling == nullptr ? nullptr : &desc.sibling->pipeline->executable();
  DAVIT_ASSIGN_OR_RETURN(executable, device->device->Instantiate(std::move(executable), sibling));
  auto named = std::make_shared<Pipeline>(std::string(program.name()), std::move(executable));
  *pipeline = std::make_unique<DavitPipelineObject>(*device, desc, std::move(named)).release();
  return absl::OkStatus();
}

absl::Status PipelineInfo(DavitPipeline pipeline, DavitPipelineInfo* info) {
  const Executable& executable = pipeline->pipeline->executable();
  WriteDescriptor(
      DavitPipelineInfo{.caches_outputs = pipeline->shelf ? 1U : 0U,
                        .static_shared_bytes = executable.static_shared_bytes(),
                        .max_workgroup_invocations = executable.max_workgroup_invocations()},
      info);
  return absl::OkStatus();
}

absl::Status PipelineVariable(DavitPipeline pipeline, const char* symbol, DavitBuffer* buffer) {
  auto object = std::make_unique<DavitBufferObject>();
  DAVIT_ASSIGN_OR_RETURN(object->buffer,
                         pipeline->owner.device->FindVariable(*pipeline->pipeline, symbol));
  *buffer = object.release();
  return absl::OkStatus();
}

absl::Status PipelineResidency(DavitPipeline pipeline, const DavitLaunchPlan* launch,
                               uint64_t* workgroups) {
  DAVIT_ASSIGN_OR_RETURN(
      *workgroups, pipeline->owner.device->Residency(*pipeline->pipeline, ReadDescriptor(launch)));
  return absl::OkStatus();
}

absl::Status QueueCreate(DavitDevice device, const DavitQueueDesc* desc, DavitQueue* queue) {
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Queue> created,
                         device->device->CreateQueue(ReadDescriptor(desc)));
  *queue = std::make_unique<DavitQueueObject>(*device, std::move(created)).release();
  return absl::OkStatus();
}

absl::Status QueueInfo(DavitQueue queue, DavitQueueInfo* info) {
  DAVIT_ASSIGN_OR_RETURN(const DavitQueueInfo found, queue->queue->Info());
  WriteDescriptor(found, info);
  return absl::OkStatus();
}

absl::Status QueueSubmit(DavitQueue queue, const DavitSubmission* submission, DavitTicket* ticket) {
  DAVIT_ASSIGN_OR_RETURN(*ticket, Submit(*queue, *submission));
  return absl::OkStatus();
}

absl::Status QueueWait(DavitQueue queue, DavitTicket ticket, uint64_t timeout_ns,
                       uint32_t* complete) {
  DAVIT_RETURN_IF_ERROR(queue->device.device->Health());
  bool ended = true;
  if (ticket != 0) {
    DAVIT_ASSIGN_OR_RETURN(ended, queue->queue->Wait(ticket, DurationOf(timeout_ns)));
  }
  *complete = ended ? 1 : 0;
  return absl::OkStatus();
}

absl::Status QueueWrite(DavitQueue queue, const DavitBufferRange* target, const void* source) {
  return queue->queue->Write(Resolve(*target), source);
}

absl::Status QueueRead(DavitQueue queue, const DavitBufferRange* source, void* target) {
  return queue->queue->Read(Resolve(*source), target);
}

absl::Status DispatchBatch(DavitDevice device, const DavitDispatch* items, uint32_t count,
                           uint32_t stride) {
  return Dispatch(*device, items, count, stride);
}

}  // namespace

DavitError* internal::OpenBackend(BackendFactory factory, const char* address,
                                  DavitBackend* backend) {
  return AtBoundary([&]() -> absl::Status {
    auto object = std::make_unique<DavitBackendObject>();
    DAVIT_ASSIGN_OR_RETURN(object->backend, factory(OrEmpty(address)));
    *backend = object.release();
    return absl::OkStatus();
  });
}

DavitApi internal::MakeApi(decltype(DavitApi::backend_open) open) {
  return {
      .size = sizeof(DavitApi),
      .abi_major = DAVIT_ABI_MAJOR,
      .abi_minor = DAVIT_ABI_MINOR,
      .backend_open = open,
      .backend_close = DestroyObject<DavitBackendObject>,
      .backend_info = Entry<BackendInfo>::Call,
      .get_extension = Entry<GetExtension>::Call,
      .device_count = Entry<DeviceCount>::Call,
      .device_info = Entry<DeviceInfo>::Call,
      .device_open = Entry<DeviceOpen>::Call,
      .device_close = DestroyObject<DavitDeviceObject>,
      .device_counters = Entry<DeviceCounters>::Call,
      .buffer_create = Entry<BufferCreate>::Call,
      .buffer_destroy = DestroyObject<DavitBufferObject>,
      .buffer_info = Entry<BufferInfo>::Call,
      .pipeline_create = Entry<PipelineCreate>::Call,
      .pipeline_destroy = DestroyObject<DavitPipelineObject>,
      .pipeline_info = Entry<PipelineInfo>::Call,
      .queue_create = Entry<QueueCreate>::Call,
      .queue_destroy = DestroyObject<DavitQueueObject>,
      .queue_submit = Entry<QueueSubmit>::Call,
      .queue_wait = Entry<QueueWait>::Call,
      .queue_write = Entry<QueueWrite>::Call,
      .queue_read = Entry<QueueRead>::Call,
      .dispatch = Entry<DispatchBatch>::Call,
      .device_budget = Entry<DeviceBudget>::Call,
      .device_trim = Entry<DeviceTrim>::Call,
      .pipeline_residency = Entry<PipelineResidency>::Call,
      .queue_info = Entry<QueueInfo>::Call,
      .list_prepare = Entry<PrepareList>::Call,
      .list_update = Entry<UpdateList>::Call,
      .list_destroy = DestroyObject<DavitListObject>,
      .pipeline_variable = Entry<PipelineVariable>::Call,
      .device_findings = Entry<DeviceFindings>::Call,
  };
}

}  // namespace davit::backend
