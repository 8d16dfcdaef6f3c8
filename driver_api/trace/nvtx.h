// Ranges and marks in NVTX's "davit" domain, for NVIDIA's profilers.

#ifndef DAVIT_DRIVER_API_TRACE_NVTX_H_
#define DAVIT_DRIVER_API_TRACE_NVTX_H_

namespace davit::driver::trace::nvtx {

// The first call loads the profiler's library, if there is one. False in a build without NVTX.
bool IsAttached();

// These do nothing unless a profiler is attached. A thread's ranges nest.
void Push(const char* name);
void Pop();
void Mark(const char* name);

}  // namespace davit::driver::trace::nvtx

#endif  // DAVIT_DRIVER_API_TRACE_NVTX_H_
