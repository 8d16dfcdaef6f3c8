#include <cstddef>
#include <cstdint>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/observer.h"
#include "backends/null/executor/step.h"

namespace davit::null {
namespace {

template <bool kHasResult>
const Step* CallObserver(const Step* step, Workgroup& workgroup) {
  const Lanes<uint8_t> condition(workgroup, step[1].operands[0]);
  const Step* next = step + 2 + step[1].detail;
  Masks lanes;
  Mask any = 0;
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    Mask chosen = workgroup.active[subgroup];
    if (chosen != 0) {
      chosen &= TrueLanes(condition.Of(subgroup));
      if (kHasResult) Splat(uint32_t{0}, Lanes<uint32_t>(workgroup, step->result).Of(subgroup));
    }
    lanes[subgroup] = chosen;
    any |= chosen;
  }
  if (any == 0) return next;
  Watch& watch = *workgroup.watch;
  watch.verdict = watch.observer->Check({step, workgroup, {lanes.data(), workgroup.subgroups}});
  watch.next = next;
  return watch.verdict == Observer::Verdict::kGoOn ? next : nullptr;
}

}  // namespace

Handler CheckHandler(bool has_result) {
  return has_result ? CallObserver<true> : CallObserver<false>;
}

}  // namespace davit::null
