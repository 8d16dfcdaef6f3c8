// The ground rules of Davit's C ABI: versions, errors, handles and plain values.
//
// These hold for every header that starts with `abi`:
//
//  * A descriptor starts with `size`, which whoever allocates it sets to its own sizeof. Fields are
//    only ever appended, and zero in an appended field means what its absence did. A reader takes
//    missing fields as zero; a writer fills no more than `size` bytes.
//  * An array of descriptors carries the stride between its elements. Structs marked "frozen" never
//    grow, and their arrays are plain.
//  * Enumerations travel as uint32_t, because the size of a C enum is the compiler's choice.
//  * A pointer passed in is borrowed for the call alone, unless its comment says otherwise.
//  * Strings are UTF-8 and end with a zero byte.
//  * Every function may be called from any thread, with any object.

#ifndef DAVIT_ABI_BASE_H_
#define DAVIT_ABI_BASE_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Two sides work together when their majors are equal. The minor rises when something is appended.
#define DAVIT_ABI_MAJOR 1
#define DAVIT_ABI_MINOR 0

#define DAVIT_EXPORT __attribute__((visibility("default")))

// The canonical codes, numbered as gRPC and abseil number them.
enum DavitCode {
  DAVIT_OK = 0,
  DAVIT_CANCELLED = 1,
  DAVIT_UNKNOWN = 2,
  DAVIT_INVALID_ARGUMENT = 3,  // The call or the program is wrong; so is a stale or foreign handle.
  DAVIT_DEADLINE_EXCEEDED = 4,
  DAVIT_NOT_FOUND = 5,
  DAVIT_ALREADY_EXISTS = 6,
  DAVIT_PERMISSION_DENIED = 7,
  DAVIT_RESOURCE_EXHAUSTED = 8,  // Out of memory, or past a stated limit.
  DAVIT_FAILED_PRECONDITION = 9,
  DAVIT_ABORTED = 10,  // The device is lost. Every later call that needs it says so again.
  DAVIT_OUT_OF_RANGE = 11,
  DAVIT_UNIMPLEMENTED = 12,  // Valid, but this backend lacks the capability.
  DAVIT_INTERNAL = 13,
  DAVIT_UNAVAILABLE = 14,  // No driver or no device.
  DAVIT_DATA_LOSS = 15,
  DAVIT_UNAUTHENTICATED = 16,
};

// What a function returns in place of null when it fails. The caller owns it and frees it with
// `error->destroy(error)`, so an error needs no table and may outlive the object that raised it.
// A function that fails leaves what its output pointers point to as it was.
typedef struct DavitError {
  uint32_t size;
  uint32_t code;        // DavitCode; never DAVIT_OK.
  const char* message;  // The cause, the place and the remedy. Lives until `destroy`.
  void (*destroy)(struct DavitError* error);
} DavitError;

// Handles. Null is never a live one. A plugin chooses what its own point to; those that libdavit
// gives a host are not addresses.
typedef struct DavitBackendObject* DavitBackend;
typedef struct DavitDeviceObject* DavitDevice;
typedef struct DavitBufferObject* DavitBuffer;
typedef struct DavitPipelineObject* DavitPipeline;
typedef struct DavitQueueObject* DavitQueue;
typedef struct DavitListObject* DavitList;

// Host memory that is read. `data` may be null when `size` is zero. Frozen.
typedef struct DavitBytes {
  const void* data;
  uint64_t size;
} DavitBytes;

// Host memory that is written. `data` may be null when `size` is zero. Frozen.
typedef struct DavitMutableBytes {
  void* data;
  uint64_t size;
} DavitMutableBytes;

// Part of a buffer. `buffer` may be null when `offset` and `size` are zero. Frozen.
typedef struct DavitBufferRange {
  DavitBuffer buffer;
  uint64_t offset;
  uint64_t size;
} DavitBufferRange;

enum DavitScalarType {
  DAVIT_TYPE_MIXED = 0,  // More than one type, or not known.
  DAVIT_TYPE_BOOL = 1,   // Specialisation constants only.
  DAVIT_TYPE_INT8 = 2,
  DAVIT_TYPE_UINT8 = 3,
  DAVIT_TYPE_INT16 = 4,
  DAVIT_TYPE_UINT16 = 5,
  DAVIT_TYPE_INT32 = 6,
  DAVIT_TYPE_UINT32 = 7,
  DAVIT_TYPE_INT64 = 8,
  DAVIT_TYPE_UINT64 = 9,
  DAVIT_TYPE_FLOAT16 = 10,
  DAVIT_TYPE_FLOAT32 = 11,
  DAVIT_TYPE_FLOAT64 = 12,
};

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_BASE_H_
