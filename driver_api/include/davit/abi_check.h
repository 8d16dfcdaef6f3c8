// The checker's options, and the faults that it finds in kernels. See abi_base.h for the rules.
//
// A device that checks looks at every launch. One with a fault fails with
// DAVIT_FAILED_PRECONDITION and a message that describes the faults. The device keeps them for
// `device_findings`, and stays usable.

#ifndef DAVIT_ABI_CHECK_H_
#define DAVIT_ABI_CHECK_H_

#include <stdint.h>

#include "davit/abi_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// Kinds of fault are names, so that a backend can add its own.
#define DAVIT_CHECK_OUT_OF_BOUNDS "out_of_bounds"
#define DAVIT_CHECK_RACE "race"
#define DAVIT_CHECK_UNINITIALIZED "uninitialized"
#define DAVIT_CHECK_DIVERGENT_BARRIER "divergent_barrier"
#define DAVIT_CHECK_DIVISION_BY_ZERO "division_by_zero"
#define DAVIT_CHECK_STEP_BUDGET "step_budget"
// Anything else that ends a launch on a GPU as well, such as a failed assertion.
#define DAVIT_CHECK_TRAP "trap"

typedef struct DavitCheckDesc {
  uint32_t size;
  uint32_t ignored_count;
  const char* const*
      ignored;  // Kinds that are not reported. One that the backend lacks is an error.
  // The work that a launch may do while none of its workgroups ends, in the backend's own steps.
  // Zero takes the default.
  uint64_t step_budget;
} DavitCheckDesc;

// The text of a file that a kernel's line information names. Frozen.
typedef struct DavitSourceFile {
  const char* path;  // As the kernel spells it.
  DavitBytes text;
} DavitSourceFile;

// What one invocation did at one place. No string is null.
typedef struct DavitCheckSite {
  uint32_t size;
  uint32_t line;            // Zero without line information.
  const char* file;         // The kernel's name, without line information.
  const char* source;       // The text of that line, or empty.
  const char* instruction;  // Names it within the program.
  // "read", "write", "atomic", "barrier", "divide", "use", "run", or "miss" for an invocation that
  // did not come to a barrier.
  const char* action;
  uint32_t workgroup[3];
  uint32_t invocation[3];  // Within the workgroup.
} DavitCheckSite;

// The first occurrence of a fault, which stands for all of its kind at the same places in the
// source. No string is null.
typedef struct DavitCheckFinding {
  uint32_t size;
  uint32_t has_index;  // 1 or 0.
  const char* kind;
  const char* kernel;    // The pipeline's name.
  const char* message;   // One line, with the cause and the remedy.
  const char* text;      // The whole fault for people, in several lines.
  const char* space;     // "buffer", "address", "workgroup", "private", "constant"; or empty.
  const char* variable;  // Empty if there is none, or it has no name.
  int64_t index;         // Of the variable's element.
  uint64_t count;        // Occurrences, over the launches since findings were last taken.
  // The fault itself comes first. Then comes a race's earlier access, the use of an uninitialised
  // value, or an invocation that missed a barrier.
  const DavitCheckSite* sites;
  uint32_t site_count;
  uint32_t site_stride;
  const char* json;  // Filled by libdavit: all of the above as one object, on one line.
} DavitCheckFinding;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_CHECK_H_
