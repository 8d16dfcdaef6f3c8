#include "backends/cuda/clock.h"

#include "base/status.h"

namespace davit::cuda {
namespace {

constexpr const char* kClockPtx = R"(
.version 6.0
.target sm_70
.address_size 64

.visible .entry davit_timestamp(.param .u64 target) {
  .reg .u64 %address, %time;
  mov.u64 %time, %globaltimer;
  ld.param.u64 %address, [target];
  st.u64 [%address], %time;
  ret;
}
)";

}  // namespace

absl::StatusOr<const Function*> Clock::Kernel() {
  const absl::MutexLock lock(&mutex_);
  if (!function_) {
    DAVIT_ASSIGN_OR_RETURN(function_, Function::Load(context_, kClockPtx, "davit_timestamp"));
  }
  return &*function_;
}

}  // namespace davit::cuda
