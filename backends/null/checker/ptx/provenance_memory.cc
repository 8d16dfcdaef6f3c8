// Pointers that are stored in local and shared memory, or passed to and from functions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "backends/null/checker/ptx/provenance.h"
#include "base/checked.h"
#include "native/executor/code.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

void PassTags(TagMemory& stack, const std::vector<native::FramePlace>& from, uint64_t from_frame,
              const std::vector<native::FramePlace>& to, uint64_t to_frame) {
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    stack.Copy(to_frame + to[i].offset, from_frame + from[i].offset,
               std::min(from[i].bytes, to[i].bytes));
  }
}

uint64_t WordInFrame(const native::ThreadStack& stack, uint64_t frame, native::FramePlace place) {
  uint64_t word = 0;
  std::memcpy(&word, &stack.memory[frame + place.offset], std::min(place.bytes, 8U));
  return word;
}

}  // namespace

Provenance::Place Provenance::PlaceOfAccess(uint32_t lane) {
  const native::Space space = step_->access.space;
  const uint64_t address = warp_->Read(step_->source())[lane] + step_->immediate;
  const uint64_t offset = address % native::kWindowBytes;
  const auto is_in = [&](uint64_t window) {
    return space == native::Space::kGeneric && address - offset == window;
  };
  const uint64_t end = offset + step_->access.bytes;
  if (space == native::Space::kShared || is_in(native::kSharedWindow)) {
    return end <= warp_->block.grid.shared_end ? Place{&block_tags_->shared, offset} : Place{};
  }
  const bool is_local = space == native::Space::kLocal || space == native::Space::kParam ||
                        is_in(native::kLocalWindow);
  const bool is_in_stack = is_local && end <= warp_->stacks[lane].memory.size();
  return is_in_stack ? Place{&warp_tags_->stacks[lane], offset} : Place{};
}

// A pointer in a register has one variable for all its lanes, as a rule.
bool Provenance::ReachesOnlyBuffers(LaneMask lanes) const {
  if (step_->access.space == native::Space::kGlobal) return true;
  if (addresses_.tagged != lanes) return false;
  const Tag first = addresses_[native::FirstLane(lanes)];
  if (!IsExtent(first) || extents_[first].space != Space::kBuffer) return false;
  return addresses_.AllAre(lanes, first);
}

// Most kernels keep no pointer in shared memory.
bool Provenance::MayReachTags(LaneMask lanes) const {
  const native::Space space = step_->access.space;
  if (block_tags_->shared.MayHaveTagsFrom(0)) return true;
  if (space != native::Space::kGeneric) return space != native::Space::kShared;
  const native::Row& bases = warp_->Read(step_->source());
  bool is_local = false;
  native::ForLanes(lanes, [&](uint32_t lane) {
    is_local |= bases[lane] + step_->immediate - native::kLocalWindow < native::kWindowBytes;
  });
  return is_local;
}

void Provenance::Load(LaneMask lanes) {
  for (uint32_t i = 0; i < step_->results; ++i) warp_tags_->rows[step_->result(i)].tagged &= ~lanes;
  if (!MayReachTags(lanes) || ReachesOnlyBuffers(lanes)) return;
  const uint64_t bytes = step_->access.bytes / step_->results;
  for (const uint32_t lane : native::EachLane(lanes)) {
    const Place place = PlaceOfAccess(lane);
    if (place.memory == nullptr || !place.memory->MayHaveTagsFrom(place.offset)) continue;
    for (uint32_t i = 0; i < step_->results; ++i) {
      warp_tags_->rows[step_->result(i)].Set(lane,
                                             place.memory->Load(place.offset + i * bytes, bytes));
    }
  }
}

