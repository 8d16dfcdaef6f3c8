#include "backends/common/recording.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/checked.h"
#include "base/fingerprint.h"

namespace davit::backend {
namespace {

// Of each copy in a recording: that of a host's usual arrays, which keeps memcmp at full speed.
constexpr uint64_t kCopyAlignment = 16;

absl::string_view AsText(const void* data, uint64_t size) {
  return {static_cast<const char*>(data), size};
}

absl::string_view ParametersOf(const DavitLaunchPlan& launch) {
  return AsText(launch.parameters.data, launch.parameters.size);
}

absl::string_view FeedbackOf(const DavitLaunchPlan& launch) {
  return AsText(launch.feedback, launch.feedback_count * sizeof(DavitFeedback));
}

std::array<uint64_t, 9> LaunchWords(const DavitLaunchPlan& launch) {
  static_assert(sizeof(DavitLaunchPlan) == 104, "a new field of the launch belongs in the key");
  const auto pack = [](uint64_t high, uint32_t low) { return high << 32 | low; };
  return {launch.grid[0],
          launch.grid[1],
          launch.grid[2],
          launch.element_count,
          launch.shared_bytes,
          launch.changed_offset,
          pack(launch.flags, launch.changed_slot),
          pack(launch.workgroup_size[0], launch.workgroup_size[1]),
          pack(launch.workgroup_size[2], launch.fixpoint_iterations)};
}

// Gathers short pieces, so that most dispatches take one call of the hash function.
class Sampler {
 public:
  void Add(absl::string_view bytes) {
    if (bytes.empty()) return;
    if (bytes.size() <= kLongestPiece) {
      std::memcpy(Claim(bytes.size()), bytes.data(), bytes.size());
      return;
    }
    Add(FingerprintOf(bytes.data(), bytes.size()).low);
  }

  void Add(uint64_t word) { std::memcpy(Claim(sizeof(word)), &word, sizeof(word)); }

  // Takes a short input whole, and of a long one, evenly spaced runs that include both ends.
  void Sample(absl::string_view input) {
    if (input.size() <= kLongestPiece) {
      Add(input);
      return;
    }
    char* sample = Claim(kLongestPiece);
    const size_t last = input.size() - kRunBytes;
    const size_t stride = last / (kRuns - 1);
    for (size_t run = 0; run < kRuns; ++run) {
      const size_t start = run + 1 == kRuns ? last : stride * run;
      std::memcpy(sample + run * kRunBytes, input.data() + start, kRunBytes);
    }
  }

  uint64_t Finish() const { return FingerprintOf(gathered_.data(), size_).low; }

 private:
  static constexpr size_t kRuns = 16;
  static constexpr size_t kRunBytes = 16;
  static constexpr size_t kLongestPiece = kRuns * kRunBytes;

  char* Claim(size_t bytes) {
    if (size_ + bytes > gathered_.size()) {
      const uint64_t so_far = Finish();
      std::memcpy(gathered_.data(), &so_far, sizeof(so_far));
      size_ = sizeof(so_far);
    }
    size_ += bytes;
    return &gathered_[size_ - bytes];
  }

