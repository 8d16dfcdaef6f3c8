// The `code` of DAVIT_FORMAT_CUDA: all that a compile needs besides the toolkit.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_PACKAGE_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_PACKAGE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Hosts store these, so a change here takes a new version in package.cc, and a reader for the old.
struct CudaPackage {
  // Never empty. The first is the source, and the rest are headers that NVRTC finds by `path`.
  std::vector<SourceFile> files;
  std::vector<std::string> options;  // For NVRTC, as they are.
  std::vector<std::string> instances;
  std::string architecture;  // Empty if it follows the device.
  bool relocatable = false;
};

// Whether the bytes begin as a package does, which no C++ does.
bool IsPackage(absl::string_view bytes);
std::string Pack(const CudaPackage& package);
absl::StatusOr<CudaPackage> Unpack(absl::string_view bytes);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_PACKAGE_H_
