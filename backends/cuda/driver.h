// The CUDA driver, opened at run time.

#ifndef DAVIT_BACKENDS_CUDA_DRIVER_H_
#define DAVIT_BACKENDS_CUDA_DRIVER_H_

#include <cuda.h>  // IWYU pragma: export
#include <cudaTypedefs.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Each function with the version of its typedef, which is the version to ask the driver for.
#define DAVIT_CUDA_REQUIRED_FUNCTIONS(X)             \
  X(GetErrorName, 6000)                              \
  X(GetErrorString, 6000)                            \
  X(Init, 2000)                                      \
  X(DriverGetVersion, 2020)                          \
  X(DeviceGet, 2000)                                 \
  X(DeviceGetAttribute, 2000)                        \
  X(DeviceGetCount, 2000)                            \
  X(DeviceGetName, 2000)                             \
  X(DeviceGetUuid, 11040)                            \
  X(DeviceGetPCIBusId, 4010)                         \
  X(DeviceCanAccessPeer, 4000)                       \
  X(DeviceTotalMem, 3020)                            \
  X(DevicePrimaryCtxRetain, 7000)                    \
  X(DevicePrimaryCtxRelease, 11000)                  \
  X(CtxGetCurrent, 4000)                             \
  X(CtxPushCurrent, 4000)                            \
  X(CtxPopCurrent, 4000)                             \
  X(ModuleLoadDataEx, 2010)                          \
  X(ModuleGetFunction, 2000)                         \
  X(ModuleGetGlobal, 3020)                           \
  X(ModuleUnload, 2000)                              \
  X(FuncGetAttribute, 2020)                          \
  X(FuncSetAttribute, 9000)                          \
  X(LaunchKernel, 4000)                              \
  X(LaunchCooperativeKernel, 9000)                   \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  X(StreamCreateWithPriority, 5050)                  \
  X(StreamGetCtx, 9020)                              \
  X(StreamGetPriority, 5050)                         \
  X(StreamCreate, 2000)                              \
  X(StreamDestroy, 4000)                             \
  X(StreamQuery, 2000)                               \
  X(StreamSynchronize, 2000)                         \
  X(StreamWaitEvent, 3020)                           \
  X(ThreadExchangeStreamCaptureMode, 10010)          \
  X(EventCreate, 2000)                               \
  X(EventDestroy, 4000)                              \
  X(EventQuery, 2000)                                \
  X(EventRecord, 2000)                               \
  X(EventSynchronize, 2000)                          \
  X(MemAlloc, 3020)                                  \
  X(MemAllocManaged, 6000)                           \
  X(MemGetInfo, 3020)                                \
  X(PointerGetAttributes, 7000)                      \
  X(MemFree, 3020)                                   \
  X(MemHostAlloc, 2020)                              \
  X(MemFreeHost, 2000)                               \
  X(MemcpyAsync, 4000)                               \
  X(MemcpyPeerAsync, 4000)                           \
  X(MemsetD8Async, 3020)                             \
  X(MemsetD16Async, 3020)                            \
  X(MemsetD32Async, 3020)

// Optional: without any one of these, device memory comes from MemAlloc.
#define DAVIT_CUDA_POOL_FUNCTIONS(X) \
  X(MemPoolCreate, 11020)            \
  X(MemPoolDestroy, 11020)           \
  X(MemPoolGetAttribute, 11020)      \
  X(MemPoolSetAccess, 11020)         \
  X(MemPoolSetAttribute, 11020)      \
  X(MemPoolTrimTo, 11020)            \
  X(MemAllocFromPoolAsync, 11020)    \
  X(MemFreeAsync, 11020)

// Optional: without any one of these, libdavit submits a prepared list command by command.
#define DAVIT_CUDA_GRAPH_FUNCTIONS(X)    \
  X(GraphCreate, 10000)                  \
  X(GraphDestroy, 10000)                 \
  X(GraphAddKernelNode, 10000)           \
  X(GraphAddMemcpyNode, 10000)           \
  X(GraphAddMemsetNode, 10000)           \
  X(GraphKernelNodeSetAttribute, 11000)  \
  X(GraphInstantiateWithFlags, 11040)    \
  X(GraphExecDestroy, 10000)             \
  X(GraphExecKernelNodeSetParams, 10010) \
  X(GraphExecMemcpyNodeSetParams, 10020) \
  X(GraphExecMemsetNodeSetParams, 10020) \
  X(GraphLaunch, 10000)

// Optional: without any one of these, the driver compiles PTX as it loads it, and gives no binary.
#define DAVIT_CUDA_LINK_FUNCTIONS(X) \
  X(LinkCreate, 6050)                \
  X(LinkAddData, 6050)               \
  X(LinkComplete, 5050)              \
  X(LinkDestroy, 5050)

struct CUgraphEdgeData_st;

namespace davit::cuda {

// CUgraphEdgeData, which the headers lack before CUDA 12.3.
struct GraphEdge {
  uint8_t from_port = 0;
  uint8_t to_port = 0;
  uint8_t type = 0;
  std::array<uint8_t, 5> reserved = {};
};
inline constexpr GraphEdge kProgrammaticEdge = {.from_port = 1, .type = 1};

// cuName is the member Name, which keeps clear of the renaming macros in cuda.h.
struct Driver {
  // "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
  std::string Describe(CUresult result) const;
  // "cuda: could not ACTION: ...", under the nearest canonical code; or OK.
  absl::Status ToStatus(CUresult result, absl::string_view action) const;

#define DAVIT_CUDA_DECLARE(name, version) PFN_cu##name##_v##version name = nullptr;
  DAVIT_CUDA_REQUIRED_FUNCTIONS(DAVIT_CUDA_DECLARE)
  DAVIT_CUDA_POOL_FUNCTIONS(DAVIT_CUDA_DECLARE)
  DAVIT_CUDA_GRAPH_FUNCTIONS(DAVIT_CUDA_DECLARE)
  DAVIT_CUDA_LINK_FUNCTIONS(DAVIT_CUDA_DECLARE)
#undef DAVIT_CUDA_DECLARE
  // Null before CUDA 12.4, whose headers are the first to declare it.
  CUresult (*FuncGetParamInfo)(CUfunction, size_t index, size_t* offset, size_t* bytes) = nullptr;
  // Without these, no kernel starts early: in a stream before CUDA 11.6, or in a graph before 12.3.
  PFN_cuLaunchKernelEx_v11060 LaunchKernelEx = nullptr;
  CUresult (*GraphAddDependencies)(CUgraph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData_st* edges, size_t count) = nullptr;

  bool has_pools = false;
  bool has_graphs = false;
  bool has_linker = false;
  int version = 0;  // 12040 for CUDA 12.4.
};

// These two give an initialised driver, or fail as unavailable and say how to go on. `path` serves
// messages. A library that has been opened is never closed.
absl::StatusOr<Driver> BindDriver(PFN_cuGetProcAddress_v11030 find, absl::string_view path);
absl::StatusOr<Driver> LoadDriver(const char* library);

// libcuda.so.1, loaded by the first call. It is never destroyed, so objects may end at any time.
absl::StatusOr<const Driver*> SystemDriver();

// Fails in a child that was forked after a driver was bound, where no call to it is safe.
absl::Status CheckNotForked();

// "cuda: CAUSE. REMEDY, or set DAVIT_BACKEND=null ...".
absl::Status Unavailable(absl::string_view cause, absl::string_view remedy);
absl::Status NoGpuError();

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_DRIVER_H_
