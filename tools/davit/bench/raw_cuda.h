// The CUDA driver, called directly. It is declared here and opened at run time, so the command
// builds without the Toolkit and starts without the driver.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_RAW_CUDA_H_
#define DAVIT_TOOLS_DAVIT_BENCH_RAW_CUDA_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace davit::cli {

// Gives the symbol, or throws.
void* FindCudaSymbol(const char* name);
[[noreturn]] void ThrowCudaError(const char* name, int result);

// One of the driver's functions. Its arguments are those of the versioned symbol in cuda.h.
template <typename... Arguments>
class CudaFunction {
 public:
  explicit CudaFunction(const char* name)
      : name_(name), function_(reinterpret_cast<int (*)(Arguments...)>(FindCudaSymbol(name))) {}

  // Throws if it fails.
  void operator()(Arguments... arguments) const {
    if (const int result = function_(arguments...); result != 0) ThrowCudaError(name_, result);
  }

  // Makes this call when the last copy of the result is destroyed, and ignores its errors.
  [[nodiscard]] std::shared_ptr<void> Later(Arguments... arguments) const {
    return {nullptr, [function = function_, arguments...](void*) { function(arguments...); }};
  }

 private:
  const char* name_;
  int (*function_)(Arguments...);
};

struct RawCuda {
  using Handle = void*;
  using Address = uint64_t;

  static constexpr unsigned kNonBlockingStream = 1;

  CudaFunction<unsigned> initialize{"cuInit"};
  CudaFunction<int*, int> get_device{"cuDeviceGet"};
  CudaFunction<Handle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  CudaFunction<int> release_context{"cuDevicePrimaryCtxRelease_v2"};
  CudaFunction<Handle> push_context{"cuCtxPushCurrent_v2"};
  CudaFunction<Handle*> pop_context{"cuCtxPopCurrent_v2"};
  CudaFunction<Handle*, const void*> load_module{"cuModuleLoadData"};
  CudaFunction<Handle> unload_module{"cuModuleUnload"};
  CudaFunction<Handle*, Handle, const char*> get_function{"cuModuleGetFunction"};
  CudaFunction<Handle*, unsigned> create_stream{"cuStreamCreate"};
  CudaFunction<Handle> destroy_stream{"cuStreamDestroy_v2"};
  CudaFunction<Handle> synchronize{"cuStreamSynchronize"};
  CudaFunction<Address*, size_t> allocate{"cuMemAlloc_v2"};
  CudaFunction<Address> free{"cuMemFree_v2"};
  CudaFunction<Address, const void*, size_t, Handle> upload{"cuMemcpyHtoDAsync_v2"};
  CudaFunction<void*, Address, size_t, Handle> download{"cuMemcpyDtoHAsync_v2"};
  // Function, grid, block, shared bytes, stream, arguments, extra.
  CudaFunction<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
               void**, void**>
      launch{"cuLaunchKernel"};
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_RAW_CUDA_H_
