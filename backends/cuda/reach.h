// The memory that a command may touch.

#ifndef DAVIT_BACKENDS_CUDA_REACH_H_
#define DAVIT_BACKENDS_CUDA_REACH_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "backends/common/work.h"

namespace davit::cuda {

struct Reach {
  struct Range {
    bool operator==(const Range&) const = default;

    uint64_t begin = 0;  // An address.
    uint64_t end = 0;    // Above `begin`.
    bool written = false;
  };

  bool operator==(const Reach&) const = default;
  // Whether it could matter which of the two runs first.
  bool ConflictsWith(const Reach& other) const;

  // The command has effects that no range describes, so it keeps its place among all others.
  bool is_unbounded = false;
  absl::InlinedVector<Range, 4> ranges;
};

Reach ReachOf(const backend::Command& command);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_REACH_H_
