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

namespace driver = davit::driver;

const char* davit_version() { return DAVIT_VERSION; }

const DavitApi* davit_api() {
  using driver::Exported;
  static constexpr DavitApi kApi = {
      .size = sizeof(DavitApi),
      .abi_major = DAVIT_ABI_MAJOR,
      .abi_minor = DAVIT_ABI_MINOR,
      .backend_open = Exported<driver::OpenBackend>::Call,
      .backend_close = Exported<driver::CloseBackend>::Call,
      .backend_info = Exported<driver::GetBackendInfo>::Call,
      .get_extension = Exported<driver::GetExtension>::Call,
      .device_count = Exported<driver::GetDeviceCount>::Call,
      .device_info = Exported<driver::GetDeviceInfo>::Call,
      .device_open = Exported<driver::OpenDevice>::Call,
      .device_close = Exported<driver::CloseDevice>::Call,
      .device_counters = Exported<driver::GetCounters>::Call,
      .buffer_create = Exported<driver::CreateBuffer>::Call,
      .buffer_destroy = Exported<driver::DestroyBuffer>::Call,
      .buffer_info = Exported<driver::GetBufferInfo>::Call,
      .pipeline_create = Exported<driver::CreatePipeline>::Call,
      .pipeline_destroy = Exported<driver::DestroyPipeline>::Call,
      .pipeline_info = Exported<driver::GetPipelineInfo>::Call,
      .queue_create = Exported<driver::CreateQueue>::Call,
      .queue_destroy = Exported<driver::DestroyQueue>::Call,
      .queue_submit = Exported<driver::Submit>::Call,
      .queue_wait = Exported<driver::Wait>::Call,
      .queue_write = Exported<driver::WriteBuffer>::Call,
      .queue_read = Exported<driver::ReadBuffer>::Call,
      .dispatch = Exported<driver::Dispatch>::Call,
      .device_budget = Exported<driver::GetBudget>::Call,
      .device_trim = Exported<driver::TrimDevice>::Call,
      .pipeline_residency = Exported<driver::GetResidency>::Call,
      .queue_info = Exported<driver::GetQueueInfo>::Call,
      .list_prepare = Exported<driver::PrepareList>::Call,
      .list_update = Exported<driver::UpdateList>::Call,
      .list_destroy = Exported<driver::DestroyList>::Call,
  };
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
  return davit::AtBoundary([&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(driver::CheckGiven(program, "`program`"));
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<driver::Program> created, driver::CreateProgram(desc));
    *program = created.release();
    return absl::OkStatus();
  });
}

void davit_program_destroy(const DavitProgram* program) {
  const std::unique_ptr<const driver::Program> owner(static_cast<const driver::Program*>(program));
}

DavitError* davit_plan_create(const DavitKernel* kernel, const DavitBindingPlan* draft,
                              const DavitBindingPlan** plan) {
  return davit::AtBoundary([&]() -> absl::Status {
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
  return davit::AtBoundary([&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(driver::CheckGiven(bytes, "`bytes`"));
    DAVIT_ASSIGN_OR_RETURN(
        *bytes, driver::UsualOutputSize(plan, launch, {inputs, input_count}, output_index));
    return absl::OkStatus();
  });
}

DavitError* davit_queue_notify(DavitQueue queue, DavitTicket ticket, DavitCallback callback,
                               void* context) {
  return driver::Exported<driver::NotifyOfTicket>::Call(queue, ticket, callback, context);
}

DavitError* davit_task_start(DavitDevice device, const DavitDispatch* items, uint32_t count,
                             uint32_t stride, DavitTask* task) {
  return driver::Exported<driver::StartTask>::Call(device, items, count, stride, task);
}

DavitError* davit_task_wait(DavitTask task, uint64_t timeout_ns, uint32_t* complete) {
  return driver::Exported<driver::WaitForTask>::Call(task, timeout_ns, complete);
}

DavitError* davit_task_notify(DavitTask task, DavitCallback callback, void* context) {
  return driver::Exported<driver::NotifyOfTask>::Call(task, callback, context);
}

DavitError* davit_task_destroy(DavitTask task) {
  return driver::Exported<driver::DestroyTask>::Call(task);
}
