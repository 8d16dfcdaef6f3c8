// The table's functions, which throw where the table's return an error.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_CALLS_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_CALLS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "davit/abi.h"

namespace davit::remote::client {

void OpenBackend(const char* address, DavitBackend* result);
void CloseBackend(DavitBackend handle);
void GetBackendInfo(DavitBackend handle, DavitBackendInfo* result);
void CountDevices(DavitBackend handle, uint32_t* result);
void GetDeviceInfo(DavitBackend handle, uint32_t ordinal, DavitDeviceInfo* result);
void GetRemedy(DavitBackend handle, const char* capability, const char** result);

void OpenDevice(DavitBackend handle, const DavitDeviceDesc* desc, DavitDevice* result);
void CloseDevice(DavitDevice handle);
void GetCounters(DavitDevice handle, DavitCounter* counters, uint32_t capacity, uint32_t* count);
void GetBudget(DavitDevice handle, DavitMemoryBudget* result);
void TrimDevice(DavitDevice handle);
void TakeFindings(DavitDevice handle, void (*sink)(void*, const DavitCheckFinding*), void* context);
void CreateBuffer(DavitDevice handle, const DavitBufferDesc* desc, DavitBuffer* result);
void DestroyBuffer(DavitBuffer handle);
void GetBufferInfo(DavitBuffer handle, DavitBufferInfo* result);

void CreatePipeline(DavitDevice handle, const DavitPipelineDesc* desc, DavitPipeline* result);
void DestroyPipeline(DavitPipeline handle);
void GetPipelineInfo(DavitPipeline handle, DavitPipelineInfo* result);
void GetResidency(DavitPipeline handle, const DavitLaunchPlan* launch, uint64_t* result);
void GetVariable(DavitPipeline handle, const char* name, DavitBuffer* result);
void Compile(DavitBackend handle, const DavitCompileDesc* desc, void (*sink)(void*, DavitBytes),
             void* context);
void Warm(DavitBackend handle, const DavitCompileDesc* desc);
void Report(DavitBackend handle, const DavitReportDesc* desc,
            void (*sink)(void*, const DavitReport*), void* context);

void CreateQueue(DavitDevice handle, const DavitQueueDesc* desc, DavitQueue* result);
void DestroyQueue(DavitQueue handle);
void Submit(DavitQueue handle, const DavitSubmission* submission, DavitTicket* result);
void Wait(DavitQueue handle, DavitTicket ticket, uint64_t timeout_ns, uint32_t* complete);
void Write(DavitQueue handle, const DavitBufferRange* target, const void* source);
void Read(DavitQueue handle, const DavitBufferRange* source, void* target);
void PrepareList(DavitDevice handle, const DavitListDesc* desc, DavitList* result);
void UpdateList(DavitList handle, const DavitListUpdate* updates, uint32_t count, uint32_t stride);
void DestroyList(DavitList handle);
void Dispatch(DavitDevice handle, const DavitDispatch* items, uint32_t count, uint32_t stride);

// Fills no more of `result` than its size, which stays.
template <typename Descriptor>
void Fill(Descriptor value, Descriptor* result) {
  value.size = result->size;
  std::memcpy(result, &value, std::min<size_t>(value.size, sizeof(value)));
}

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_CALLS_H_
