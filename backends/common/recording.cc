#include "backends/common/recording.h"

#include <algorithm>
#include <cstring>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "base/checked.h"

namespace davit::backend {
namespace {

absl::string_view AsText(const void* data, uint64_t size) {
  return {static_cast<const char*>(data), size};
}

absl::string_view ParametersOf(const DavitLaunchPlan& launch) {
  return AsText(launch.parameters.data, launch.parameters.size);
}

absl::string_view FeedbackOf(const DavitLaunchPlan& launch) {
  return AsText(launch.feedback, launch.feedback_count * sizeof(DavitFeedback));
}

std::array<uint64_t, 12> LaunchWords(const DavitLaunchPlan& launch) {
  static_assert(sizeof(DavitLaunchPlan) == 104, "a new field of the launch belongs in the key");
  return {launch.flags,
          launch.grid[0],
          launch.grid[1],
          launch.grid[2],
          launch.element_count,
          launch.workgroup_size[0],
          launch.workgroup_size[1],
          launch.workgroup_size[2],
          launch.fixpoint_iterations,
          launch.shared_bytes,
          launch.changed_offset,
          launch.changed_slot};
}

// Takes a short input whole, and of a long one, evenly spaced runs that include both ends.
uint64_t MixSample(uint64_t hash, absl::string_view input) {
  constexpr size_t kRuns = 16;
  constexpr size_t kRunBytes = 16;
  std::array<char, kRuns * kRunBytes> sample;
  if (input.size() <= sample.size()) return absl::HashOf(hash, input);
  const size_t last = input.size() - kRunBytes;
  for (size_t run = 0; run < kRuns; ++run) {
    const size_t start = run + 1 == kRuns ? last : last / (kRuns - 1) * run;
    std::memcpy(&sample[run * kRunBytes], input.data() + start, kRunBytes);
  }
  return absl::HashOf(hash, absl::string_view(sample.data(), sample.size()));
}

}  // namespace

uint64_t RecordedBytes(const HostDispatch& dispatch) {
  uint64_t bytes = 0;
  for (const HostBinding& binding : dispatch.bindings) {
    if (binding.has_input()) bytes = SaturatingAdd(bytes, binding.size);
    if (binding.has_result()) bytes = SaturatingAdd(bytes, binding.size);
  }
  return bytes;
}

uint64_t SampledHash(const HostDispatch& dispatch) {
  uint64_t hash = absl::HashOf(LaunchWords(dispatch.launch), ParametersOf(dispatch.launch));
  for (const HostBinding& binding : dispatch.bindings) {
    hash = absl::HashOf(hash, binding.size);
    if (binding.has_input()) hash = MixSample(hash, AsText(binding.input, binding.size));
  }
  return hash;
}

Recording::Recording(const HostDispatch& dispatch)
    : launch_(LaunchWords(dispatch.launch)),
      parameters_(ParametersOf(dispatch.launch)),
      feedback_(FeedbackOf(dispatch.launch)) {
  slots_.reserve(dispatch.bindings.size());
  contents_.reserve(RecordedBytes(dispatch));
  const auto append = [this](const void* data, uint64_t size) {
    if (size != 0) contents_.append(static_cast<const char*>(data), size);
    return contents_.size() - size;
  };
  for (const HostBinding& binding : dispatch.bindings) {
    Slot slot = {.size = binding.size};
    if (binding.has_input()) slot.input_offset = append(binding.input, binding.size);
    if (binding.has_result()) slot.result_offset = append(binding.result, binding.size);
    slots_.push_back(slot);
  }
}

bool Recording::Matches(const HostDispatch& dispatch) const {
  const auto same_size = [](const HostBinding& binding, const Slot& slot) {
    return binding.size == slot.size;
  };
  const auto same_input = [this](const HostBinding& binding, const Slot& slot) {
    return !binding.has_input() ||
           AsText(binding.input, slot.size) == AsText(&contents_[slot.input_offset], slot.size);
  };
  return LaunchWords(dispatch.launch) == launch_ && ParametersOf(dispatch.launch) == parameters_ &&
         FeedbackOf(dispatch.launch) == feedback_ &&
         std::ranges::equal(dispatch.bindings, slots_, same_size) &&
         std::ranges::equal(dispatch.bindings, slots_, same_input);
}

void Recording::SetResults(absl::Span<HostBinding> bindings) const {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (bindings[slot].has_result()) bindings[slot].result = &contents_[slots_[slot].result_offset];
  }
}

std::optional<Recording::Difference> Recording::FirstDifference(
    absl::Span<const HostBinding> bindings) const {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (!bindings[slot].has_result()) continue;
    const absl::string_view fresh = AsText(bindings[slot].result, slots_[slot].size);
    const absl::string_view kept = AsText(&contents_[slots_[slot].result_offset], fresh.size());
    if (fresh == kept) continue;
    const auto offset = std::ranges::mismatch(fresh, kept).in1 - fresh.begin();
    return Difference{.slot = slot, .offset = static_cast<uint64_t>(offset)};
  }
  return std::nullopt;
}

}  // namespace davit::backend
