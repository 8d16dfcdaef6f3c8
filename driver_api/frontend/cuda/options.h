// A host's options for CUDA C++: those that Davit acts on, and those that NVRTC gets.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_OPTIONS_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_OPTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "davit/davit.h"
#include "driver_api/frontend/cuda/package.h"

namespace davit::driver {

// For reflection. It is that of `null` too, so that most programs compile once.
inline constexpr const char* kDefaultCudaArchitecture = "sm_90";

struct CudaArchitecture {
  uint32_t number = 0;  // 90.
  std::string suffix;   // "a" in sm_90a.
};

// Takes "sm_90a" or "compute_90a".
absl::StatusOr<CudaArchitecture> ParseCudaArchitecture(absl::string_view name);

// For an option that takes no value. Its names have no leading dashes.
bool HasOption(const CudaPackage& package, absl::string_view long_name,
               absl::string_view short_name);
// Whether it would optimise a compile for debugging, thin its information, or hide or refuse the
// warnings that the checker reads.
bool ConflictsWithChecking(absl::string_view option);

struct CudaRequest {
  CudaPackage package;  // With no files yet.
  std::vector<std::string> include_folders;
  std::vector<std::string> pre_includes;
};

// The arrays of `desc` have been checked.
absl::StatusOr<CudaRequest> ReadCudaRequest(const DavitProgramDesc& desc);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_OPTIONS_H_
