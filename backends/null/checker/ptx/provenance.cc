#include "backends/null/checker/ptx/provenance.h"

#include "native/executor/role.h"
#include "native/ptx/debug_info.h"

namespace davit::null::check {
namespace {

using native::EachLane;
using native::Role;

constexpr TagRow kNoTags;
constexpr uint64_t kNullPageBytes = 1 << 16;

bool HasNarrowAddresses(native::Space space) {
  return space != native::Space::kGeneric && space != native::Space::kGlobal;
}

bool CanReach(native::Space access, Space variable) {
  switch (access) {
    case native::Space::kGeneric:
      return true;
    case native::Space::kGlobal:
      return variable == Space::kBuffer;
    case native::Space::kShared:
      return variable == Space::kWorkgroup;
    case native::Space::kConst:
      return variable == Space::kConstant;
    default:
      return variable == Space::kPrivate;
  }
}

// A narrow address wraps round below zero.
uint64_t Unwrapped(const Extent& extent, const native::Access& access, uint64_t address) {
  if (!HasNarrowAddresses(access.space)) return address;
  return extent.start + static_cast<int32_t>(address - extent.start);
}

// Of a vector's elements.
uint32_t ScalarBytesOf(const native::Step& step) {
  if (step.role == Role::kLoad) return step.access.bytes / step.results;
  return step.role == Role::kStore ? step.access.bytes / (step.sources - 1) : step.access.bytes;
}

}  // namespace

Provenance::Provenance(const PointerPlan& plan, const native::GridLaunch& launch,
                       std::span<const std::span<std::byte>> buffers)
    : plan_(plan), extents_(plan.variables, launch, buffers), last_reached_(plan.rules.size()) {}

void Provenance::Start(const native::Block& block) {
  std::unique_ptr<BlockTags>& tags = blocks_[&block];
  if (tags == nullptr) tags = std::make_unique<BlockTags>();
  tags->shared.ForgetFrom(0);
  tags->warps.resize(block.warps.size());
  for (WarpTags& warp : tags->warps) {
    warp.rows.resize(plan_.code.rows);
    for (const native::Slot slot : plan_.code.routines.front().zeroed) warp.rows[slot].tagged = 0;
    for (TagMemory& stack : warp.stacks) stack.ForgetFrom(0);
    for (std::vector<Tag>& saved : warp.saved) saved.clear();
  }
  warp_ = nullptr;
}

std::span<TagRow> Provenance::RowsOf(const native::Warp& warp) {
  return blocks_.at(&warp.block)->warps[warp.index].rows;
}

inline void Provenance::Enter(uint32_t step, const native::Warp& warp) {
  if (&warp != warp_) {
    warp_ = &warp;
    block_tags_ = blocks_.at(&warp.block).get();
    warp_tags_ = &block_tags_->warps[warp.index];
  }
  index_ = step;
  step_ = &plan_.code.steps[step];
  addresses_.tagged = 0;
}

bool Provenance::StaysWithin(uint32_t step, const native::Warp& warp, uint32_t lane,
                             uint64_t address) {
  Enter(step, warp);
  NoteAddresses(plan_.rules[step], native::LaneBit(lane));
  return !Strays(lane, step_->access, address);
}

void Provenance::Before(uint32_t step, const native::Warp& warp, LaneMask lanes) {
  if (lanes == 0) return;
  Enter(step, warp);
  const PointerRule& rule = plan_.rules[step];
  switch (rule.kind) {
    case PointerRule::Kind::kMake:
      return SetResults(lanes, TagsOfVariable(rule.variable, lanes));
    case PointerRule::Kind::kCombine:
      return Combine(rule, lanes);
    case PointerRule::Kind::kSubtract:
      return SetResults(lanes, Subtract(lanes));
    case PointerRule::Kind::kSelect:
      return SetResults(lanes, Select(lanes));
    case PointerRule::Kind::kNone:
      return FollowRole(rule, lanes);
  }
}

void Provenance::FollowRole(const PointerRule& rule, LaneMask lanes) {
  const bool is_access = step_->access.bytes != 0 || step_->role == Role::kCopyAsync;
  if (is_access) NoteAddresses(rule, lanes);
  switch (step_->role) {
    case Role::kLoad:
      return Load(lanes);
    case Role::kStore:
      return Store(lanes);
    case Role::kCall:
      return Call(lanes);
    case Role::kReturn:
      return Return(lanes);
    case Role::kShuffle:
      return SetResults(lanes, TagRow::Filled(SourceTags(1).tagged == 0 ? 0 : lanes, kMixed));
    default:
      if (is_access && step_->access.kind != native::Access::Kind::kLoad) Overwrite(lanes);
      return SetResults(lanes, kNoTags);
  }
}

const TagRow& Provenance::SourceTags(uint32_t index) const {
  const native::Slot slot = step_->source(index);
  return slot < native::kFirstConstantSlot ? warp_tags_->rows[slot] : kNoTags;
}

void Provenance::SetResults(LaneMask lanes, const TagRow& tags) {
  for (uint32_t i = 0; i < step_->results; ++i) {
    const native::Slot slot = step_->result(i);
    if (slot != native::kSinkSlot) warp_tags_->rows[slot].Take(lanes, tags);
  }
}

TagRow Provenance::TagsOfVariable(uint32_t variable, LaneMask lanes) {
  const PtxVariable& found = plan_.variables.all()[variable];
  if (found.routine == 0) return TagRow::Filled(lanes, extents_.OfVariable(variable, 0));
  const native::Row& frames = warp_->Read(native::kFrameSlot);
  TagRow tags = TagRow::Filled(lanes, kMixed);
  uint64_t frame = UINT64_MAX;
  Tag tag = kMixed;
  for (const uint32_t lane : EachLane(lanes)) {
    if (frames[lane] != frame) tag = extents_.OfVariable(variable, frames[lane]);
    frame = frames[lane];
    tags.tags[lane] = tag;
  }
  return tags;
}

void Provenance::Combine(const PointerRule& rule, LaneMask lanes) {
  TagRow& tags = combined_;
  tags.tagged = 0;
  LaneMask mixed = 0;
  for (uint32_t i = 0; i < step_->sources; ++i) {
    const TagRow& source = SourceTags(i);
    const LaneMask tagged = source.tagged & lanes;
    if (tagged == 0) continue;
    mixed |= (rule.kept >> i & 1) != 0 ? tagged & tags.tagged : tagged;
    tags.Take(tagged, source);
  }
  for (const uint32_t lane : EachLane(mixed)) tags.tags[lane] = kMixed;
  const LaneMask indexed = rule.stride == 0 ? 0 : tags.tagged & SourceTags(0).tagged;
  if (indexed != 0) extents_.NoteStride(tags[native::FirstLane(indexed)], rule.stride);
  if (indexed != 0 && rule.row_bytes != 0) {
    extents_.NoteRow(tags[native::FirstLane(indexed)], rule.stride, rule.row_bytes);
  }
  for (const uint32_t lane : EachLane(rule.row_bytes == 0 ? 0 : indexed)) {
    if (warp_->Read(step_->source(1))[lane] < rule.row_bytes) continue;
    // A row that is cast to another type may be meant to run on into the next.
    if (extents_.ElementBytes(tags[lane]) != rule.stride) continue;
    tags.tags[lane] =
        extents_.OfRow(tags[lane], warp_->Read(step_->source())[lane], rule.row_bytes);
  }
  SetResults(lanes, tags);
}

TagRow Provenance::Subtract(LaneMask lanes) const {
  const TagRow& left = SourceTags(0);
  const TagRow& right = SourceTags(1);
  TagRow tags;
  for (const uint32_t lane : EachLane((left.tagged | right.tagged) & lanes)) {
    if (right[lane] != kUntagged) {
      tags.Set(lane, left[lane] == right[lane] && left[lane] != kMixed ? kUntagged : kMixed);
      continue;
    }
    // So large a number is itself a pointer, which may have come from a buffer.
    const auto taken = static_cast<int64_t>(warp_->Read(step_->source(1))[lane]);
    tags.Set(lane, taken > UINT32_MAX ? kMixed : left[lane]);
  }
  return tags;
}

TagRow Provenance::Select(LaneMask lanes) const {
  TagRow tags;
  if (((SourceTags(0).tagged | SourceTags(1).tagged) & lanes) == 0) return tags;
  const LaneMask first = warp_->LanesWhere(step_->source(2), lanes);
  tags.Take(first, SourceTags(0));
  tags.Take(lanes & ~first, SourceTags(1));
  return tags;
}

void Provenance::NoteAddresses(const PointerRule& rule, LaneMask lanes) {
  addresses_.Take(lanes, rule.variable == native::kNoIndex ? SourceTags(0)
                                                           : TagsOfVariable(rule.variable, lanes));
  if (rule.row_bytes <= step_->access.bytes || step_->immediate < rule.row_bytes) return;
  for (const uint32_t lane : EachLane(addresses_.tagged)) {
    addresses_.tags[lane] =
        extents_.OfRow(addresses_[lane], warp_->Read(step_->source())[lane], rule.row_bytes);
  }
}

Tag Provenance::TagOfAccess(uint32_t lane, const native::Access& access) const {
  const bool is_copied = step_->role == Role::kCopyAsync && access.kind != step_->access.kind;
  const Tag tag = is_copied ? SourceTags(1)[lane] : addresses_[lane];
  return IsExtent(tag) && CanReach(access.space, extents_[tag].space) ? tag : kUntagged;
}

bool Provenance::Strays(uint32_t lane, const native::Access& access, uint64_t address) {
  const Tag tag = TagOfAccess(lane, access);
  if (tag == kUntagged) return false;
  const Extent& extent = extents_[tag];
  if (!extent.Holds(Unwrapped(extent, access, address), access.bytes)) return true;
  last_reached_[index_] = tag;
  return false;
}

bool Provenance::AnyStrays(LaneMask lanes, const native::Access& access,
                           const native::Spread& spread) {
  const uint32_t first = native::FirstLane(lanes);
  if (step_->role != Role::kCopyAsync && addresses_.AllAre(lanes, addresses_[first])) {
    return Strays(first, access, spread.lowest) || Strays(first, access, spread.highest);
  }
  LaneMask strays = 0;
  for (const uint32_t lane : EachLane(lanes)) {
    if (Strays(lane, access, spread.generic[lane])) strays |= native::LaneBit(lane);
  }
  return strays != 0;
}

Element Provenance::Meant(uint32_t lane, const native::Access& access, uint64_t address) const {
  Tag tag = TagOfAccess(lane, access);
  if (tag == kUntagged && address < kNullPageBytes) return {.lack = Element::Lack::kNull};
  const bool is_followed = tag != kUntagged;
  if (!is_followed) tag = extents_.Nearest(address);
  if (tag != kUntagged) address = Unwrapped(extents_[tag], access, address);
  Element element = extents_.Describe(tag, address, access.bytes, ScalarBytesOf(*step_));
  // The executor refuses an access within its variable only once that is gone.
  if (const Extent& extent = extents_[tag]; is_followed && extent.Holds(address, access.bytes)) {
    if (extent.variable == native::kNoIndex) element.lack = Element::Lack::kFreed;
    if (extent.space == Space::kPrivate) element.lack = Element::Lack::kReturned;
  }
  return element;
}

bool Provenance::IsPadding(uint32_t lane, uint64_t position, bool was_written) const {
  const Extent& extent = extents_[addresses_[lane]];
  if (extent.variable == native::kNoIndex) return false;
  const bool is_in_window = extent.space == Space::kWorkgroup || extent.space == Space::kPrivate;
  const uint64_t offset =
      position - (is_in_window ? extent.start % native::kWindowBytes : extent.start);
  if (offset >= extent.bytes) return false;
  const PtxVariable& variable = plan_.variables.all()[extent.variable];
  return variable.is_temporary ? !was_written : native::IsPadding(variable.padding, offset);
}

Element Provenance::ElementAt(uint32_t step, uint64_t address) const {
  Tag tag = last_reached_[step];
  if (!extents_[tag].Holds(address, 1)) tag = extents_.Nearest(address);
  if (!extents_[tag].Holds(address, 1)) tag = kUntagged;
  return extents_.Describe(tag, address, 1, ScalarBytesOf(plan_.code.steps[step]));
}

}  // namespace davit::null::check
