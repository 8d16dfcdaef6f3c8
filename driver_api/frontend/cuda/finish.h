// NVRTC's PTX, made into what Davit keeps.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_FINISH_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_FINISH_H_

#include <string>

#include "absl/strings/string_view.h"
#include "driver_api/frontend/cuda/package.h"

namespace davit::driver {

// Takes out the probes, gives files back their paths, and writes in --maxrregcount, which NVRTC
// itself only hands to ptxas.
std::string FinishPtx(absl::string_view ptx, const CudaPackage& package, bool is_for_debugging);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_FINISH_H_
