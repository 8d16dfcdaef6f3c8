// The functions that libdavit exports.

#include "davit/davit.h"

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/program.h"
#include "driver_api/layer/calls.h"
#include "driver_api/loader/search.h"
#include "driver_api/plans/kernel.h"
#include "driver_api/plans/plan.h"
#include "driver_api/plans/planner.h"
#include "driver_api/trace/span.h"
#include "driver_api/trace/traced.h"

namespace driver = davit::driver;
namespace trace = driver::trace;

const char* davit_version() { return DAVIT_VERSION; }

const DavitApi* davit_api() {
#define DAVIT_ENTRY(call, function, shown)                                                     \
  .call = [](auto... arguments) {                                                              \
    return trace::Traced<trace::Shown::shown>(#call,                                           \
                                              [=] { return driver::function(arguments...); }); \
  }
  static constexpr DavitApi kApi = {
      .size = sizeof(DavitApi),
      .abi_major = DAVIT_ABI_MAJOR,
      .abi_minor = DAVIT_ABI_MINOR,
      .backend_open =
          [](const char* address, DavitBackend* backend) {
            return trace::TracedFromStart("backend_open",
                                          [&] { return driver::OpenBackend(address, backend); });
          },
      DAVIT_ENTRY(backend_close, CloseBackend, kAlways),
      DAVIT_ENTRY(backend_info, GetBackendInfo, kOnceNamed),
      DAVIT_ENTRY(get_extension, GetExtension, kOnceNamed),
      DAVIT_ENTRY(device_count, GetDeviceCount, kOnceNamed),
      DAVIT_ENTRY(device_info, GetDeviceInfo, kOnceNamed),
      DAVIT_ENTRY(device_open, OpenDevice, kAlways),
      DAVIT_ENTRY(device_close, CloseDevice, kAlways),
      DAVIT_ENTRY(device_counters, GetCounters, kOnceNamed),
      DAVIT_ENTRY(buffer_create, CreateBuffer, kAlways),
      DAVIT_ENTRY(buffer_destroy, DestroyBuffer, kAlways),
      DAVIT_ENTRY(buffer_info, GetBufferInfo, kOnceNamed),
      DAVIT_ENTRY(pipeline_create, CreatePipeline, kAlways),
      DAVIT_ENTRY(pipeline_destroy, DestroyPipeline, kAlways),
      DAVIT_ENTRY(pipeline_info, GetPipelineInfo, kOnceNamed),
      DAVIT_ENTRY(queue_create, CreateQueue, kAlways),
      DAVIT_ENTRY(queue_destroy, DestroyQueue, kAlways),
      DAVIT_ENTRY(queue_submit, Submit, kOnceNamed),
      DAVIT_ENTRY(queue_wait, Wait, kOnceNamed),
      DAVIT_ENTRY(queue_write, WriteBuffer, kAlways),
      DAVIT_ENTRY(queue_read, ReadBuffer, kAlways),
      DAVIT_ENTRY(dispatch, Dispatch, kOnceNamed),
      DAVIT_ENTRY(device_budget, GetBudget, kOnceNamed),
      DAVIT_ENTRY(device_trim, TrimDevice, kAlways),
      DAVIT_ENTRY(pipeline_residency, GetResidency, kOnceNamed),
      DAVIT_ENTRY(queue_info, GetQueueInfo, kOnceNamed),
      DAVIT_ENTRY(list_prepare, PrepareList, kAlways),
      DAVIT_ENTRY(list_update, UpdateList, kAlways),
      DAVIT_ENTRY(list_destroy, DestroyList, kAlways),
      DAVIT_ENTRY(pipeline_variable, GetVariable, kAlways),
      DAVIT_ENTRY(device_findings, TakeFindings, kAlways),
  };
#undef DAVIT_ENTRY
  return &kApi;
}

DavitError* davit_list_backends(void (*visit)(void* context, const char* name, const char* path),
                                void* context) {
  return davit::AtBoundary([&] {
    if (visit == nullptr) return driver::Invalid("`visit` is null");
    for (const auto& [name, path] : driver::ListPlugins())
      visit(context, name.c_str(), path.c_str());
    return absl::OkStatus();
  });
}

DavitError* davit_program_create(const DavitProgramDesc* desc, const DavitProgram** program) {
  return trace::TracedFromStart("program_create", [&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(driver::CheckGiven(program, "`program`"));
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<driver::Program> created, driver::CreateProgram(desc));
    if (trace::Span* span = trace::Span::Current()) span->NameSubject(created->name);
    *program = created.release();
    return absl::OkStatus();
  });
}

void davit_program_destroy(const DavitProgram* program) {
  const std::unique_ptr<const driver::Program> owner(static_cast<const driver::Program*>(program));
}

DavitError* davit_plan_create(const DavitKernel* kernel, const DavitBindingPlan* draft,
                              const DavitBindingPlan** plan) {
  return trace::TracedFromStart("plan_create", [&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(driver::CheckGiven(plan, "`plan`"));
    DAVIT_ASSIGN_OR_RETURN(const auto checked, driver::Kernel::Check(kernel));
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<driver::Plan> made, driver::MakePlan(*checked, draft));
    *plan = made.release();
    return absl::OkStatus();
  });
}

void davit_plan_destroy(const DavitBindingPlan* plan) {
  const std::unique_ptr<const driver::Plan> owner(static_cast<const driver::Plan*>(plan));
}

DavitError* davit_plan_output_size(const DavitBindingPlan* plan, const DavitLaunchPlan* launch,
                                   const DavitBytes* inputs, uint32_t input_count,
                                   uint32_t output_index, uint64_t* bytes) {
  return trace::Traced<trace::Shown::kOnceNamed>("plan_output_size", [&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(driver::CheckGiven(bytes, "`bytes`"));
    DAVIT_ASSIGN_OR_RETURN(
        *bytes, driver::UsualOutputSize(plan, launch, {inputs, input_count}, output_index));
    return absl::OkStatus();
  });
}

DavitError* davit_queue_notify(DavitQueue queue, DavitTicket ticket, DavitCallback callback,
                               void* context) {
  return trace::Traced<trace::Shown::kOnceNamed>(
      "queue_notify", [&] { return driver::NotifyOfTicket(queue, ticket, callback, context); });
}

DavitError* davit_task_start(DavitDevice device, const DavitDispatch* items, uint32_t count,
                             uint32_t stride, DavitTask* task) {
  return trace::Traced("task_start",
                       [&] { return driver::StartTask(device, items, count, stride, task); });
}

DavitError* davit_task_wait(DavitTask task, uint64_t timeout_ns, uint32_t* complete) {
  return trace::Traced<trace::Shown::kOnceNamed>(
      "task_wait", [&] { return driver::WaitForTask(task, timeout_ns, complete); });
}

DavitError* davit_task_notify(DavitTask task, DavitCallback callback, void* context) {
  return trace::Traced<trace::Shown::kOnceNamed>(
      "task_notify", [&] { return driver::NotifyOfTask(task, callback, context); });
}

DavitError* davit_task_destroy(DavitTask task) {
  return trace::Traced("task_destroy", [&] { return driver::DestroyTask(task); });
}
