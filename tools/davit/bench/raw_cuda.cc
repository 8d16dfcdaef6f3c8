#include "tools/davit/bench/raw_cuda.h"

#include <dlfcn.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tools/davit/errors.h"

namespace davit::cli {

void* FindCudaSymbol(const char* name) {
  // Never closed: the driver has threads of its own.
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (kDriver == nullptr)
    throw Failure("the baselines need libcuda.so.1, which could not be opened");
  void* symbol = dlsym(kDriver, name);
  if (symbol == nullptr) {
    throw Failure(absl::StrCat("libcuda.so.1 lacks ", name, "; update the NVIDIA driver"));
  }
  return symbol;
}

void ThrowCudaError(const char* name, int result) {
  const char* text = nullptr;
  reinterpret_cast<int (*)(int, const char**)>(FindCudaSymbol("cuGetErrorString"))(result, &text);
  throw Failure(absl::StrCat("the baseline's ", name, " failed with error ", result, ": ",
                             text != nullptr ? text : "unknown"));
}

}  // namespace davit::cli
