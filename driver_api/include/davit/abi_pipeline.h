// Descriptors of kernels and pipelines. See abi_base.h for the rules.

#ifndef DAVIT_ABI_PIPELINE_H_
#define DAVIT_ABI_PIPELINE_H_

#include <stdint.h>

#include "davit/abi_base.h"
#include "davit/abi_check.h"
#include "davit/abi_plan.h"

#ifdef __cplusplus
extern "C" {
#endif

// What a plugin is given. davit_program_create turns source text into one of these.
enum DavitFormat {
  // Vulkan compute SPIR-V, 1.0 to 1.6. A plugin gets it valid and in the host's byte order.
  DAVIT_FORMAT_SPIRV = 1,
  // No bytes: `entry_point` names a kernel that the backend carries. Needs a hand-written plan.
  DAVIT_FORMAT_BUILTIN = 2,

  // The rest are the native formats. Their grids have at most 65,535 workgroups along y and z.

  // PTX text for 64-bit addresses, which need not end with a zero byte.
  DAVIT_FORMAT_PTX = 3,
  DAVIT_FORMAT_CUBIN = 4,
  DAVIT_FORMAT_FATBIN = 5,
  // CUDA C++, as davit_program_create packs it with its options and the files that it includes.
  // libdavit compiles it for each device, so a plugin never sees this format.
  DAVIT_FORMAT_CUDA = 6,
};

// Native code that a kernel is linked with. Frozen.
typedef struct DavitModule {
  uint32_t format;    // DavitFormat.
  uint32_t reserved;  // Zero.
  DavitBytes code;
  const char* name;  // For messages. May be null.
} DavitModule;

enum DavitArgumentKind {
  DAVIT_ARGUMENT_BINDING = 1,    // The address of the range in slot `source`; zero if it has none.
  DAVIT_ARGUMENT_PARAMETER = 2,  // The launch's parameter bytes, from offset `source`.
  DAVIT_ARGUMENT_CONSTANT = 3,   // Folded into the code, which does not read it.
};

// Where one of a native kernel's own parameters comes from. Frozen.
typedef struct DavitArgument {
  uint32_t kind;  // DavitArgumentKind.
  uint32_t source;
  uint32_t offset;  // In the kernel's block of arguments.
  uint32_t bytes;
} DavitArgument;

// A value for one specialisation constant. An id that the program lacks is an error. Frozen.
//
// For a native kernel, `id` is the position of a parameter of up to 8 bytes. libdavit folds the
// value into the PTX before a plugin gets it, and the plan leaves the parameter out.
typedef struct DavitSpecialization {
  uint32_t id;
  uint32_t reserved;  // Zero.
  uint64_t bits;      // In the constant's own type, zero-extended; 0 or 1 for a bool.
} DavitSpecialization;

// One entry point of one program, specialised.
typedef struct DavitKernel {
  uint32_t size;
  uint32_t format;  // DavitFormat.
  DavitBytes code;
  const char* name;                            // For messages, usually the file's. May be null.
  const char* entry_point;                     // Null or empty takes the only one, or else "main".
  const DavitSpecialization* specializations;  // A plugin gets them sorted by id.
  uint32_t specialization_count;
  uint32_t reserved;  // Zero.
  // For native formats. The entry point is in `code`; a host may name it as its source does, and a
  // plugin gets its symbol. A host leaves `arguments` null, unless it relays what a plugin got.
  const DavitModule* links;
  const DavitArgument* arguments;  // In the kernel's order. With a host's, its plan is trusted.
  uint32_t link_count;
  uint32_t argument_count;
  // For a device that checks, to quote lines. If null, libdavit fills it, and may read files.
  const DavitSourceFile* sources;
  uint64_t source_count;
} DavitKernel;

enum DavitPipelineFlag {
  // No bounds checks: an access outside its binding may do anything. Needs "unchecked".
  DAVIT_PIPELINE_UNCHECKED = 1,
  // Float results need only be as good as Vulkan asks. Needs "fast_math". For CUDA C++ it is
  // NVRTC's
  // --use_fast_math, and the other native formats refuse it.
  DAVIT_PIPELINE_FAST_MATH = 2,
  // The host's word that a native kernel's outputs follow from its inputs and its launch alone,
  // which lets the output cache serve it. Its variables cannot then be reached.
  DAVIT_PIPELINE_PURE = 4,
};

enum DavitOutputCacheMode {
  DAVIT_OUTPUT_CACHE_AUTO = 0,  // Caches pure kernels, on backends that have the cache.
  DAVIT_OUTPUT_CACHE_OFF = 1,
  // Runs the kernel on a hit as well, and fails with DAVIT_DATA_LOSS if the outputs differ.
  DAVIT_OUTPUT_CACHE_VERIFY = 2,
};

typedef struct DavitPipelineDesc {
  uint32_t size;
  uint32_t flags;  // DavitPipelineFlag bits.
  const DavitKernel* kernel;
  // A host may pass null, for the reflected plan. A plugin always gets a whole, checked one.
  const DavitBindingPlan* plan;
  // This pipeline's output cache. Anything but zeros and OFF needs "output_cache".
  uint32_t output_cache_mode;     // DavitOutputCacheMode.
  uint32_t output_cache_entries;  // Zero takes 32.
  uint64_t output_cache_bytes;    // Inputs plus outputs. Zero takes 8 MiB.
  // A native pipeline has its own copy of its program's variables, with their initial values. With
  // a sibling it shares that pipeline's copy. The two have the same device, code, links, flags and
  // specialisations, and usually different entry points.
  DavitPipeline sibling;
} DavitPipelineDesc;

typedef struct DavitPipelineInfo {
  uint32_t size;
  uint32_t caches_outputs;       // 1 if `dispatch` may serve this pipeline from the output cache.
  const DavitBindingPlan* plan;  // Filled by libdavit. Lives as long as the pipeline handle.
  uint64_t static_shared_bytes;  // Filled by libdavit for SPIR-V.
  // The most that a workgroup of this kernel may have; or zero, for the device's limit.
  uint32_t max_workgroup_invocations;
  uint32_t reserved;  // Zero.
} DavitPipelineInfo;

// The extension that compiles without a device, and so without a driver.
#define DAVIT_EXTENSION_COMPILE "davit.compile"

typedef struct DavitCompileDesc {
  uint32_t size;
  uint32_t reserved;  // Zero.
  const DavitPipelineDesc* pipeline;
  const char* architecture;  // "sm_90". Null or empty takes the backend's default.
  const char* emit;          // "ir", "ptx", "cubin": whichever the backend has.
} DavitCompileDesc;

// Lints are names, so that a backend can add its own.
#define DAVIT_LINT_DOUBLE_PRECISION "double_precision"
#define DAVIT_LINT_LOCAL_MEMORY "local_memory"
#define DAVIT_LINT_SPILLS "spills"
#define DAVIT_LINT_DYNAMIC_STACK "dynamic_stack"

enum DavitLintLevel {
  DAVIT_LINT_ALLOW = 1,
  DAVIT_LINT_WARN = 2,  // That of a lint that is not set.
  DAVIT_LINT_DENY = 3,
};

// Frozen.
typedef struct DavitLint {
  const char* name;
  uint32_t level;     // DavitLintLevel.
  uint32_t reserved;  // Zero.
} DavitLint;

typedef struct DavitReportDesc {
  uint32_t size;
  uint32_t lint_count;
  const DavitPipelineDesc* pipeline;
  const char* architecture;  // As in DavitCompileDesc.
  const DavitLint* lints;    // A name that the backend lacks is an error.
  // The launch that the occupancy is for. Zero invocations take the kernel's own workgroup size, or
  // where it has none, the size that gives the best occupancy.
  uint64_t shared_bytes;
  uint32_t workgroup_invocations;
  uint32_t reserved;  // Zero.
} DavitReportDesc;

// What a lint that is not allowed found.
typedef struct DavitFinding {
  uint32_t size;
  uint32_t level;  // DavitLintLevel.
  const char* lint;
  const char* origin;   // "file:line", or the file alone.
  const char* message;  // The cause and the remedy.
} DavitFinding;

// What a kernel takes of a device.
typedef struct DavitReport {
  uint32_t size;
  uint32_t registers;  // Of each invocation.
  const char* architecture;
  uint64_t static_shared_bytes;
  uint64_t local_bytes;  // Of each invocation, spills included. A dynamic stack may take more.
  uint64_t spill_store_bytes;
  uint64_t spill_load_bytes;
  double occupancy;  // The share of a compute unit's resident invocations, from 0 to 1.
  uint32_t workgroup_invocations;
  uint32_t workgroups_per_compute_unit;
  const char* occupancy_limit;  // What bounds it, such as "registers".
  const DavitFinding* findings;
  uint32_t finding_count;
  uint32_t finding_stride;
} DavitReport;

typedef struct DavitCompileExtension {
  uint32_t size;
  uint32_t reserved;  // Zero.
  // On success, calls `sink` once with the result, which lives until `sink` returns.
  DavitError* (*compile)(DavitBackend backend, const DavitCompileDesc* desc,
                         void (*sink)(void* context, DavitBytes result), void* context);
  // Optional. Puts the pipeline in the disk cache, where a device of that architecture will find
  // it. `emit` is null or empty. Unlike the cache's other writes, it fails if it cannot.
  DavitError* (*warm)(DavitBackend backend, const DavitCompileDesc* desc);
  // Optional. Calls `sink` once with the report, which lives until `sink` returns. If a lint that
  // is denied has a finding, it then fails with DAVIT_FAILED_PRECONDITION.
  DavitError* (*report)(DavitBackend backend, const DavitReportDesc* desc,
                        void (*sink)(void* context, const DavitReport* report), void* context);
} DavitCompileExtension;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_PIPELINE_H_
