#include "driver_api/frontend/deep_stack.h"

#include <pthread.h>

#include <cstddef>
#include <exception>

#include "absl/cleanup/cleanup.h"
#include "base/float_environment.h"

namespace davit::driver {
namespace {

// Address space, not memory: only the pages that are reached are backed.
constexpr size_t kDeepStackBytes = size_t{256} << 20;
// What is settled for where address space is rationed.
constexpr size_t kLeastStackBytes = size_t{32} << 20;

struct DeepJob {
  absl::FunctionRef<absl::Status()> work;
  absl::Status status;
  std::exception_ptr exception;
};

void* RunDeepJob(void* argument) {
  DeepJob& job = *static_cast<DeepJob*>(argument);
  // A thread inherits its creator's rounding and flushing, and glslang folds constants.
  const DefaultFloatEnvironment environment;
  try {
    job.status = job.work();
  } catch (...) {
    job.exception = std::current_exception();
  }
  return nullptr;
}

}  // namespace

absl::Status OnDeepStack(absl::FunctionRef<absl::Status()> work) {
  DeepJob job = {.work = work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const absl::Cleanup destroy = [&] { pthread_attr_destroy(&attributes); };
  for (size_t bytes = kDeepStackBytes; bytes >= kLeastStackBytes; bytes /= 2) {
    pthread_t thread = {};
    pthread_attr_setstacksize(&attributes, bytes);
    if (pthread_create(&thread, &attributes, RunDeepJob, &job) != 0) continue;
    pthread_join(thread, nullptr);
    if (job.exception) std::rethrow_exception(job.exception);
    return job.status;
  }
  return absl::ResourceExhaustedError(
      "cannot start a thread to compile on; the process is out of threads or address space");
}

}  // namespace davit::driver
