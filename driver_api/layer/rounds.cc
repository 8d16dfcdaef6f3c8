#include "driver_api/layer/rounds.h"

#include <cstdint>

#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/translation.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {
namespace {

constexpr uint64_t kWordBytes = sizeof(uint32_t);

bool HasChangedWord(const DavitLaunchPlan& launch) {
  return (launch.flags & DAVIT_LAUNCH_UNTIL_UNCHANGED) != 0;
}

absl::Span<const DavitFeedback> FeedbackOf(const DavitLaunchPlan& launch) {
  return {launch.feedback, launch.feedback_count};
}

absl::Status CheckSlotExists(const Pipeline& pipeline, uint32_t slot, const char* what) {
  if (slot < pipeline.buffers.size()) return absl::OkStatus();
  return Invalid("%s is slot %d, but the plan has %s, numbered from 0", what, slot,
                 Counted(pipeline.buffers.size(), "slot"));
}

absl::Status CheckChangedWord(const Pipeline& pipeline, const DavitLaunchPlan& launch) {
  if (!HasChangedWord(launch)) {
    if ((launch.changed_offset | launch.changed_slot) == 0) return absl::OkStatus();
    return Invalid("the launch names a changed word, but lacks DAVIT_LAUNCH_UNTIL_UNCHANGED");
  }
  DAVIT_RETURN_IF_ERROR(CheckSlotExists(pipeline, launch.changed_slot, "the changed word's place"));
  const DavitBinding& binding = *pipeline.buffers[launch.changed_slot];
  if ((binding.access & DAVIT_ACCESS_WRITE) == 0) {
    return Invalid("%s holds the changed word, but the kernel never writes it", Describe(binding));
  }
  if (binding.alignment % kWordBytes != 0 || launch.changed_offset % kWordBytes != 0) {
    return Invalid("%s has no aligned 32-bit word at offset %d to be the changed word",
                   Describe(binding), launch.changed_offset);
  }
  return absl::OkStatus();
}

absl::Status CheckFeedbackSlots(const Pipeline& pipeline, const DavitLaunchPlan& launch) {
  if (launch.feedback_count > DAVIT_MAX_FEEDBACK) {
    return PastLimit("the launch feeds back %d bindings, but the limit is %d",
                     launch.feedback_count, DAVIT_MAX_FEEDBACK);
  }
  DAVIT_RETURN_IF_ERROR(
      CheckArray(launch.feedback, launch.feedback_count, "DavitLaunchPlan.feedback"));
  for (const DavitFeedback& pair : FeedbackOf(launch)) {
    DAVIT_RETURN_IF_ERROR(CheckSlotExists(pipeline, pair.source_slot, "a source of feedback"));
    DAVIT_RETURN_IF_ERROR(CheckSlotExists(pipeline, pair.target_slot, "a target of feedback"));
    const DavitBinding& target = *pipeline.buffers[pair.target_slot];
    if (target.role == DAVIT_ROLE_UNIFORM) {
      return Invalid("%s is a uniform block, so feedback cannot change it", Describe(target));
    }
  }
  return absl::OkStatus();
}

// The copies between two rounds run at once, and beside the clearing of the word.
absl::Status CheckFeedbackRanges(const Pipeline& pipeline, const DavitLaunchPlan& launch,
                                 const DavitFeedback& pair,
                                 absl::Span<const DavitBufferRange> bound,
                                 const DavitBufferRange& grid) {
  const DavitBufferRange& target = bound[pair.target_slot];
  const auto name = [&](uint32_t slot) { return Describe(*pipeline.buffers[slot]); };
  const auto meets = [&](uint32_t slot) {
    return slot == pair.target_slot || Overlap(bound[slot], target);
  };
  const auto refuse = [&](const char* what) {
    return Invalid("%s is a target of feedback, so it may not overlap %s", name(pair.target_slot),
                   what);
  };
  if (bound[pair.source_slot].size != target.size) {
    return Invalid("%s has %d bytes, but is fed back to %s, which has %d", name(pair.source_slot),
                   bound[pair.source_slot].size, name(pair.target_slot), target.size);
  }
  for (const DavitFeedback& other : FeedbackOf(launch)) {
    if (meets(other.source_slot)) return refuse("a source");
    if (&other != &pair && meets(other.target_slot)) return refuse("another target");
  }
  if (HasChangedWord(launch)) {
    const DavitBufferRange& holder = bound[launch.changed_slot];
    if (launch.changed_slot == pair.target_slot ||
        Overlap({holder.buffer, holder.offset + launch.changed_offset, kWordBytes}, target)) {
      return refuse("the changed word");
    }
  }
  return Overlap(grid, target) ? refuse("the indirect grid") : absl::OkStatus();
}

}  // namespace

absl::Status CheckRoundSlots(const Pipeline& pipeline, const DavitLaunchPlan& launch) {
  DAVIT_RETURN_IF_ERROR(pipeline.device->Require(DAVIT_CAP_FIXPOINT, "a changed word or feedback"));
  DAVIT_RETURN_IF_ERROR(CheckChangedWord(pipeline, launch));
  return CheckFeedbackSlots(pipeline, launch);
}

absl::Status CheckRoundRanges(const Pipeline& pipeline, const DavitLaunchPlan& launch,
                              absl::Span<const DavitBufferRange> bound,
                              const DavitBufferRange& grid) {
  if (HasChangedWord(launch)) {
    const uint64_t size = bound[launch.changed_slot].size;
    if (size < kWordBytes || launch.changed_offset > size - kWordBytes) {
      return Invalid("%s has %d bytes, so the changed word at offset %d is outside it",
                     Describe(*pipeline.buffers[launch.changed_slot]), size, launch.changed_offset);
    }
  }
  for (const DavitFeedback& pair : FeedbackOf(launch)) {
    DAVIT_RETURN_IF_ERROR(CheckFeedbackRanges(pipeline, launch, pair, bound, grid));
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
