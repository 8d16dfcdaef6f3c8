// Descriptors of backends, devices and buffers. See abi_base.h for the rules.

#ifndef DAVIT_ABI_DEVICE_H_
#define DAVIT_ABI_DEVICE_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Capabilities are names, so that an error or a skipped test can say which one is missing, and a
// plugin can add its own.

// Program formats.
#define DAVIT_CAP_SPIRV "spirv"
#define DAVIT_CAP_BUILTIN_KERNELS "builtin_kernels"
// Scalar types beyond 32 bits, in arithmetic and in memory.
#define DAVIT_CAP_INT8 "int8"
#define DAVIT_CAP_INT16 "int16"
#define DAVIT_CAP_INT64 "int64"
#define DAVIT_CAP_FLOAT16 "float16"
#define DAVIT_CAP_FLOAT64 "float64"
// Cases that Vulkan leaves open have the results in docs/results.md.
#define DAVIT_CAP_DEFINED_RESULTS "defined_results"
// Pipeline options.
#define DAVIT_CAP_UNCHECKED "unchecked"
#define DAVIT_CAP_FAST_MATH "fast_math"
#define DAVIT_CAP_DYNAMIC_SHARED "dynamic_shared"
// Launch options.
#define DAVIT_CAP_COOPERATIVE "cooperative"
#define DAVIT_CAP_FIXPOINT "fixpoint"
// Commands and memory.
#define DAVIT_CAP_INDIRECT_DISPATCH "indirect_dispatch"
#define DAVIT_CAP_TIMESTAMPS "timestamps"
#define DAVIT_CAP_HOST_MEMORY "host_memory"
// Caches, with their counters.
#define DAVIT_CAP_PIPELINE_CACHE "pipeline_cache"
#define DAVIT_CAP_OUTPUT_CACHE "output_cache"

// Strings live as long as the backend handle.
typedef struct DavitBackendInfo {
  uint32_t size;
  uint32_t default_device;  // The ordinal that DAVIT_DEFAULT_DEVICE stands for.
  const char* name;         // "cuda", "null".
  const char* version;
  // Filled by libdavit: the plugin's file; and why `auto` chose it, or empty if it was named.
  const char* path;
  const char* choice;
} DavitBackendInfo;

enum DavitDeviceKind {
  DAVIT_DEVICE_OTHER = 0,
  DAVIT_DEVICE_CPU = 1,
  DAVIT_DEVICE_GPU = 2,
};

// Strings and arrays live as long as the backend handle.
typedef struct DavitDeviceInfo {
  uint32_t size;
  uint32_t kind;  // DavitDeviceKind.
  const char* name;
  const char* architecture;  // "sm_90", "x86_64".
  const char* driver;        // The driver's version, for people.
  const char* const* capabilities;
  uint32_t capability_count;
  uint32_t compute_units;  // Multiprocessors, or threads.
  uint64_t memory_bytes;
  double timestamp_period_ns;  // Nanoseconds in one tick of DAVIT_COMMAND_TIMESTAMP.

  // Limits. libdavit refuses what exceeds them, before the plugin sees it.
  uint64_t max_buffer_bytes;
  uint64_t max_shared_bytes;  // Static and dynamic together.
  uint64_t max_grid[3];
  uint32_t max_workgroup_size[3];
  uint32_t max_workgroup_invocations;
  uint32_t max_parameter_bytes;
  uint32_t max_bindings;
  uint32_t subgroup_size;
  uint32_t min_binding_alignment;  // Bound offsets are multiples of this and of the plan's.
} DavitDeviceInfo;

#define DAVIT_DEFAULT_DEVICE UINT32_MAX

// Zero takes the default in every field but `ordinal`.
typedef struct DavitDeviceDesc {
  uint32_t size;
  uint32_t ordinal;                 // From zero, or DAVIT_DEFAULT_DEVICE.
  uint64_t pipeline_cache_entries;  // 1,024. Needs "pipeline_cache".
  uint64_t output_cache_bytes;      // 256 MiB for all pipelines together. Needs "output_cache".
} DavitDeviceDesc;

// Frozen. `name` lives as long as the backend handle.
typedef struct DavitCounter {
  const char* name;
  uint64_t value;
} DavitCounter;

enum DavitMemory {
  DAVIT_MEMORY_DEVICE = 0,
  // Host memory that kernels can use in place; pinned on a GPU. Needs "host_memory".
  DAVIT_MEMORY_HOST = 1,
};

typedef struct DavitBufferDesc {
  uint32_t size;
  uint32_t memory;  // DavitMemory.
  uint64_t bytes;   // May be zero.
} DavitBufferDesc;

typedef struct DavitBufferInfo {
  uint32_t size;
  uint32_t memory;  // DavitMemory.
  uint64_t bytes;
  void* host_pointer;  // DAVIT_MEMORY_HOST only; valid until the buffer is destroyed.
} DavitBufferInfo;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_DEVICE_H_
