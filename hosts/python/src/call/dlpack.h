// The parts of DLPack 1.x that nanobind does not declare. Their layouts are the standard's.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_DLPACK_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_DLPACK_H_

#include <nanobind/ndarray.h>

#include <cstdint>

namespace davit::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

inline constexpr int32_t kCpu = 1;
inline constexpr int32_t kCuda = 2;
inline constexpr int32_t kCudaHost = 3;
inline constexpr int32_t kCudaManaged = 13;

// The Python protocol's numbers for CUDA's default streams, which are CUDA's own handles for them.
inline constexpr uintptr_t kLegacyStream = 1;
inline constexpr uintptr_t kPerThreadStream = 2;

inline constexpr uint32_t kMajor = 1;
inline constexpr uint64_t kReadOnly = 1;
inline constexpr uint64_t kIsCopied = 2;

struct Version {
  uint32_t major = kMajor;
  uint32_t minor = 0;
};

struct Legacy {
  static constexpr const char* kCapsule = "dltensor";

  Tensor tensor;
  void* context = nullptr;
  void (*deleter)(Legacy* self) = nullptr;
};

struct Versioned {
  static constexpr const char* kCapsule = "dltensor_versioned";

  Version version;
  void* context = nullptr;
  void (*deleter)(Versioned* self) = nullptr;
  uint64_t flags = 0;
  Tensor tensor;
};

// A type's `__dlpack_c_exchange_api__`. Its functions give zero, or else set a Python exception.
struct Exchange {
  static constexpr const char* kCapsule = "dlpack_exchange_api";

  Version version;
  const Exchange* previous;  // Only these two members are alike in every major version.
  void* allocate;
  int (*to_managed)(void* object, Versioned** result);
  void* from_managed;
  int (*to_view)(void* object, Tensor* result);  // May be null.
  int (*current_stream)(int32_t device_type, int32_t device_id, void** stream);
};

}  // namespace davit::python::dlpack

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_DLPACK_H_
