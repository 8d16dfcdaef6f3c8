#include "backends/cuda/built_ins.h"

#include <string>

#include "absl/strings/str_format.h"
#include "backends/cuda/ptx/early_start.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

constexpr uint64_t kLargestWordMove = 64 << 10;
constexpr uint32_t kMoverThreads = 256;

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

// Its parameter is a WordMove.
constexpr const char* kMoverBody = R"(
  .reg .u64 %target, %source, %offset;
  .reg .u32 %word, %words, %index, %block, %threads;
  .reg .pred %is_past_end, %is_copy;
  ld.param.u64 %target, [move];
  ld.param.u64 %source, [move+8];
  ld.param.u32 %word, [move+16];
  ld.param.u32 %words, [move+20];
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %index, %tid.x;
  mad.lo.u32 %index, %block, %threads, %index;
  setp.ge.u32 %is_past_end, %index, %words;
  @%is_past_end ret;
  setp.ne.u64 %is_copy, %source, 0;
  mul.wide.u32 %offset, %index, 4;
  add.u64 %source, %source, %offset;
  add.u64 %target, %target, %offset;
  @%is_copy ld.global.u32 %word, [%source];
  st.global.u32 [%target], %word;
  ret;
)";

std::string MoverPtx(bool may_start_early) {
  return absl::StrFormat(
      "%s\n.address_size 64\n.visible .entry davit_move_words(.param .align 8 .b8 move[%d]) "
      "{\n%s%s}\n",
      may_start_early ? ".version 7.8\n.target sm_90" : ".version 6.0\n.target sm_70",
      sizeof(WordMove), may_start_early ? ptx::kWaitForPredecessors : "", kMoverBody);
}

}  // namespace

std::optional<WordMove> WordMove::OfCopy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) {
  if (bytes > kLargestWordMove || (target | source | bytes) % 4 != 0) return std::nullopt;
  return WordMove{.target = target, .source = source, .words = static_cast<uint32_t>(bytes / 4)};
}

std::optional<WordMove> WordMove::OfFill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                                         uint32_t pattern_bytes) {
  for (uint32_t bits = 8 * pattern_bytes; bits < 32; bits *= 2) pattern |= pattern << bits;
  std::optional<WordMove> move = OfCopy(target, /*source=*/0, bytes);
  if (move) move->pattern = pattern;
  return move;
}

absl::StatusOr<const Function*> BuiltIns::Timestamp() {
  const absl::MutexLock lock(&mutex_);
  if (!timestamp_) {
    DAVIT_ASSIGN_OR_RETURN(timestamp_, Function::Load(context_, kClockPtx, "davit_timestamp"));
  }
  return &*timestamp_;
}

absl::StatusOr<const Function*> BuiltIns::Mover() {
  const absl::MutexLock lock(&mutex_);
  if (!mover_) {
    const std::string text = MoverPtx(ptx::CanStartEarly(context_.properties().architecture));
    DAVIT_ASSIGN_OR_RETURN(mover_, Function::Load(context_, text, "davit_move_words"));
  }
  return &*mover_;
}

absl::Status BuiltIns::Encode(WordMove move, Sink& sink) {
  DAVIT_ASSIGN_OR_RETURN(const Function* mover, Mover());
  void* argument = &move;
  return sink.Launch({.function = mover->handle(),
                      .shape = {.grid = {(move.words + kMoverThreads - 1) / kMoverThreads, 1, 1},
                                .workgroup_size = {kMoverThreads, 1, 1}},
                      .may_start_early = ptx::CanStartEarly(context_.properties().architecture),
                      .arguments = &argument});
}

}  // namespace davit::cuda
