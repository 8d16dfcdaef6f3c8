#include "backends/cuda/ptx/resident_loop.h"

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "backends/cuda/ptx/steering.h"

namespace davit::ptx {
namespace {

// The code below is the same for every kernel, so it is kept as text. <NAME> is a field's offset,
// or a constant. Its registers and labels start with "rl_", and clash with none of the writer's.

constexpr absl::string_view kLoopStart = R"(
	.reg .pred %rl_p, %rl_leader;
	.reg .b32 %rl_round, %rl_id<3>, %rl_count<3>, %rl_thread, %rl_blocks, %rl_seen, %rl_t<4>;
	.reg .b64 %rl_meet, %rl_grid, %rl_word, %rl_pair, %rl_left, %rl_from, %rl_to, %rl_bytes;
	.reg .b64 %rl_done, %rl_end, %rl_at, %rl_step, %rl_d;
	ld.param.u64 %rl_meet, [steering+<rendezvous>];
	ld.param.u64 %rl_grid, [steering+<indirect_grid>];
	mov.u32 %rl_blocks, %nctaid.x;
	mov.u32 %rl_t0, %tid.x;
	mov.u32 %rl_t1, %tid.y;
	mov.u32 %rl_t2, %tid.z;
	mad.lo.u32 %rl_thread, %rl_t2, <size_y>, %rl_t1;
	mad.lo.u32 %rl_thread, %rl_thread, <size_x>, %rl_t0;
	setp.eq.u32 %rl_leader, %rl_thread, 0;
	mov.u32 %rl_round, 0;
	setp.ne.u64 %rl_p, %rl_meet, 0;
	@%rl_p bra $rl_round;
	ld.global.u32 %rl_count0, [%rl_grid];
	ld.global.u32 %rl_count1, [%rl_grid+4];
	ld.global.u32 %rl_count2, [%rl_grid+8];
	bra $rl_run;
$rl_round:
)";

// A barrier for the whole grid. <action> runs in one thread, after every block has arrived and
// before any leaves. The count of arrivals wraps to zero by itself.
constexpr absl::string_view kGridBarrier = R"(
	barrier.sync 0;
	@!%rl_leader bra $rl_<name>_met;
	ld.relaxed.gpu.global.u32 %rl_seen, [%rl_meet+<generation>];
	sub.u32 %rl_t0, %rl_blocks, 1;
	atom.acq_rel.gpu.global.inc.u32 %rl_t1, [%rl_meet+<arrivals>], %rl_t0;
	setp.ne.u32 %rl_p, %rl_t1, %rl_t0;
	@%rl_p bra $rl_<name>_wait;
<action>
	add.u32 %rl_t0, %rl_seen, 1;
	st.release.gpu.global.u32 [%rl_meet+<generation>], %rl_t0;
$rl_<name>_wait:
	ld.relaxed.gpu.global.u32 %rl_t0, [%rl_meet+<generation>];
	setp.eq.u32 %rl_p, %rl_t0, %rl_seen;
	@%rl_p bra $rl_<name>_wait;
	fence.acq_rel.gpu;
$rl_<name>_met:
	barrier.sync 0;
)";

// The grid is read before the word is cleared, since the word may be part of it.
constexpr absl::string_view kDecideRound = R"(
	ld.param.u32 %rl_t0, [steering+<grid>];
	ld.param.u32 %rl_t1, [steering+<grid>+4];
	ld.param.u32 %rl_t2, [steering+<grid>+8];
	setp.ne.u64 %rl_p, %rl_grid, 0;
	@%rl_p ld.relaxed.gpu.global.u32 %rl_t0, [%rl_grid];
	@%rl_p ld.relaxed.gpu.global.u32 %rl_t1, [%rl_grid+4];
	@%rl_p ld.relaxed.gpu.global.u32 %rl_t2, [%rl_grid+8];
	st.relaxed.gpu.global.u32 [%rl_meet+<round_grid>], %rl_t0;
	st.relaxed.gpu.global.u32 [%rl_meet+<round_grid>+4], %rl_t1;
	st.relaxed.gpu.global.u32 [%rl_meet+<round_grid>+8], %rl_t2;
	mov.u32 %rl_t0, 1;
	ld.param.u64 %rl_word, [steering+<changed_word>];
	setp.ne.u64 %rl_p, %rl_word, 0;
	@%rl_p atom.relaxed.gpu.global.exch.b32 %rl_t0, [%rl_word], 0;
	setp.eq.u32 %rl_p, %rl_t0, 0;
	selp.u32 %rl_t0, %rl_round, 0, %rl_p;
	st.relaxed.gpu.global.u32 [%rl_meet+<stop>], %rl_t0;
)";

