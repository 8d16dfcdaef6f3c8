// One package through NVRTC, with the retries that files written for nvcc need.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_COMPILE_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_COMPILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "driver_api/frontend/cuda/nvrtc.h"
#include "driver_api/frontend/cuda/package.h"

namespace davit::driver {

struct CudaBuild {
  std::string architecture;  // "compute_90" for PTX alone, or "sm_90" for a cubin too.
  bool relocatable = false;
  bool fast_math = false;
  bool checked = false;
};

// The symbols of an instance or a probed kernel.
struct CudaKernelSymbols {
  std::string expression;
  std::string symbol;
  std::string probe;  // Empty if it has none.
};

struct CudaOutput {
  std::string ptx;
  std::string cubin;
  std::string warnings;
  std::vector<CudaKernelSymbols> kernels;
};

// Keeps what one compile learns for the next. Its arguments outlive it.
class CudaCompiler {
 public:
  CudaCompiler(const Nvrtc& nvrtc, const CudaPackage& package, const CudaBuild& build);

  // Also probes the instances, and those of `kernels` that turn out to exist.
  absl::StatusOr<CudaOutput> Compile(std::vector<std::string> kernels);

 private:
  bool IsForDebugging() const;
  std::vector<std::string> Options() const;
  NvrtcJob JobFor(const std::vector<std::string>& probed) const;
  bool Relax(absl::string_view log);
  void UnfoldFaults(const std::vector<std::string>& probed, NvrtcResult& result);
  CudaOutput OutputFrom(NvrtcResult result) const;

  const Nvrtc& nvrtc_;
  const CudaPackage& package_;
  const CudaBuild& build_;
  std::vector<SourceFile> files_;  // As NVRTC gets them.
  // Each could break a file that was written for NVRTC, so it waits for an error that it cures.
  bool has_implicit_headers_ = false;
  bool defaults_to_device_ = false;
  bool skips_host_functions_ = false;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_COMPILE_H_
