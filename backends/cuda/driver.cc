#include "backends/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

#if CUDA_VERSION >= 12030
static_assert(sizeof(GraphEdge) == sizeof(CUgraphEdgeData) &&
              offsetof(GraphEdge, type) == offsetof(CUgraphEdgeData, type) &&
              kProgrammaticEdge.from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC &&
              kProgrammaticEdge.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
#endif

constexpr int kOldestDriver = 11040;
constexpr absl::string_view kUpdateDriver = "Install NVIDIA driver 470 (CUDA 11.4) or later";

std::atomic<bool> forked_after_use = false;

void WatchForFork() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { forked_after_use.store(true); });
}

absl::Status StubError(absl::string_view path) {
  return Unavailable(absl::StrCat(path, " is the CUDA Toolkit's stub library, not a driver"),
                     "Take its folder off LD_LIBRARY_PATH and install the NVIDIA driver");
}

// Fills in functions, and remembers the first that the driver lacks.
struct Binder {
  template <typename Function>
  void Bind(const char* name, int version, Function& function) {
    void* address = nullptr;
    // A missing symbol is an error from some drivers, and success with null from others.
    const CUresult result = find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    is_stub = is_stub || result == CUDA_ERROR_STUB_LIBRARY;
    function = result == CUDA_SUCCESS ? reinterpret_cast<Function>(address) : nullptr;
    if (function == nullptr && missing == nullptr) missing = name;
  }

  PFN_cuGetProcAddress_v11030 find;
  const char* missing = nullptr;
  bool is_stub = false;
};

absl::Status Initialize(Driver& driver, absl::string_view path) {
  WatchForFork();
  CUresult result = driver.Init(0);
  if (result == CUDA_SUCCESS) result = driver.DriverGetVersion(&driver.version);
  switch (result) {
    case CUDA_SUCCESS:
      if (driver.version >= kOldestDriver) return absl::OkStatus();
      return Unavailable(absl::StrCat(path, " is too old"), kUpdateDriver);
    case CUDA_ERROR_STUB_LIBRARY:
      return StubError(path);
    case CUDA_ERROR_NO_DEVICE:
      return NoGpuError();
    case CUDA_ERROR_NOT_INITIALIZED:
      return Unavailable("the driver did not start, as happens in a child forked after CUDA's use",
                         "Fork before the first use of CUDA");
    default:
      return Unavailable(absl::StrCat("the driver did not start: ", driver.Describe(result)),
                         "Check that nvidia-smi works");
  }
}

}  // namespace

std::string Driver::Describe(CUresult result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (GetErrorName(result, &name) != CUDA_SUCCESS ||
      GetErrorString(result, &text) != CUDA_SUCCESS) {
    return absl::StrCat("CUDA error ", static_cast<int>(result));
  }
  return absl::StrFormat("%s (%s)", name, text);
}

absl::Status Driver::ToStatus(CUresult result, absl::string_view action) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  const std::string message = absl::StrCat("cuda: could not ", action, ": ", Describe(result));
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return absl::ResourceExhaustedError(message);
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_NO_DEVICE:
      return absl::UnavailableError(message);
#if CUDA_VERSION >= 11080
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
      return absl::InvalidArgumentError(
          absl::StrCat(message, ". Make the grid a multiple of the kernel's cluster."));
#endif
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return absl::UnimplementedError(message);
    default:
      return absl::InternalError(message);
  }
}

absl::StatusOr<Driver> BindDriver(PFN_cuGetProcAddress_v11030 find, absl::string_view path) {
  Driver driver;
  Binder binder = {.find = find};
#define DAVIT_CUDA_BIND(name, version) binder.Bind("cu" #name, version, driver.name);
  DAVIT_CUDA_REQUIRED_FUNCTIONS(DAVIT_CUDA_BIND)
  if (binder.is_stub) return StubError(path);
  if (binder.missing != nullptr) {
    return Unavailable(absl::StrCat(path, " lacks ", binder.missing), kUpdateDriver);
  }
  DAVIT_CUDA_POOL_FUNCTIONS(DAVIT_CUDA_BIND)
  driver.has_pools = std::exchange(binder.missing, nullptr) == nullptr;
  DAVIT_CUDA_GRAPH_FUNCTIONS(DAVIT_CUDA_BIND)
  driver.has_graphs = std::exchange(binder.missing, nullptr) == nullptr;
  DAVIT_CUDA_LINK_FUNCTIONS(DAVIT_CUDA_BIND)
  driver.has_linker = std::exchange(binder.missing, nullptr) == nullptr;
  DAVIT_CUDA_BIND(FuncGetParamInfo, 12040)
  DAVIT_CUDA_BIND(LaunchKernelEx, 11060)
  DAVIT_RETURN_IF_ERROR(Initialize(driver, path));
  // An older driver has a function of this name with other parameters.
  if (driver.version >= 12030) DAVIT_CUDA_BIND(GraphAddDependencies, 12030)
#undef DAVIT_CUDA_BIND
  return driver;
}

absl::StatusOr<Driver> LoadDriver(const char* library) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const absl::string_view reason = OrEmpty(dlerror());
    const bool absent =
        absl::StartsWith(reason, library) && absl::StrContains(reason, "No such file");
    return Unavailable(absent ? absl::StrCat(library, " was not found")
                              : absl::StrCat(library, " did not load (", reason, ")"),
                       "Install the NVIDIA driver");
  }
  void* find = dlsym(handle, "cuGetProcAddress");
  if (find == nullptr) return Unavailable(absl::StrCat(library, " is too old"), kUpdateDriver);
  Dl_info found = {};
  return BindDriver(reinterpret_cast<PFN_cuGetProcAddress_v11030>(find),
                    dladdr(find, &found) != 0 ? found.dli_fname : library);
}

absl::StatusOr<const Driver*> SystemDriver() {
  // A driver that never started is still missing in a child, but one that did is unsafe there.
  static const absl::StatusOr<Driver>& driver =
      *std::make_unique<absl::StatusOr<Driver>>(LoadDriver("libcuda.so.1")).release();
  if (!driver.ok()) return driver.status();
  DAVIT_RETURN_IF_ERROR(CheckNotForked());
  return &*driver;
}

absl::Status CheckNotForked() {
  if (!forked_after_use.load(std::memory_order_relaxed)) return absl::OkStatus();
  return Unavailable("CUDA does not work in a process that was forked after its first use",
                     "Fork before that, or exec in the child");
}

absl::Status Unavailable(absl::string_view cause, absl::string_view remedy) {
  return absl::UnavailableError(
      absl::StrCat("cuda: ", cause, ". ", remedy, ", or set DAVIT_BACKEND=null."));
}

absl::Status NoGpuError() {
  return Unavailable("the driver found no GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES");
}

}  // namespace davit::cuda