constexpr absl::string_view kFeedbackStart = R"(
	ld.relaxed.gpu.global.u32 %rl_t0, [%rl_meet+<stop>];
	ld.relaxed.gpu.global.u32 %rl_count0, [%rl_meet+<round_grid>];
	ld.relaxed.gpu.global.u32 %rl_count1, [%rl_meet+<round_grid>+4];
	ld.relaxed.gpu.global.u32 %rl_count2, [%rl_meet+<round_grid>+8];
	setp.ne.u32 %rl_p, %rl_t0, 0;
	@%rl_p ret;
	ld.param.u64 %rl_left, [steering+<feedback_count>];
	setp.eq.u32 %rl_p, %rl_round, 0;
	setp.eq.or.u64 %rl_p, %rl_left, 0, %rl_p;
	@%rl_p bra $rl_run;
	mov.u64 %rl_pair, steering;
$rl_pair:
	.pragma "nounroll";
	ld.param.u64 %rl_from, [%rl_pair+<feedback>];
	ld.param.u64 %rl_to, [%rl_pair+<feedback>+8];
	ld.param.u64 %rl_bytes, [%rl_pair+<feedback>+16];
	mov.u64 %rl_done, 0;
)";

// Copies all that is left in pieces of <width> bytes, if both addresses allow that.
constexpr absl::string_view kCopyPieces = R"(
	or.b64 %rl_d, %rl_from, %rl_to;
	and.b64 %rl_d, %rl_d, <width>-1;
	setp.ne.u64 %rl_p, %rl_d, 0;
	@%rl_p bra $rl_copied_<width>;
	and.b64 %rl_end, %rl_bytes, -<width>;
	mov.u32 %rl_t0, %ctaid.x;
	mad.lo.u32 %rl_t0, %rl_t0, <threads>, %rl_thread;
	mad.wide.u32 %rl_at, %rl_t0, <width>, %rl_done;
	mul.wide.u32 %rl_step, %rl_blocks, <threads>*<width>;
	mov.u64 %rl_done, %rl_end;
$rl_copy_<width>:
	.pragma "nounroll";
	setp.ge.u64 %rl_p, %rl_at, %rl_end;
	@%rl_p bra $rl_copied_<width>;
	add.u64 %rl_d, %rl_from, %rl_at;
	ld.global.<type> <piece>, [%rl_d];
	add.u64 %rl_d, %rl_to, %rl_at;
	st.global.<type> [%rl_d], <piece>;
	add.u64 %rl_at, %rl_at, %rl_step;
	bra $rl_copy_<width>;
$rl_copied_<width>:
)";

constexpr absl::string_view kFeedbackEnd = R"(
	add.u64 %rl_pair, %rl_pair, <pair_bytes>;
	sub.u64 %rl_left, %rl_left, 1;
	setp.ne.u64 %rl_p, %rl_left, 0;
	@%rl_p bra $rl_pair;
)";

// As a signed number, a count that is zero or past the limit is below one.
constexpr absl::string_view kGroupStart = R"(
$rl_run:
	min.s32 %rl_t0, %rl_count0, %rl_count1;
	min.s32 %rl_t0, %rl_t0, %rl_count2;
	setp.lt.s32 %rl_p, %rl_t0, 1;
	@%rl_p bra $rl_ran;
	mov.u32 %rl_id0, %ctaid.x;
	mov.u32 %rl_id1, 0;
	mov.u32 %rl_id2, 0;
$rl_group:
	.pragma "nounroll";
	setp.lt.u32 %rl_p, %rl_id0, %rl_count0;
	@%rl_p bra $rl_body;
	div.u32 %rl_t0, %rl_id0, %rl_count0;
	rem.u32 %rl_id0, %rl_id0, %rl_count0;
	add.u32 %rl_id1, %rl_id1, %rl_t0;
	div.u32 %rl_t0, %rl_id1, %rl_count1;
	rem.u32 %rl_id1, %rl_id1, %rl_count1;
	add.u32 %rl_id2, %rl_id2, %rl_t0;
	setp.ge.u32 %rl_p, %rl_id2, %rl_count2;
	@%rl_p bra $rl_ran;
