#include "backends/cuda/crew.h"

#include <atomic>
#include <cstdint>

#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::cuda {

absl::Status RunCrew(Context& context, ThreadPool& threads, size_t size,
                     absl::FunctionRef<absl::Status(size_t member)> work) {
  if (size <= 1) return work(0);
  std::atomic<DavitError*> first_failure = nullptr;
  const auto run = [&](size_t member) {
    DavitError* failure = AtBoundary([&] {
      const CurrentContext current(context);
      DAVIT_RETURN_IF_ERROR(current.status());
      return work(member);
    });
    DavitError* none = nullptr;
    if (failure != nullptr && !first_failure.compare_exchange_strong(none, failure)) {
      failure->destroy(failure);
    }
  };
  std::atomic<size_t> joined = 0;
  threads.Share(static_cast<uint32_t>(size - 1), [&] { run(0); }, [&] { run(++joined); });
  return TakeError(first_failure);
}

}  // namespace davit::cuda
