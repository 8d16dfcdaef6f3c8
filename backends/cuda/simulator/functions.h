// The driver's functions that the simulator has. cuName is Name here, which keeps clear of the
// renaming macros in cuda.h; it is exported under the real driver's symbol.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_FUNCTIONS_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_FUNCTIONS_H_

#include <cuda.h>  // IWYU pragma: export
#include <cudaTypedefs.h>

#include <cstddef>
#include <type_traits>

#if CUDA_VERSION < 12030
struct CUgraphEdgeData_st {
  unsigned char from_port;
  unsigned char to_port;
  unsigned char type;
  unsigned char reserved[5];  // NOLINT(modernize-avoid-c-arrays)
};
using CUgraphEdgeData = CUgraphEdgeData_st;
using PFN_cuGraphAddDependencies_v12030 = CUresult (*)(CUgraph, const CUgraphNode*,
                                                       const CUgraphNode*, const CUgraphEdgeData*,
                                                       size_t);
#endif
#if CUDA_VERSION < 12040
using PFN_cuFuncGetParamInfo_v12040 = CUresult (*)(CUfunction, size_t, size_t*, size_t*);
#endif

// Each with the version of its typedef and the suffix of its symbol.
#define DAVIT_SIMULATED_FUNCTIONS(X)                     \
  X(CtxCreate, 3020, "_v2")                              \
  X(CtxDestroy, 4000, "_v2")                             \
  X(CtxEnablePeerAccess, 4000, "")                       \
  X(CtxGetCurrent, 4000, "")                             \
  X(CtxGetDevice, 2000, "")                              \
  X(CtxGetStreamPriorityRange, 5050, "")                 \
  X(CtxPopCurrent, 4000, "_v2")                          \
  X(CtxPushCurrent, 4000, "_v2")                         \
  X(CtxSetCurrent, 4000, "")                             \
  X(CtxSynchronize, 2000, "")                            \
  X(DeviceCanAccessPeer, 4000, "")                       \
  X(DeviceGet, 2000, "")                                 \
  X(DeviceGetAttribute, 2000, "")                        \
  X(DeviceGetCount, 2000, "")                            \
  X(DeviceGetName, 2000, "")                             \
  X(DeviceGetPCIBusId, 4010, "")                         \
  X(DeviceGetUuid, 11040, "_v2")                         \
  X(DevicePrimaryCtxGetState, 7000, "")                  \
  X(DevicePrimaryCtxRelease, 11000, "_v2")               \
  X(DevicePrimaryCtxReset, 11000, "_v2")                 \
  X(DevicePrimaryCtxRetain, 7000, "")                    \
  X(DeviceTotalMem, 3020, "_v2")                         \
  X(DriverGetVersion, 2020, "")                          \
  X(EventCreate, 2000, "")                               \
  X(EventDestroy, 4000, "_v2")                           \
  X(EventElapsedTime, 2000, "")                          \
  X(EventQuery, 2000, "")                                \
  X(EventRecord, 2000, "")                               \
  X(EventSynchronize, 2000, "")                          \
  X(FuncGetAttribute, 2020, "")                          \
  X(FuncGetParamInfo, 12040, "")                         \
  X(FuncSetAttribute, 9000, "")                          \
  X(GetErrorName, 6000, "")                              \
  X(GetErrorString, 6000, "")                            \
  X(GetProcAddress, 11030, "")                           \
  X(GraphAddDependencies, 12030, "_v2")                  \
  X(GraphAddKernelNode, 10000, "")                       \
  X(GraphAddMemcpyNode, 10000, "")                       \
  X(GraphAddMemsetNode, 10000, "")                       \
  X(GraphCreate, 10000, "")                              \
  X(GraphDestroy, 10000, "")                             \
  X(GraphExecDestroy, 10000, "")                         \
  X(GraphExecKernelNodeSetParams, 10010, "")             \
  X(GraphExecMemcpyNodeSetParams, 10020, "")             \
  X(GraphExecMemsetNodeSetParams, 10020, "")             \
  X(GraphInstantiateWithFlags, 11040, "")                \
  X(GraphKernelNodeSetAttribute, 11000, "")              \
  X(GraphLaunch, 10000, "")                              \
  X(Init, 2000, "")                                      \
  X(LaunchCooperativeKernel, 9000, "")                   \
  X(LaunchKernel, 4000, "")                              \
  X(LaunchKernelEx, 11060, "")                           \
  X(LinkAddData, 6050, "_v2")                            \
  X(LinkComplete, 5050, "")                              \
  X(LinkCreate, 6050, "_v2")                             \
  X(LinkDestroy, 5050, "")                               \
  X(MemAlloc, 3020, "_v2")                               \
  X(MemAllocFromPoolAsync, 11020, "")                    \
  X(MemAllocHost, 3020, "_v2")                           \
  X(MemAllocManaged, 6000, "")                           \
  X(MemFree, 3020, "_v2")                                \
  X(MemFreeAsync, 11020, "")                             \
  X(MemFreeHost, 2000, "")                               \
  X(MemGetInfo, 3020, "_v2")                             \
  X(MemHostAlloc, 2020, "")                              \
  X(MemPoolCreate, 11020, "")                            \
  X(MemPoolDestroy, 11020, "")                           \
  X(MemPoolGetAttribute, 11020, "")                      \
  X(MemPoolSetAccess, 11020, "")                         \
  X(MemPoolSetAttribute, 11020, "")                      \
  X(MemPoolTrimTo, 11020, "")                            \
  X(MemcpyAsync, 4000, "")                               \
  X(MemcpyDtoDAsync, 3020, "_v2")                        \
  X(MemcpyDtoH, 3020, "_v2")                             \
  X(MemcpyDtoHAsync, 3020, "_v2")                        \
  X(MemcpyHtoD, 3020, "_v2")                             \
  X(MemcpyHtoDAsync, 3020, "_v2")                        \
  X(MemcpyPeerAsync, 4000, "")                           \
  X(MemsetD16Async, 3020, "")                            \
  X(MemsetD32Async, 3020, "")                            \
  X(MemsetD8Async, 3020, "")                             \
  X(ModuleGetFunction, 2000, "")                         \
  X(ModuleGetGlobal, 3020, "_v2")                        \
  X(ModuleLoadData, 2000, "")                            \
  X(ModuleLoadDataEx, 2010, "")                          \
  X(ModuleUnload, 2000, "")                              \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050, "") \
  X(PointerGetAttributes, 7000, "")                      \
  X(StreamCreate, 2000, "")                              \
  X(StreamCreateWithPriority, 5050, "")                  \
  X(StreamDestroy, 4000, "_v2")                          \
  X(StreamGetCtx, 9020, "")                              \
  X(StreamGetFlags, 5050, "")                            \
  X(StreamGetPriority, 5050, "")                         \
  X(StreamQuery, 2000, "")                               \
  X(StreamSynchronize, 2000, "")                         \
  X(StreamWaitEvent, 3020, "")                           \
  X(ThreadExchangeStreamCaptureMode, 10010, "")

namespace davit::cuda::simulator {

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DAVIT_SIMULATOR_DECLARE(name, version, suffix) \
  std::remove_pointer_t<PFN_cu##name##_v##version> name __asm__("cu" #name suffix);
// NOLINTEND(bugprone-macro-parentheses)
DAVIT_SIMULATED_FUNCTIONS(DAVIT_SIMULATOR_DECLARE)
#undef DAVIT_SIMULATOR_DECLARE
#pragma GCC visibility pop

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_FUNCTIONS_H_
