// The compiled programs of one device, in memory and on disk.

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
#include "backends/common/stored_code.h"
#include "base/disk/store.h"
#include "base/fingerprint.h"
#include "base/once_cache.h"

namespace davit::backend {

// Covers all that compiled code can depend on, and nothing of SPIR-V that serves messages alone
// unless it is checked.
Fingerprint PipelineKey(const Program& program, absl::string_view target);

// The key leaves out the paths of the source files, so that a kernel is found after it has moved.
StoredCode PlaceOnDisk(const Program& program, std::shared_ptr<CodeStore> disk);

class PipelineCache {
 public:
  using Result = absl::StatusOr<std::shared_ptr<Executable>>;
  using Compiler = absl::FunctionRef<Result(const Program&)>;
  using Restorer = absl::FunctionRef<std::shared_ptr<Executable>(const Program&)>;

  // `target` names what the code is for: the architecture and the driver's version.
  PipelineCache(size_t capacity, std::string target, disk::Store store = {})
      : target_(std::move(target)),
        executables_(capacity),
        disk_(std::make_shared<CodeStore>(std::move(store))) {}

  // Once for a key, however many threads ask, calls `restore`, and `compile` if that gives null.
  // Both get the program with its place on disk.
  Result GetOrCompile(const Program& program, Restorer restore, Compiler compile);

  uint64_t compiles() const { return compiles_.value(); }
  uint64_t hits() const { return hits_.value(); }  // In memory.
  const CodeStore& on_disk() const { return *disk_; }

 private:
  const std::string target_;
  OnceCache<Executable> executables_;
  const std::shared_ptr<CodeStore> disk_;
  Counter compiles_;
  Counter hits_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_PIPELINE_CACHE_H_
