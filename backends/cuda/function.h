// One kernel, loaded on the device.

#ifndef DAVIT_BACKENDS_CUDA_FUNCTION_H_
#define DAVIT_BACKENDS_CUDA_FUNCTION_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/cuda/context.h"

namespace davit::cuda {

class Function {
 public:
  struct Shape {
    std::array<uint32_t, 3> grid = {1, 1, 1};  // Within the hardware's limits.
    std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
    uint32_t dynamic_shared_bytes = 0;
  };

  // `image` is PTX or a cubin. An error carries the compiler's log.
  static absl::StatusOr<Function> Load(Context& context, const std::string& image,
                                       const std::string& entry);

  CUfunction handle() const { return handle_; }
  uint32_t max_dynamic_shared_bytes() const { return max_dynamic_shared_bytes_; }

 private:
  Function(Context& context, CUmodule module) : module_(module, {&context}) {}

  Owned<CUmodule, &Driver::ModuleUnload> module_;
  CUfunction handle_ = nullptr;
  uint32_t max_dynamic_shared_bytes_ = 0;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_FUNCTION_H_
