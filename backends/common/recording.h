// One dispatch on host memory, copied with its results: an entry of the output cache.

#ifndef DAVIT_BACKENDS_COMMON_RECORDING_H_
#define DAVIT_BACKENDS_COMMON_RECORDING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "backends/common/work.h"

namespace davit::backend {

// The bytes of its inputs and its outputs together. Saturates.
uint64_t RecordedBytes(const HostDispatch& dispatch);

// Covers the launch, every size, and a bounded sample of each input, so it takes the same short
// time for any size. Dispatches that match have equal hashes; nothing more is promised.
uint64_t SampledHash(const HostDispatch& dispatch);

// Never changes. Those that it is compared with are dispatches of the same pipeline.
class Recording {
 public:
  struct Difference {
    size_t slot = 0;
    uint64_t offset = 0;
  };

  // Every `result` of `dispatch` is set.
  explicit Recording(const HostDispatch& dispatch);

  // Compares the launch, every size and every byte of input.
  bool Matches(const HostDispatch& dispatch) const;

  // These two take the bindings of a dispatch that matches.
  void SetResults(absl::Span<HostBinding> bindings) const;
  std::optional<Difference> FirstDifference(absl::Span<const HostBinding> bindings) const;

  uint64_t bytes() const { return contents_.size(); }

 private:
  struct Slot {
    uint64_t size = 0;
    uint64_t input_offset = 0;
    uint64_t result_offset = 0;
  };

  std::array<uint64_t, 12> launch_;
  std::string parameters_;
  std::string feedback_;
  std::vector<Slot> slots_;
  std::string contents_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_RECORDING_H_