  std::array<char, 4 * kLongestPiece> gathered_;
  size_t size_ = 0;
};

// memcmp does not say where, so a search narrows by these pieces, and reads little twice.
constexpr std::array<uint64_t, 4> kSearchPieces = {16384, 512, 16, 1};

std::optional<uint64_t> FirstUnequalByte(absl::string_view left, absl::string_view right) {
  uint64_t offset = 0;
  for (const uint64_t piece : kSearchPieces) {
    while (offset < left.size() && left.substr(offset, piece) == right.substr(offset, piece)) {
      offset += piece;
    }
    if (offset >= left.size()) return std::nullopt;
  }
  return offset;
}

std::optional<uint64_t> LastUnequalByte(absl::string_view left, absl::string_view right) {
  uint64_t end = left.size();
  for (const uint64_t piece : kSearchPieces) {
    while (end >= piece && left.substr(end - piece, piece) == right.substr(end - piece, piece)) {
      end -= piece;
    }
  }
  return end == 0 ? std::nullopt : std::optional(end - 1);
}

absl::string_view InputOf(const HostDispatch& dispatch, size_t slot) {
  const HostBinding& binding = dispatch.bindings[slot];
  return binding.has_input() ? AsText(binding.input, binding.size) : "";
}

absl::string_view ResultOf(const HostDispatch& dispatch, size_t slot) {
  const HostBinding& binding = dispatch.bindings[slot];
  return binding.has_result() ? AsText(binding.result, binding.size) : "";
}

// `known` is a place where they differ.
Place LastInputDifference(const HostDispatch& first, const HostDispatch& second, Place known) {
  for (size_t slot = first.bindings.size(); slot-- > known.slot;) {
    const auto offset = LastUnequalByte(InputOf(first, slot), InputOf(second, slot));
    if (offset) return {slot, *offset};
  }
  return known;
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
  Sampler sampler;
  const auto words = LaunchWords(dispatch.launch);
  sampler.Add(AsText(words.data(), sizeof(words)));
  sampler.Add(ParametersOf(dispatch.launch));
  sampler.Add(FeedbackOf(dispatch.launch));
  for (const HostBinding& binding : dispatch.bindings) {
    sampler.Add(binding.size);
    if (binding.has_input()) sampler.Sample(AsText(binding.input, binding.size));
  }
  return sampler.Finish();
}

bool SameShape(const HostDispatch& first, const HostDispatch& second) {
  const auto same_size = [](const HostBinding& left, const HostBinding& right) {
    return left.kind == right.kind && left.size == right.size;
  };
  return LaunchWords(first.launch) == LaunchWords(second.launch) &&
         ParametersOf(first.launch) == ParametersOf(second.launch) &&
         FeedbackOf(first.launch) == FeedbackOf(second.launch) &&
         std::ranges::equal(first.bindings, second.bindings, same_size);
}

std::optional<InputDifference> CompareInputs(const HostDispatch& first,
                                             const HostDispatch& second) {
  for (size_t slot = 0; slot < first.bindings.size(); ++slot) {
    const auto offset = FirstUnequalByte(InputOf(first, slot), InputOf(second, slot));
    if (!offset) continue;
    const Place place = {slot, *offset};
    return InputDifference{place, LastInputDifference(first, second, place)};
  }
  return std::nullopt;
}

std::optional<Place> FirstResultDifference(const HostDispatch& first, const HostDispatch& second) {
  for (size_t slot = 0; slot < first.bindings.size(); ++slot) {
    const auto offset = FirstUnequalByte(ResultOf(first, slot), ResultOf(second, slot));
    if (offset) return Place{slot, *offset};
  }
  return std::nullopt;
}

void ShareResults(const HostDispatch& source, const HostDispatch& target) {
  for (size_t slot = 0; slot < source.bindings.size(); ++slot) {
    target.bindings[slot].result = source.bindings[slot].result;
  }
}

Recording::Recording(const HostDispatch& original)
    : bytes_(RecordedBytes(original)),
      feedback_(original.launch.feedback,
                original.launch.feedback + original.launch.feedback_count) {
  const DavitBytes parameters = original.launch.parameters;
  // Enough for all that is kept, which therefore never moves.
  contents_.reserve(bytes_ + parameters.size + (2 * original.bindings.size() + 1) * kCopyAlignment);
  bindings_.reserve(original.bindings.size());
  for (const HostBinding& binding : original.bindings) {
    HostBinding& copy =
        bindings_.emplace_back(HostBinding{.kind = binding.kind, .size = binding.size});
    if (binding.has_input()) copy.input = Keep(binding.input, binding.size);
    if (binding.has_result()) copy.result = Keep(binding.result, binding.size);
  }
  dispatch_.launch = original.launch;
  dispatch_.launch.parameters.data = Keep(parameters.data, parameters.size);
  dispatch_.launch.feedback = feedback_.data();
  dispatch_.bindings = absl::MakeSpan(bindings_);
}

const void* Recording::Keep(const void* data, uint64_t size) {
  const uint64_t start = DivideRoundingUp(contents_.size(), kCopyAlignment) * kCopyAlignment;
  contents_.resize(start);
  if (size != 0) contents_.append(static_cast<const char*>(data), size);
  return contents_.data() + start;
}

}  // namespace davit::backend
