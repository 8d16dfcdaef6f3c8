// Descriptors of work: dispatches on host memory, and command lists for queues. See abi_base.h for
// the rules.

#ifndef DAVIT_ABI_WORK_H_
#define DAVIT_ABI_WORK_H_

#include <stdint.h>

#include "davit/abi_base.h"
#include "davit/abi_plan.h"

#ifdef __cplusplus
extern "C" {
#endif

// One kernel launch from host memory to host memory.
//
// Each input and output holds its binding's fixed bytes and a whole number of elements; one that
// the kernel never touches may be empty, and a uniform block may have a C struct's padding, up to a
// multiple of 16. An output may be the same memory as an input, since all inputs are read before
// any output is written, but outputs may not overlap each other.
typedef struct DavitDispatch {
  uint32_t size;
  uint32_t input_count;
  uint32_t output_count;
  uint32_t persistent_count;
  DavitPipeline pipeline;
  const DavitLaunchPlan* launch;
  const DavitBytes* inputs;            // By `input_index`.
  const DavitMutableBytes* outputs;    // By `output_index`.
  const DavitBufferRange* persistent;  // In the plan's order.
  const char* label;                   // For traces and profilers, like every label. May be null.
} DavitDispatch;

enum DavitQueueFlag {
  // The queue's work goes to `stream`, in order with the host's own work there. The host keeps the
  // stream until the queue is destroyed, and the priority is the stream's. Needs "interop".
  DAVIT_QUEUE_IMPORT = 1,
};

typedef struct DavitQueueDesc {
  uint32_t size;
  // Up to the device's `max_queue_priority`. Where queues compete, the higher one is served first.
  uint32_t priority;
  uint32_t flags;     // DavitQueueFlag bits.
  uint32_t reserved;  // Zero.
  void* stream;       // On CUDA, a CUstream of the primary context; null is the default stream.
  const char* label;
} DavitQueueDesc;

typedef struct DavitQueueInfo {
  uint32_t size;
  uint32_t priority;
  void* stream;  // With "interop", what its work goes to. Valid until the queue is destroyed.
} DavitQueueInfo;

enum DavitCommandKind {
  // Runs `pipeline` with `launch` and `bindings`.
  DAVIT_COMMAND_DISPATCH = 1,
  // The same, with the grid read when it runs from the three uint32_t in `source`, whose offset is
  // a multiple of 4. The launch gives no grid and no element count. A grid with a zero, or with an
  // axis past the device's limit, runs nothing. Needs "indirect_dispatch".
  DAVIT_COMMAND_DISPATCH_INDIRECT = 2,
  // Copies `source` to `target`. They have one size, and do not overlap. With "peers", and outside
  // a prepared list, either may be in another device of the backend.
  DAVIT_COMMAND_COPY = 3,
  // Repeats the low `pattern_bytes` (1, 2 or 4) of `pattern` over `target`, whose offset and size
  // are multiples of that.
  DAVIT_COMMAND_FILL = 4,
  // Writes the device's clock to the 8 aligned bytes of `target`. Needs "timestamps".
  DAVIT_COMMAND_TIMESTAMP = 5,
  // Runs the commands of `list`, as they are when it is submitted. Not for a list's own commands.
  // Replays of one list on different queues may wait for each other.
  DAVIT_COMMAND_REPLAY = 6,
};

// A command list is an array of these: plain data that the host may reuse or change as soon as
// `queue_submit` returns. Fields that a kind does not name are zero.
typedef struct DavitCommand {
  uint32_t size;
  uint32_t kind;  // DavitCommandKind.
  DavitPipeline pipeline;
  const DavitLaunchPlan* launch;
  // One for each binding but the SHARED one, in the plan's order. They may overlap, and be of any
  // size: the kernel's accesses are checked against it.
  const DavitBufferRange* bindings;
  uint32_t binding_count;
  uint32_t pattern_bytes;
  uint64_t pattern;
  DavitBufferRange source;
  DavitBufferRange target;
  DavitList list;
} DavitCommand;

// Commands that are checked once, and then cost little to submit. A plugin gets every one, even
// those with an empty grid or range, so that their positions are the host's.
typedef struct DavitListDesc {
  uint32_t size;
  uint32_t command_count;
  uint32_t command_stride;
  uint32_t reserved;  // Zero.
  const DavitCommand* commands;
  const char* label;
} DavitListDesc;

// New arguments for one command of a prepared list, which keeps its kind and its pipeline. Null
// keeps what the command has. A plugin gets all that the kind takes, changed or not.
typedef struct DavitListUpdate {
  uint32_t size;
  uint32_t index;
  const DavitLaunchPlan* launch;
  const DavitBufferRange* bindings;
  uint32_t binding_count;
  uint32_t reserved;  // Zero.
  const DavitBufferRange* source;
  const DavitBufferRange* target;
} DavitListUpdate;

// A queue's tickets rise with each submission. Zero is before the first, and always complete.
typedef uint64_t DavitTicket;

// Frozen.
typedef struct DavitWait {
  // Of the same device, or with "peers", of the same backend. A host may pass null with ticket
  // zero, for no wait.
  DavitQueue queue;
  DavitTicket ticket;
} DavitWait;

// The commands start once `waits` and the queue's earlier work are complete. They run in order, and
// each sees all that the earlier ones wrote.
typedef struct DavitSubmission {
  uint32_t size;
  uint32_t command_count;
  uint32_t command_stride;
  uint32_t wait_count;
  const DavitCommand* commands;
  const DavitWait* waits;  // Only tickets that have been returned, so no cycle can form.
  const char* label;
} DavitSubmission;

#define DAVIT_FOREVER UINT64_MAX

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_WORK_H_
