// Descriptors of backends, devices and buffers. See abi_base.h for the rules.

#ifndef DAVIT_ABI_DEVICE_H_
#define DAVIT_ABI_DEVICE_H_

#include <stdint.h>

#include "davit/abi_check.h"

#ifdef __cplusplus
extern "C" {
#endif

// Capabilities are names, so that an error or a skipped test can say which one is missing, and a
// plugin can add its own.

// Program formats.
#define DAVIT_CAP_SPIRV "spirv"
#define DAVIT_CAP_BUILTIN_KERNELS "builtin_kernels"
// With "ptx", libdavit also runs CUDA C++ on the device, and fatbins that hold PTX.
#define DAVIT_CAP_PTX "ptx"
#define DAVIT_CAP_CUBIN "cubin"  // And any fatbin.
// Scalar types beyond 32 bits, in arithmetic and in memory.
#define DAVIT_CAP_INT8 "int8"
#define DAVIT_CAP_INT16 "int16"
#define DAVIT_CAP_INT64 "int64"
#define DAVIT_CAP_FLOAT16 "float16"
#define DAVIT_CAP_FLOAT64 "float64"
// Parts of the language. A backend may still refuse a kernel for a rarer use of one, with
// DAVIT_UNIMPLEMENTED; docs/support.md lists what each covers.
#define DAVIT_CAP_SUBGROUPS "subgroups"
#define DAVIT_CAP_INTEGER_DOT_PRODUCT "integer_dot_product"
#define DAVIT_CAP_INT64_ATOMICS "int64_atomics"
#define DAVIT_CAP_FLOAT_ATOMICS "float_atomics"
#define DAVIT_CAP_FLOAT_ATOMIC_MIN_MAX "float_atomic_min_max"
#define DAVIT_CAP_FLOAT_CONTROLS "float_controls"
#define DAVIT_CAP_VARIABLE_POINTERS "variable_pointers"
#define DAVIT_CAP_DEVICE_ADDRESSES "device_addresses"
#define DAVIT_CAP_DESCRIPTOR_INDEXING "descriptor_indexing"
#define DAVIT_CAP_DEBUG_PRINTF "debug_printf"
#define DAVIT_CAP_SM_BUILTINS "sm_builtins"
#define DAVIT_CAP_COOPERATIVE_MATRIX "cooperative_matrix"  // In DavitDeviceInfo's shapes.
// Cases that Vulkan leaves open have the results in docs/results.md.
#define DAVIT_CAP_DEFINED_RESULTS "defined_results"
// Pipeline options.
#define DAVIT_CAP_UNCHECKED "unchecked"
#define DAVIT_CAP_FAST_MATH "fast_math"
#define DAVIT_CAP_DYNAMIC_SHARED "dynamic_shared"
// Launch options. With these two and "indirect_dispatch", a backend must serve every SPIR-V kernel.
// It may refuse one of another format, with DAVIT_UNIMPLEMENTED.
#define DAVIT_CAP_COOPERATIVE "cooperative"
#define DAVIT_CAP_FIXPOINT "fixpoint"
// Commands and memory.
#define DAVIT_CAP_INDIRECT_DISPATCH "indirect_dispatch"
#define DAVIT_CAP_TIMESTAMPS "timestamps"
#define DAVIT_CAP_HOST_MEMORY "host_memory"
#define DAVIT_CAP_MANAGED_MEMORY "managed_memory"
#define DAVIT_CAP_MEMORY_BUDGET "memory_budget"
// Copies and waits between the devices of one backend handle.
#define DAVIT_CAP_PEERS "peers"
// Addresses and streams pass to and from the host's other libraries.
#define DAVIT_CAP_INTEROP "interop"
// The backend replays prepared lists itself. Without this, libdavit submits their commands.
#define DAVIT_CAP_GRAPHS "graphs"
// A device can be opened to look for faults in its kernels; see abi_check.h.
#define DAVIT_CAP_CHECK "check"
// Caches, with their counters.
#define DAVIT_CAP_PIPELINE_CACHE "pipeline_cache"
#define DAVIT_CAP_OUTPUT_CACHE "output_cache"
#define DAVIT_CAP_DISK_CACHE "disk_cache"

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

// Frozen. `name` lives as long as the backend handle.
typedef struct DavitCounter {
  const char* name;
  uint64_t value;
} DavitCounter;

enum DavitDeviceKind {
  DAVIT_DEVICE_OTHER = 0,
  DAVIT_DEVICE_CPU = 1,
  DAVIT_DEVICE_GPU = 2,
};

// A multiply-add that a subgroup can do on cooperative matrices: result = A × B + C, where A has
// `m` rows and `k` columns, and B has `k` rows and `n` columns. Frozen.
typedef struct DavitMatrixShape {
  uint32_t m;
  uint32_t n;
  uint32_t k;
  // Each is a DavitScalarType. Pass over a shape with one that you do not know.
  uint32_t a_type;
  uint32_t b_type;
  uint32_t c_type;
  uint32_t result_type;
  uint32_t saturating;  // 1 or 0. A device that can do both lists the shape twice.
} DavitMatrixShape;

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
  // These two are not for native kernels, whose parameters have the limits of their PTX version.
  uint32_t max_parameter_bytes;
  uint32_t max_bindings;
  uint32_t subgroup_size;
  uint32_t min_binding_alignment;  // Bound offsets are multiples of this and of the plan's.
  uint32_t max_queue_priority;

  // Facts that only some devices have, such as "l2_cache_bytes".
  uint32_t attribute_count;
  const DavitCounter* attributes;
  // These two tell one device from another, across processes and APIs. Empty if it has none.
  const char* uuid;         // "GPU-6f1c…", as nvidia-smi writes it.
  const char* pci_address;  // "0000:3b:00.0".
  // With "ptx": the architecture that CUDA C++ is compiled for, such as 90 for sm_90.
  uint32_t ptx_target;
  uint32_t reserved;  // Zero.
  // With "cooperative_matrix": what kernels may use.
  const DavitMatrixShape* matrix_shapes;
  uint64_t matrix_shape_count;
} DavitDeviceInfo;

