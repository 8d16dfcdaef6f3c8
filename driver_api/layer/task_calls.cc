#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "davit/davit.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/batch.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/task_queue.h"
#include "driver_api/layer/translation.h"
#include "driver_api/trace/span.h"
#include "driver_api/trace/traced.h"
#include "driver_api/trace/work.h"

namespace davit::driver {
namespace {

struct Task final : Object {
  using Handle = DavitTask;
  static constexpr Kind kKind = Kind::kTask;

  absl::Status Close() override { return absl::OkStatus(); }

  std::shared_ptr<Job> job;
};

// A checked batch that has outlived its call.
struct KeptBatch {
  explicit KeptBatch(Device& owner) : device(owner), translation(owner) {}

  const Ref<Device> device;
  Translation translation;
};

absl::Status StartOn(Device& device, const DavitDispatch* items, uint32_t count, uint32_t stride,
                     DavitTask* result) {
  auto batch = std::make_shared<KeptBatch>(device);
  DAVIT_RETURN_IF_ERROR(TranslateBatch(items, count, stride, batch->translation));
  batch->translation.CopyBorrowed();
  if (trace::Span* span = trace::Span::Current()) {
    span->NameSubject(trace::NameOfBatch(batch->translation));
  }
  const bool keeps_state =
      std::ranges::any_of(batch->translation.storage().items,
                          [](const DavitDispatch& item) { return item.persistent_count != 0; });
  const auto job = std::make_shared<Job>([kept = std::move(batch)] {
    return TakeError(trace::Traced<trace::Shown::kOnceNamed>(
        "task", [&] { return RunBatch(kept->translation); }));
  });
  auto task = std::make_unique<Task>();
  task->job = job;
  // The handle comes first: once the job has started, nothing may fail.
  DavitTask handle = nullptr;
  DAVIT_RETURN_IF_ERROR(Publish(std::move(task), &handle));
  if (absl::Status status = device.tasks.Start(job, keeps_state); !status.ok()) {
    Handles::Close(Kind::kTask, handle).IgnoreError();
    return status;
  }
  *result = handle;
  return absl::OkStatus();
}

}  // namespace

absl::Status StartTask(DavitDevice handle, const DavitDispatch* items, uint32_t count,
                       uint32_t stride, DavitTask* result) {
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`task`"));
  return WithDeviceOfBatch(handle, items, count, stride, [&](Device& device) {
    return StartOn(device, items, count, stride, result);
  });
}

absl::Status WaitForTask(DavitTask handle, uint64_t timeout_ns, uint32_t* result) {
  DAVIT_ACQUIRE(Task, task, handle);
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`complete`"));
  trace::NameWait(timeout_ns);
  DAVIT_ASSIGN_OR_RETURN(const bool ended, task->job->Wait(DurationOf(timeout_ns)));
  *result = ended ? 1 : 0;
  return absl::OkStatus();
}

absl::Status NotifyOfTask(DavitTask handle, DavitCallback callback, void* context) {
  DAVIT_ACQUIRE(Task, task, handle);
  if (callback == nullptr) return Invalid("`callback` is null");
  return task->job->Notify({.function = callback, .context = context});
}

absl::Status DestroyTask(DavitTask handle) {
  if (const Ref<Task> task(handle); task.get() != nullptr) task->job->Finish();
  return Handles::Close(Kind::kTask, handle);
}

}  // namespace davit::driver