void Provenance::Store(LaneMask lanes) {
  const uint32_t count = step_->sources - 1;
  LaneMask tagged = 0;
  for (uint32_t i = 0; i < count; ++i) tagged |= SourceTags(1 + i).tagged & lanes;
  if ((tagged == 0 && !MayReachTags(lanes)) || ReachesOnlyBuffers(lanes)) return;
  const uint64_t bytes = step_->access.bytes / count;
  for (const uint32_t lane : native::EachLane(lanes)) {
    const Place place = PlaceOfAccess(lane);
    for (uint32_t i = 0; i < count && place.memory != nullptr; ++i) {
      place.memory->Store(place.offset + i * bytes, bytes, SourceTags(1 + i)[lane]);
    }
  }
}

// Only an atomic's step tells just what it writes.
void Provenance::Overwrite(LaneMask lanes) {
  if (ReachesOnlyBuffers(lanes)) return;
  if (step_->role != native::Role::kAtomic) return block_tags_->shared.ForgetFrom(0);
  for (const uint32_t lane : native::EachLane(lanes)) {
    const Place place = PlaceOfAccess(lane);
    if (place.memory != nullptr) place.memory->Store(place.offset, step_->access.bytes, kUntagged);
  }
}

void Provenance::Call(LaneMask lanes) {
  const native::Code& code = plan_.code;
  const native::Row& addresses = warp_->Read(step_->source());
  while (lanes != 0) {
    const uint64_t address = addresses[native::FirstLane(lanes)];
    const auto found = code.routine_at.find(address);
    if (found == code.routine_at.end()) return;
    const native::Routine& callee = code.routines[found->second];
    const LaneMask same = warp_->LanesEqual(step_->source(), lanes, static_cast<uint32_t>(address));
    for (const uint32_t lane : native::EachLane(same)) {
      const native::ThreadStack& thread = warp_->stacks[lane];
      const bool is_active =
          std::ranges::find(thread.calls.rbegin(), thread.calls.rend(), found->second,
                            &native::ThreadStack::Call::routine) != thread.calls.rend();
      for (uint32_t i = 0; is_active && i < callee.rows; ++i) {
        warp_tags_->saved[lane].push_back(warp_tags_->rows[callee.first_row + i][lane]);
      }
      const uint64_t top = thread.memory.size();
      TagMemory& stack = warp_tags_->stacks[lane];
      stack.ForgetFrom(top);
      if (!stack.MayHaveTagsFrom(0)) continue;
      PassTags(stack, code.calls[step_->immediate].parameters,
               warp_->Read(native::kFrameSlot)[lane], callee.passing.parameters,
               RoundUp(top, callee.frame_alignment));
    }
    for (const native::Slot slot : callee.zeroed) warp_tags_->rows[slot].tagged &= ~same;
    lanes &= ~same;
  }
}

void Provenance::Return(LaneMask lanes) {
  const native::Code& code = plan_.code;
  for (const uint32_t lane : native::EachLane(lanes)) {
    const native::ThreadStack& thread = warp_->stacks[lane];
    const native::ThreadStack::Call& call = thread.calls.back();
    const native::Routine& callee = code.routines[call.routine];
    const native::Passing& passing = callee.passing;
    const uint64_t frame = warp_->Read(native::kFrameSlot)[lane];
    TagMemory& stack = warp_tags_->stacks[lane];
    if (callee.name == "malloc" && passing.results.size() == 1 &&
        !plan_.variables.CallableOf(call.routine).function->is_defined) {
      const uint64_t address = WordInFrame(thread, frame, passing.results[0]);
      const uint64_t bytes = WordInFrame(thread, frame, passing.parameters[0]);
      stack.Store(frame + passing.results[0].offset, passing.results[0].bytes,
                  address == 0 ? kUntagged : extents_.OfAllocation(address, bytes));
    }
    const native::Passing& site = code.calls[code.steps[call.return_step - 1].immediate];
    PassTags(stack, passing.results, frame, site.results, call.caller_frame);
    stack.ForgetFrom(call.caller_top);
    std::vector<Tag>& saved = warp_tags_->saved[lane];
    for (uint32_t i = call.saved_rows ? callee.rows : 0; i-- > 0; saved.pop_back()) {
      warp_tags_->rows[callee.first_row + i].Set(lane, saved.back());
    }
  }
}

}  // namespace davit::null::check
