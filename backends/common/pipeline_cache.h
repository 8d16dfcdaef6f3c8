// The compiled programs of one device, in memory.

#ifndef DAVIT_BACKENDS_COMMON_PIPELINE_CACHE_H_
#define DAVIT_BACKENDS_COMMON_PIPELINE_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/counter.h"
#include "backends/common/objects.h"
#include "backends/common/program.h"
#include "base/fingerprint.h"
#include "base/once_cache.h"

namespace davit::backend {

// Covers all that compiled code can depend on, and nothing that serves messages alone.
Fingerprint PipelineKey(const Program& program, absl::string_view target);

class PipelineCache {
 public:
  using Result = absl::StatusOr<std::shared_ptr<Executable>>;

  // `target` names what the code is for: the architecture and the driver's version.
  PipelineCache(size_t capacity, std::string target)
      : target_(std::move(target)), executables_(capacity) {}

  // Calls `compile` once for a key, however many threads ask.
  Result GetOrCompile(const Program& program, absl::FunctionRef<Result()> compile);

  uint64_t compiles() const { return compiles_.value(); }
  uint64_t hits() const { return hits_.value(); }

 private:
  const std::string target_;
  OnceCache<Executable> executables_;
  Counter compiles_;
  Counter hits_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_PIPELINE_CACHE_H_
