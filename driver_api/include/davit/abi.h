// The table of functions that a plugin implements and a host calls. See abi_base.h for the rules.
//
// A host gets its table from libdavit, which checks every call before it passes it on. A plugin
// therefore only ever sees live handles of the right device, arguments within the limits and
// capabilities that it reported, and children destroyed before their parents.

#ifndef DAVIT_ABI_H_
#define DAVIT_ABI_H_

#include <stdint.h>

#include "davit/abi_base.h"      // IWYU pragma: export
#include "davit/abi_check.h"     // IWYU pragma: export
#include "davit/abi_device.h"    // IWYU pragma: export
#include "davit/abi_pipeline.h"  // IWYU pragma: export
#include "davit/abi_plan.h"      // IWYU pragma: export
#include "davit/abi_work.h"      // IWYU pragma: export

#ifdef __cplusplus
extern "C" {
#endif

// Append-only. A plugin may leave the functions marked optional null, or end its table before
// functions that were appended later: libdavit stands in for them. In libdavit's table none is
// null.
//
// A host may destroy objects in any order; a parent lives on until its last child is gone.
// Destroying null does nothing.
typedef struct DavitApi {
  // These three keep their place in every major.
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;

  // A host passes a backend's name ("cuda", "cuda:1", "auto") or a plugin's path. Null or empty
  // takes $DAVIT_BACKEND, or else "auto". A plugin gets what followed the first colon of the name,
  // unless that was a device's ordinal; usually that is empty.
  //
  // Opening touches no driver, so it succeeds on a machine without one.
  DavitError* (*backend_open)(const char* address, DavitBackend* backend);
  DavitError* (*backend_close)(DavitBackend backend);
  DavitError* (*backend_info)(DavitBackend backend, DavitBackendInfo* info);
  // Optional. Gives the extension's table, which is never freed, or null if the backend lacks it.
  DavitError* (*get_extension)(DavitBackend backend, const char* name, const void** extension);

  // Fails with DAVIT_UNAVAILABLE, and says why, rather than count none.
  DavitError* (*device_count)(DavitBackend backend, uint32_t* count);
  DavitError* (*device_info)(DavitBackend backend, uint32_t ordinal, DavitDeviceInfo* info);
  // Each call makes a new device, with objects, caches and counters of its own.
  DavitError* (*device_open)(DavitBackend backend, const DavitDeviceDesc* desc,
                             DavitDevice* device);
  DavitError* (*device_close)(DavitDevice device);
  // Optional. Writes up to `capacity` counters, and sets `count` to how many there are.
  DavitError* (*device_counters)(DavitDevice device, DavitCounter* counters, uint32_t capacity,
                                 uint32_t* count);

  // A new buffer's contents are unspecified.
  DavitError* (*buffer_create)(DavitDevice device, const DavitBufferDesc* desc,
                               DavitBuffer* buffer);
  // Submitted work keeps the memory until it ends.
  DavitError* (*buffer_destroy)(DavitBuffer buffer);
  // Optional without "host_memory", "managed_memory", "interop", "ptx" and "cubin".
  DavitError* (*buffer_info)(DavitBuffer buffer, DavitBufferInfo* info);

  DavitError* (*pipeline_create)(DavitDevice device, const DavitPipelineDesc* desc,
                                 DavitPipeline* pipeline);
  // Submitted work keeps the code until it ends.
  DavitError* (*pipeline_destroy)(DavitPipeline pipeline);
  // Optional.
  DavitError* (*pipeline_info)(DavitPipeline pipeline, DavitPipelineInfo* info);

  DavitError* (*queue_create)(DavitDevice device, const DavitQueueDesc* desc, DavitQueue* queue);
  // Waits for the queue's work first.
  DavitError* (*queue_destroy)(DavitQueue queue);
  // May return before the work runs. If an argument is wrong, none of the commands run; after any
  // other failure, some may have. Work that fails later either loses the device, or fails its queue
  // for good: waits for it or for later work, and later submissions, give its error.
  DavitError* (*queue_submit)(DavitQueue queue, const DavitSubmission* submission,
                              DavitTicket* ticket);
  // Sets `complete` to 1 once the ticket's work has ended, or to 0 when the time is up. A time-out
  // of zero polls.
  DavitError* (*queue_wait)(DavitQueue queue, DavitTicket ticket, uint64_t timeout_ns,
                            uint32_t* complete);
  // Copy between host memory and a buffer, after the queue's earlier work. The copy is complete
  // when they return.
  DavitError* (*queue_write)(DavitQueue queue, const DavitBufferRange* target, const void* source);
  DavitError* (*queue_read)(DavitQueue queue, const DavitBufferRange* source, void* target);

  // Optional. Runs a batch on host memory and returns when the outputs are written. If it fails, no
  // output has been touched. The items may run in any order or at once, except that those with
  // persistent bindings run in the batch's order. It is not ordered with any queue.
  // A host may pass a null `device`, for that of the first pipeline.
  DavitError* (*dispatch)(DavitDevice device, const DavitDispatch* items, uint32_t count,
                          uint32_t stride);

  // Needs "memory_budget", and is optional without it.
  DavitError* (*device_budget)(DavitDevice device, DavitMemoryBudget* budget);
  // Optional. Gives the system back the memory of every kind that is kept for reuse.
  DavitError* (*device_trim)(DavitDevice device);
  // How many workgroups a cooperative launch may have, if it is otherwise like `launch`, whose grid
  // and parameters do not matter. Bindings that overlap, are not aligned to 16 bytes or reach 4 GiB
  // may lower it. Needs "cooperative", and is optional without it.
  DavitError* (*pipeline_residency)(DavitPipeline pipeline, const DavitLaunchPlan* launch,
                                    uint64_t* workgroups);
  // Optional without "interop".
  DavitError* (*queue_info)(DavitQueue queue, DavitQueueInfo* info);

  // These three are optional without "graphs", and a host may call them on any device. A list keeps
  // its buffers and pipelines alive, and submitted replays keep what the list then held.
  DavitError* (*list_prepare)(DavitDevice device, const DavitListDesc* desc, DavitList* list);
  // Makes all the updates, in order, or none. Replays submitted before it do not change.
  DavitError* (*list_update)(DavitList list, const DavitListUpdate* updates, uint32_t count,
                             uint32_t stride);
  DavitError* (*list_destroy)(DavitList list);

  // Gives a buffer over one of a native pipeline's `__device__` or `__constant__` variables, to
  // read, write, copy and bind like any other. It keeps the variable alive, and is in managed
  // memory if the variable is `__managed__`. A host may name it as
  // its source does, and a plugin gets its symbol. Optional without "ptx" and "cubin".
  DavitError* (*pipeline_variable)(DavitPipeline pipeline, const char* name, DavitBuffer* buffer);

  // Calls `sink` with each of the checker's findings that no earlier call has taken, oldest first.
  // A finding lives until `sink` returns. Fails unless the device checks. Optional without "check".
  DavitError* (*device_findings)(DavitDevice device,
                                 void (*sink)(void* context, const DavitCheckFinding* finding),
                                 void* context);
} DavitApi;

// The one symbol that a plugin exports. The table is never freed, and a plugin is never unloaded.
// Neither loading a plugin nor calling this may start a thread or touch a driver.
#define DAVIT_PLUGIN_SYMBOL "davit_plugin"
DAVIT_EXPORT const DavitApi* davit_plugin(void);

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_H_
