#include "backends/null/residency.h"

#include <algorithm>

#include "backends/null/executor/step.h"
#include "base/checked.h"

namespace davit::null {

uint64_t ResidentWorkgroups(uint32_t invocations, uint64_t shared_bytes) {
  constexpr uint64_t kMultiprocessors = 132;
  constexpr uint64_t kWorkgroupsEach = 32;
  constexpr uint64_t kSubgroupsEach = 64;
  constexpr uint64_t kSharedBytesEach = 228 << 10;
  constexpr uint64_t kSharedBytesReserved = 1 << 10;  // For each workgroup.
  const uint64_t by_shared = kSharedBytesEach / (RoundUp(shared_bytes, 128) + kSharedBytesReserved);
  const uint64_t by_size = kSubgroupsEach / DivideRoundingUp(invocations, kSubgroupSize);
  return kMultiprocessors * std::min({kWorkgroupsEach, by_size, std::max<uint64_t>(by_shared, 1)});
}

}  // namespace davit::null
