// What identifies a dispatch on host memory, and a copy of one: an entry of the output cache.

#ifndef DAVIT_BACKENDS_COMMON_RECORDING_H_
#define DAVIT_BACKENDS_COMMON_RECORDING_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/common/work.h"

namespace davit::backend {

// One byte of a binding.
struct Place {
  size_t slot = 0;
  uint64_t offset = 0;

  bool operator==(const Place&) const = default;
};

// Where the inputs of two dispatches differ. If each changed one place of a common original, these
// are the two places.
struct InputDifference {
  Place first;
  Place last;
};

// The bytes of its inputs and its outputs together. Saturates.
uint64_t RecordedBytes(const HostDispatch& dispatch);

// Covers the launch, every size, and a bounded sample of each input, so it takes the same short
// time for any size. Dispatches that match have equal hashes; nothing more is promised. It is the
// same in every process, and so are the cache's decisions.
uint64_t SampledHash(const HostDispatch& dispatch);

// Whether two dispatches of one pipeline agree in all but the bytes of their inputs.
bool SameShape(const HostDispatch& first, const HostDispatch& second);

// These three take dispatches of the same shape.
std::optional<InputDifference> CompareInputs(const HostDispatch& first, const HostDispatch& second);
std::optional<Place> FirstResultDifference(const HostDispatch& first, const HostDispatch& second);
// Points the results of `target` at those of `source`.
void ShareResults(const HostDispatch& source, const HostDispatch& target);

// A dispatch that owns its launch, its inputs and its results. Never changes.
class Recording {
 public:
  // Every `result` of `original` is set.
  explicit Recording(const HostDispatch& original);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Has no pipeline.
  const HostDispatch& dispatch() const { return dispatch_; }
  uint64_t bytes() const { return bytes_; }

 private:
  const void* Keep(const void* data, uint64_t size);

  const uint64_t bytes_;
  std::vector<HostBinding> bindings_;
  std::vector<DavitFeedback> feedback_;
  std::string contents_;
  HostDispatch dispatch_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_RECORDING_H_
