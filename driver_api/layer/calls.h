// libdavit's side of each function in DavitApi and its extensions. Each checks every rule that the
// ABI's headers state, calls the plugin or stands in for it, and sets its results only on success.

#ifndef DAVIT_DRIVER_API_LAYER_CALLS_H_
#define DAVIT_DRIVER_API_LAYER_CALLS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "davit/davit.h"

namespace davit::driver {

// backend_calls.cc
absl::Status OpenBackend(const char* address, DavitBackend* result);
absl::Status CloseBackend(DavitBackend handle);
absl::Status GetBackendInfo(DavitBackend handle, DavitBackendInfo* result);
absl::Status GetExtension(DavitBackend handle, const char* name, const void** result);
absl::Status GetDeviceCount(DavitBackend handle, uint32_t* result);
absl::Status GetDeviceInfo(DavitBackend handle, uint32_t ordinal, DavitDeviceInfo* result);

// device_calls.cc
absl::Status OpenDevice(DavitBackend handle, const DavitDeviceDesc* given, DavitDevice* result);
absl::Status CloseDevice(DavitDevice handle);
absl::Status GetCounters(DavitDevice handle, DavitCounter* counters, uint32_t capacity,
                         uint32_t* count);
absl::Status GetBudget(DavitDevice handle, DavitMemoryBudget* result);
absl::Status TrimDevice(DavitDevice handle);
absl::Status TakeFindings(DavitDevice handle,
                          void (*sink)(void* context, const DavitCheckFinding* finding),
                          void* context);

// buffer_calls.cc
absl::Status CreateBuffer(DavitDevice handle, const DavitBufferDesc* given, DavitBuffer* result);
absl::Status DestroyBuffer(DavitBuffer handle);
absl::Status GetBufferInfo(DavitBuffer handle, DavitBufferInfo* result);

// pipeline_calls.cc
absl::Status CreatePipeline(DavitDevice handle, const DavitPipelineDesc* given,
                            DavitPipeline* result);
absl::Status DestroyPipeline(DavitPipeline handle);
absl::Status GetPipelineInfo(DavitPipeline handle, DavitPipelineInfo* result);
absl::Status GetResidency(DavitPipeline handle, const DavitLaunchPlan* given, uint64_t* result);
absl::Status CompileOffline(DavitBackend handle, const DavitCompileDesc* given,
                            void (*sink)(void* context, DavitBytes result), void* context);
absl::Status WarmCache(DavitBackend handle, const DavitCompileDesc* given);

// native_pipeline.cc
absl::Status GetVariable(DavitPipeline handle, const char* name, DavitBuffer* result);

// report_call.cc
absl::Status MakeReport(DavitBackend handle, const DavitReportDesc* given,
                        void (*sink)(void* context, const DavitReport* report), void* context);

// queue_calls.cc
absl::Status CreateQueue(DavitDevice handle, const DavitQueueDesc* given, DavitQueue* result);
absl::Status DestroyQueue(DavitQueue handle);
absl::Status GetQueueInfo(DavitQueue handle, DavitQueueInfo* result);
absl::Status Submit(DavitQueue handle, const DavitSubmission* given, DavitTicket* result);
absl::Status Wait(DavitQueue handle, DavitTicket ticket, uint64_t timeout_ns, uint32_t* result);
absl::Status NotifyOfTicket(DavitQueue handle, DavitTicket ticket, DavitCallback callback,
                            void* context);
absl::Status WriteBuffer(DavitQueue handle, const DavitBufferRange* target, const void* source);
absl::Status ReadBuffer(DavitQueue handle, const DavitBufferRange* source, void* target);

// list_calls.cc
absl::Status PrepareList(DavitDevice handle, const DavitListDesc* given, DavitList* result);
absl::Status UpdateList(DavitList handle, const DavitListUpdate* given, uint32_t count,
                        uint32_t stride);
absl::Status DestroyList(DavitList handle);

// task_calls.cc
absl::Status StartTask(DavitDevice handle, const DavitDispatch* items, uint32_t count,
                       uint32_t stride, DavitTask* result);
absl::Status WaitForTask(DavitTask handle, uint64_t timeout_ns, uint32_t* result);
absl::Status NotifyOfTask(DavitTask handle, DavitCallback callback, void* context);
absl::Status DestroyTask(DavitTask handle);

// batch.cc
absl::Status Dispatch(DavitDevice handle, const DavitDispatch* items, uint32_t count,
                      uint32_t stride);

// `Exported<Function>::Call` is Function as C calls it.
template <auto kFunction>
struct Exported;

template <typename... Arguments, absl::Status (*kFunction)(Arguments...)>
struct Exported<kFunction> {
  static DavitError* Call(Arguments... arguments) noexcept {
    return AtBoundary([&] { return kFunction(arguments...); });
  }
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_CALLS_H_
