#include "backends/null/rounds.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/common/work.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/written.h"
#include "backends/null/executable.h"
#include "base/status.h"

namespace davit::null {
namespace {

absl::StatusOr<std::array<uint64_t, 3>> ReadGrid(const backend::Pipeline& pipeline,
                                                 std::span<const std::byte> source) {
  std::array<uint32_t, 3> grid = {};
  if (check::Session* session = ExecutableOf(pipeline).device_session()) {
    DAVIT_RETURN_IF_ERROR(session->CheckGrid(pipeline.name(), source.first(sizeof(grid))));
  }
  std::memcpy(grid.data(), source.data(), sizeof(grid));
  return std::array<uint64_t, 3>{grid[0], grid[1], grid[2]};
}

bool HasWorkgroups(const std::array<uint64_t, 3>& grid) {
  return std::ranges::all_of(grid, [](uint64_t count) { return count != 0 && count <= kMaxGrid; });
}

// Gives what the word was.
uint32_t ClearWord(std::byte* word) {
  uint32_t value = 0;
  std::memcpy(&value, word, sizeof(value));
  std::memset(word, 0, sizeof(value));
  check::NoteWritten({word, sizeof(value)});
  return value;
}

void FeedBack(const DavitLaunchPlan& plan, std::span<const std::span<std::byte>> buffers) {
  for (const DavitFeedback& pair : backend::FeedbackBetweenRounds(plan)) {
    std::ranges::copy(buffers[pair.source_slot], buffers[pair.target_slot].begin());
    check::NoteCopied(buffers[pair.source_slot], buffers[pair.target_slot].data());
  }
}

}  // namespace

absl::Status RunRounds(const backend::Pipeline& pipeline, const DavitLaunchPlan& plan,
                       std::span<const std::span<std::byte>> buffers,
                       std::span<const std::byte> indirect_grid, Helpers helpers) {
  const Executable& executable = ExecutableOf(pipeline);
  Launch launch = {
      .grid = std::to_array(plan.grid),
      .buffers = buffers,
      .parameters = {static_cast<const std::byte*>(plan.parameters.data), plan.parameters.size},
      .dynamic_shared_bytes = plan.shared_bytes,
      .cooperative = backend::IsCooperative(plan),
      .workgroup_size = std::to_array(plan.workgroup_size),
      .addresses = executable.addresses(),
      .units = helpers.pool.threads()};
  std::byte* const word =
      backend::HasChangedWord(plan) ? &buffers[plan.changed_slot][plan.changed_offset] : nullptr;
  for (uint32_t round = 0; round < plan.fixpoint_iterations; ++round) {
    if (!indirect_grid.empty()) {
      DAVIT_ASSIGN_OR_RETURN(launch.grid, ReadGrid(pipeline, indirect_grid));
    }
    if (word != nullptr && ClearWord(word) == 0 && round != 0) break;
    if (round != 0) FeedBack(plan, buffers);
    if (!HasWorkgroups(launch.grid)) continue;
    DAVIT_RETURN_IF_ERROR(executable.Run(pipeline.name(), launch, helpers));
  }
  return absl::OkStatus();
}

}  // namespace davit::null
