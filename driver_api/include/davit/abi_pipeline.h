// Descriptors of kernels and pipelines. See abi_base.h for the rules.

#ifndef DAVIT_ABI_PIPELINE_H_
#define DAVIT_ABI_PIPELINE_H_

#include <stdint.h>

#include "davit/abi_base.h"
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
};

// A value for one specialisation constant. An id that the program lacks is an error. Frozen.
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
} DavitKernel;

enum DavitPipelineFlag {
  // No bounds checks: an access outside its binding may do anything. Needs "unchecked".
  DAVIT_PIPELINE_UNCHECKED = 1,
  // Float results need only be as good as Vulkan asks. Needs "fast_math".
  DAVIT_PIPELINE_FAST_MATH = 2,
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
} DavitPipelineDesc;

typedef struct DavitPipelineInfo {
  uint32_t size;
  uint32_t caches_outputs;       // 1 if `dispatch` may serve this pipeline from the output cache.
  const DavitBindingPlan* plan;  // Filled by libdavit. Lives as long as the pipeline handle.
  uint64_t static_shared_bytes;  // Filled by libdavit for SPIR-V.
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

typedef struct DavitCompileExtension {
  uint32_t size;
  uint32_t reserved;  // Zero.
  // On success, calls `sink` once with the result, which lives until `sink` returns.
  DavitError* (*compile)(DavitBackend backend, const DavitCompileDesc* desc,
                         void (*sink)(void* context, DavitBytes result), void* context);
  // Optional. Puts the pipeline in the disk cache, where a device of that architecture will find
  // it. `emit` is null or empty. Unlike the cache's other writes, it fails if it cannot.
  DavitError* (*warm)(DavitBackend backend, const DavitCompileDesc* desc);
} DavitCompileExtension;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_PIPELINE_H_