$rl_body:
)";

// A thread that has left the body has not exited, so the body's barriers still count it. It joins
// each of them, voting that it is done, until all vote so.
constexpr absl::string_view kJoinBarriersUntilAllLeave = R"(
$rl_left:
	barrier.red.and.pred %rl_p, 0, 1;
	@!%rl_p bra $rl_left;
)";

constexpr absl::string_view kWaitUntilAllLeave = R"(
$rl_left:
	barrier.sync 0;
)";

constexpr absl::string_view kLoopEnd = R"(
	add.u32 %rl_id0, %rl_id0, %rl_blocks;
	bra $rl_group;
$rl_ran:
	add.u32 %rl_round, %rl_round, 1;
	ld.param.u32 %rl_t0, [steering+<rounds>];
	setp.lt.u32 %rl_p, %rl_round, %rl_t0;
	@%rl_p bra $rl_round;
	ret;
)";

void WriteFilledIn(Writer& writer, absl::string_view text) {
  const auto [x, y, z] = writer.module().workgroup_size;
  const auto number = [](size_t value) { return absl::StrCat(value); };
  writer.Append(
      absl::StrReplaceAll(text, {{"<rendezvous>", number(offsetof(Steering, rendezvous))},
                                 {"<indirect_grid>", number(offsetof(Steering, indirect_grid))},
                                 {"<changed_word>", number(offsetof(Steering, changed_word))},
                                 {"<grid>", number(offsetof(Steering, grid))},
                                 {"<rounds>", number(offsetof(Steering, rounds))},
                                 {"<feedback_count>", number(offsetof(Steering, feedback_count))},
                                 {"<feedback>", number(offsetof(Steering, feedback))},
                                 {"<pair_bytes>", number(sizeof(Steering::Copy))},
                                 {"<arrivals>", number(offsetof(Rendezvous, arrivals))},
                                 {"<generation>", number(offsetof(Rendezvous, generation))},
                                 {"<stop>", number(offsetof(Rendezvous, stop))},
                                 {"<round_grid>", number(offsetof(Rendezvous, grid))},
                                 {"<size_x>", number(x)},
                                 {"<size_y>", number(y)},
                                 {"<threads>", number(size_t{x} * y * z)}}));
}

std::string GridBarrier(absl::string_view name, absl::string_view action) {
  return absl::StrReplaceAll(kGridBarrier, {{"<name>", name}, {"<action>", action}});
}

std::string CopyPieces(absl::string_view width, absl::string_view type, absl::string_view piece) {
  return absl::StrReplaceAll(kCopyPieces,
                             {{"<width>", width}, {"<type>", type}, {"<piece>", piece}});
}

}  // namespace

void OpenResidentLoop(Writer& writer) {
  WriteFilledIn(writer,
                absl::StrCat(kLoopStart, GridBarrier("round", kDecideRound), kFeedbackStart,
                             CopyPieces("16", "v4.u32", "{%rl_t0, %rl_t1, %rl_t2, %rl_t3}"),
                             CopyPieces("4", "u32", "%rl_t0"), CopyPieces("1", "u8", "%rl_t0"),
                             kFeedbackEnd, GridBarrier("feedback", ""), kGroupStart));
}

void CloseResidentLoop(Writer& writer, bool body_has_barrier) {
  WriteFilledIn(
      writer,
      absl::StrCat(body_has_barrier ? kJoinBarriersUntilAllLeave : kWaitUntilAllLeave, kLoopEnd));
}

void EmitResidentExit(Writer& writer) { writer.Write("bra", {"$rl_left"}); }

void EmitResidentBarrier(Writer& writer, bool aligned) {
  writer.Write(aligned ? "bar.red.and.pred" : "barrier.red.and.pred", {"%rl_p", 0, 0});
  // This never traps, but keeps the result alive. Threads of one warp that meet from two places all
  // run the code of one, so those that have left would otherwise get no result.
  if (!aligned) writer.WriteIf("%rl_p", "trap", {});
}

std::string ResidentGroupId(uint32_t axis) { return absl::StrCat("%rl_id", axis); }

std::string ResidentGroupCount(uint32_t axis) { return absl::StrCat("%rl_count", axis); }

}  // namespace davit::ptx
