// The errors of the driver's compiler.

#ifndef DAVIT_BACKENDS_CUDA_COMPILER_LOG_H_
#define DAVIT_BACKENDS_CUDA_COMPILER_LOG_H_

#include <array>
#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/cuda/driver.h"

namespace davit::cuda {

// Outlives the call, or the linker, that is given its options.
class CompilerLog {
 public:
  static constexpr unsigned kOptionCount = 2;

  CompilerLog() = default;
  CompilerLog(const CompilerLog&) = delete;
  CompilerLog& operator=(const CompilerLog&) = delete;

  CUjit_option* options() { return options_.data(); }
  void** values() { return values_.data(); }

  absl::Status AppendedTo(const absl::Status& status) const {
    const absl::string_view text = absl::StripAsciiWhitespace(text_.c_str());
    if (status.ok() || text.empty()) return status;
    return {status.code(), absl::StrCat(status.message(), "\n", text)};
  }

 private:
  static constexpr size_t kBytes = 16 << 10;

  std::string text_ = std::string(kBytes, '\0');
  std::array<CUjit_option, kOptionCount> options_ = {CU_JIT_ERROR_LOG_BUFFER,
                                                     CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number in the pointer's place.
  std::array<void*, kOptionCount> values_ = {text_.data(), reinterpret_cast<void*>(kBytes)};
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_COMPILER_LOG_H_