#define DAVIT_DEFAULT_DEVICE UINT32_MAX

// Zero takes the default in every field but `ordinal`.
typedef struct DavitDeviceDesc {
  uint32_t size;
  uint32_t ordinal;                 // From zero, or DAVIT_DEFAULT_DEVICE.
  uint64_t pipeline_cache_entries;  // 1,024. Needs "pipeline_cache".
  uint64_t output_cache_bytes;      // 256 MiB for all pipelines together. Needs "output_cache".
  // Unless null, the device checks every launch. Needs "check". libdavit adds what $DAVIT_CHECK
  // and its companions ask for.
  const DavitCheckDesc* check;
} DavitDeviceDesc;

enum DavitMemory {
  DAVIT_MEMORY_DEVICE = 0,
  // Host memory that kernels can use in place; pinned on a GPU. Needs "host_memory".
  DAVIT_MEMORY_HOST = 1,
  // Memory that moves to whichever of the host and the device uses it. Needs "managed_memory".
  DAVIT_MEMORY_MANAGED = 2,
};

typedef struct DavitBufferDesc {
  uint32_t size;
  uint32_t memory;  // DavitMemory.
  uint64_t bytes;   // May be zero.
  // Unless zero, the address of the host's own memory, of that kind and at least that long, which
  // the buffer uses in place. Needs "interop".
  uint64_t imported;
  // For imported memory, and optional. Called once, on any thread, when the buffer has been
  // destroyed and the work that uses it is known to have ended; never if creation fails. A host's
  // may call Davit. That which a plugin gets is safe to call under a lock.
  void (*release)(void* context);
  void* release_context;
} DavitBufferDesc;

typedef struct DavitBufferInfo {
  uint32_t size;
  uint32_t memory;  // DavitMemory.
  uint64_t bytes;
  // These two are valid until the buffer is destroyed, and may be zero if it is empty.
  void* host_pointer;  // Null for DAVIT_MEMORY_DEVICE.
  // Where the device finds it, such as a CUdeviceptr. Zero without "interop" or "device_addresses".
  uint64_t address;
} DavitBufferInfo;

// DAVIT_MEMORY_DEVICE, at one moment.
typedef struct DavitMemoryBudget {
  uint32_t size;
  uint32_t reserved;  // Zero.
  uint64_t total_bytes;
  uint64_t available_bytes;  // About how much more could be allocated. Includes `idle_bytes`.
  uint64_t used_bytes;       // By this handle's buffers and running dispatches, imports aside.
  uint64_t idle_bytes;       // Freed, and kept for reuse until `device_trim`.
} DavitMemoryBudget;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_DEVICE_H_
