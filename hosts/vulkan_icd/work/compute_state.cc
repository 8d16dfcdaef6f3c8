#include "hosts/vulkan_icd/work/compute_state.h"

#include <algorithm>
#include <string>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

bool IsLive(DavitBuffer buffer) {
  DavitBufferInfo info = {.size = sizeof(DavitBufferInfo)};
  DavitError* error = davit_api()->buffer_info(buffer, &info);
  if (error == nullptr) return true;
  error->destroy(error);
  return false;
}

}  // namespace

void ComputeState::Clear() {
  pipeline_ = nullptr;
  constants_.clear();
  for (BoundSet& set : sets_) {
    set.descriptors = nullptr;
    set.pushed = Descriptors();
  }
}

void ComputeState::Bind(uint32_t set, const Descriptors& descriptors,
                        std::span<const uint32_t> dynamic_offsets) {
  BoundSet& bound = SetAt(set);
  bound.descriptors = &descriptors;
  bound.dynamic_offsets.assign(dynamic_offsets.begin(), dynamic_offsets.end());
}

Descriptors& ComputeState::Push(uint32_t set, const PipelineLayout& layout) {
  BoundSet& bound = SetAt(set);
  bound.descriptors = nullptr;
  bound.pushed.Adopt(layout.set(set));
  return bound.pushed;
}

void ComputeState::PushConstants(uint32_t offset, std::span<const std::byte> bytes) {
  const size_t end = offset + bytes.size();
  if (end > limits_.maxPushConstantsSize) {
    throw Failure(VK_ERROR_UNKNOWN, "the constants end at byte " + std::to_string(end) +
                                        ", past maxPushConstantsSize");
  }
  if (end > constants_.size()) constants_.resize(end);
  std::ranges::copy(bytes, constants_.begin() + offset);
}

void ComputeState::Dispatch(const Grid& base, const Grid& grid, CommandStream& stream) {
  const std::span<const std::byte> parameters = GatherArguments();
  if (std::ranges::count(grid, 0U) != 0) return;
  stream.Add({.kind = DAVIT_COMMAND_DISPATCH,
              .pipeline = pipeline_->CodeFrom(base),
              .robust = pipeline_->is_robust(),
              .grid = grid},
             ranges_, parameters);
}

void ComputeState::DispatchIndirect(const DavitBufferRange& grid, CommandStream& stream) {
  const std::span<const std::byte> parameters = GatherArguments();
  ranges_.push_back(grid);
  stream.Add({.kind = DAVIT_COMMAND_DISPATCH_INDIRECT,
              .pipeline = pipeline_->CodeFrom({}),
              .robust = pipeline_->is_robust()},
             ranges_, parameters);
}

ComputeState::BoundSet& ComputeState::SetAt(uint32_t set) {
  if (set >= limits_.maxBoundDescriptorSets) {
    throw Failure(VK_ERROR_UNKNOWN,
                  "set " + std::to_string(set) + " is past maxBoundDescriptorSets");
  }
  if (set >= sets_.size()) sets_.resize(set + 1);
  return sets_[set];
}

DavitBufferRange ComputeState::Resolve(const Pipeline::Slot& slot) const {
  if (slot.descriptor == Pipeline::Slot::kNone) return {};
  const BoundSet* set = slot.set < sets_.size() ? &sets_[slot.set] : nullptr;
  if (set == nullptr || (set->descriptors == nullptr && !set->pushed.has_layout())) {
    if (slot.may_be_missing) return {};
    throw Failure(VK_ERROR_UNKNOWN, "the pipeline uses descriptor set " + std::to_string(slot.set) +
                                        ", but none is bound there");
  }
  DavitBufferRange range = (set->descriptors ? *set->descriptors : set->pushed).At(slot.descriptor);
  if (range.buffer == nullptr || (slot.may_be_missing && !IsLive(range.buffer))) return {};
  if (slot.dynamic_offset < set->dynamic_offsets.size()) {
    range.offset += set->dynamic_offsets[slot.dynamic_offset];
  }
  return range;
}

std::span<const std::byte> ComputeState::GatherArguments() {
  if (pipeline_ == nullptr) throw Failure(VK_ERROR_UNKNOWN, "no pipeline is bound");
  ranges_.clear();
  for (const Pipeline::Slot& slot : pipeline_->slots()) ranges_.push_back(Resolve(slot));
  const size_t bytes = pipeline_->parameter_bytes();
  if (bytes > constants_.size()) constants_.resize(bytes);
  return std::span(constants_).first(bytes);
}

}  // namespace davit::icd
