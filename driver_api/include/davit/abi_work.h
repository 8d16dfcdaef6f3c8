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
} DavitDispatch;

typedef struct DavitQueueDesc {
  uint32_t size;
  uint32_t reserved;  // Zero.
} DavitQueueDesc;

enum DavitCommandKind {
  // Runs `pipeline` with `launch` and `bindings`.
  DAVIT_COMMAND_DISPATCH = 1,
  // The same, with the grid read when it runs from the three uint32_t in `source`, whose offset is
  // a multiple of 4. The launch gives no grid and no element count. Needs "indirect_dispatch".
  DAVIT_COMMAND_DISPATCH_INDIRECT = 2,
  // Copies `source` to `target`. They have one size, and do not overlap.
  DAVIT_COMMAND_COPY = 3,
  // Repeats the low `pattern_bytes` (1, 2 or 4) of `pattern` over `target`, whose offset and size
  // are multiples of that.
  DAVIT_COMMAND_FILL = 4,
  // Writes the device's clock to the 8 aligned bytes of `target`. Needs "timestamps".
  DAVIT_COMMAND_TIMESTAMP = 5,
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
} DavitCommand;

// A queue's tickets rise with each submission. Zero is before the first, and always complete.
typedef uint64_t DavitTicket;

// Frozen.
typedef struct DavitWait {
  DavitQueue queue;  // Of the same device. A host may pass null with ticket zero, for no wait.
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
} DavitSubmission;

#define DAVIT_FOREVER UINT64_MAX

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_WORK_H_
