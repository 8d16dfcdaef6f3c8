#include "backends/null/executable.h"

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "backends/common/objects.h"
#include "backends/null/executor/grid.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "davit/abi_plan.h"

namespace davit::null {

absl::Status RunPipeline(const backend::Pipeline& pipeline, const DavitLaunchPlan& launch,
                         std::span<const std::span<std::byte>> buffers, ThreadPool& pool) {
  const Launch resolved = {
      .grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
      .buffers = buffers,
      .parameters = {static_cast<const std::byte*>(launch.parameters.data), launch.parameters.size},
      .dynamic_shared_bytes = launch.shared_bytes};
  const Code& code = static_cast<const Executable&>(pipeline.executable()).code();
  return At(pipeline.name(), RunGrid(code, resolved, pool));
}

}  // namespace davit::null
