// Runs one dispatch: each of its rounds, and what happens between them.

#ifndef DAVIT_BACKENDS_NULL_ROUNDS_H_
#define DAVIT_BACKENDS_NULL_ROUNDS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "backends/common/objects.h"
#include "backends/null/executor/grid.h"
#include "davit/abi_plan.h"

namespace davit::null {

// Along each axis.
inline constexpr uint32_t kMaxGrid = INT32_MAX;

// Returns when the last round has ended. `buffers` is by slot; `indirect_grid` may be empty.
absl::Status RunRounds(const backend::Pipeline& pipeline, const DavitLaunchPlan& plan,
                       std::span<const std::span<std::byte>> buffers,
                       std::span<const std::byte> indirect_grid, Helpers helpers);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_ROUNDS_H_
