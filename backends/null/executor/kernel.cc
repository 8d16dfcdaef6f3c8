#include "backends/null/executor/kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/null/executor/batching.h"
#include "backends/null/executor/full_ballots.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/lowering.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "base/status.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/tidy.h"

namespace davit::null {
namespace {

constexpr uint32_t kNoBatchAxis = 3;
constexpr uintptr_t kUsualAlignment = 16;
// A batch has half as many lanes if the registers of one workgroup fill half the first cache.
constexpr uint32_t kBatchLanes = 256;
constexpr uint64_t kManyRegisterBytes = 16 << 10;

// Gives cheaper arithmetic, indices of 32 bits, fewer additions to them, and vectors.
ir::Module Tuned(ir::Module module, bool buffers_are_usual) {
  const DefaultFloatEnvironment environment;
  if (FoldFullBallots(module)) ir::Tidy(module);
  ir::ExpandConstantDivisors(module);
  ir::AccumulateInDots(module);
  ir::ConvertFieldsByBits(module);
  ir::ShareBases(module, buffers_are_usual);
  ir::NumberValues(module);
  ir::MergeAccesses(module,
                    {.buffers_aligned = buffers_are_usual, .whole_vectors = buffers_are_usual});
  ir::RemoveDeadCode(module);
  return module;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> Kernel::Create(ir::Module module, InstructionSet set) {
  auto kernel = std::make_unique<Kernel>(std::move(module), set);
  DAVIT_RETURN_IF_ERROR(kernel->MakeUsualCode());
  return kernel;
}

absl::Status Kernel::MakeUsualCode() {
  const ir::Module tuned = Tuned(module_, /*buffers_are_usual=*/true);
  Version& usual = versions_[1][kNoBatchAxis];
  usual.code = LowerToSteps(tuned, set_);
  usual.is_made = true;
  DAVIT_RETURN_IF_ERROR(usual.code.status());
  const ir::Effects effects = ir::FindEffects(module_);
  deterministic_ = effects.deterministic;
  shared_bytes_ = ir::LayOut(module_, effects, ir::Space::kWorkgroup).static_bytes;
  const bool is_heavy = usual.code->assembly.register_bytes > kManyRegisterBytes;
  batching_ = ChooseBatching(tuned, is_heavy ? kBatchLanes / 2 : kBatchLanes);
  for (const ir::Object& object : tuned.objects) {
    if (object.space != ir::Space::kBuffer) continue;
    assumptions_.push_back({object.slot, object.size_multiple});
  }
  return absl::OkStatus();
}

absl::StatusOr<Code> Kernel::MakeCode(bool is_usual, std::optional<uint32_t> batch_axis) const {
  ir::Module module = Tuned(module_, is_usual);
  if (!batch_axis) return LowerToSteps(module, set_);
  const DefaultFloatEnvironment environment;
  BatchWorkgroups(module, batching_, *batch_axis);
  ir::Fold(module);
  ir::NarrowByRanges(module);
  ir::ExpandConstantDivisors(module);
  ir::Tidy(module);
  DAVIT_ASSIGN_OR_RETURN(Code code, LowerToSteps(module, set_));
  code.batch[*batch_axis] = batching_.groups;
  return code;
}

bool Kernel::IsUsual(const Launch& launch) const {
  return std::ranges::all_of(assumptions_, [&](const Assumption& assumption) {
    if (assumption.slot >= launch.buffers.size()) return true;
    const std::span<std::byte> buffer = launch.buffers[assumption.slot];
    return buffer.size() < ir::kSmallBufferBytes && buffer.size() % assumption.size_multiple == 0 &&
           reinterpret_cast<uintptr_t>(buffer.data()) % kUsualAlignment == 0;
  });
}

// The first that fills a batch, or else the longest. None if threads would do better with so few.
std::optional<uint32_t> Kernel::BatchAxisOf(const Launch& launch, uint32_t threads) const {
  if (batching_.groups == 1 || launch.cooperative) return std::nullopt;
  const auto filled = [&](uint64_t count) { return std::min<uint64_t>(count, batching_.groups); };
  const auto best = std::ranges::max_element(launch.grid, {}, filled);
  const uint64_t fewest = filled(4);
  const uint64_t groups = SaturatingMultiply(launch.grid[0] * launch.grid[1], launch.grid[2]);
  if (*best < fewest || groups < fewest * threads) return std::nullopt;
  return static_cast<uint32_t>(best - launch.grid.begin());
}

absl::Status Kernel::Run(const Launch& launch, Helpers helpers) const {
  const bool is_usual = IsUsual(launch);
  const std::optional<uint32_t> axis = BatchAxisOf(launch, helpers.pool.threads());
  Version& version = versions_[is_usual ? 1 : 0][axis.value_or(kNoBatchAxis)];
  if (!version.is_made) {
    const absl::MutexLock lock(&version.making);
    if (!version.is_made) version.code = MakeCode(is_usual, axis);
    version.is_made = true;
  }
  DAVIT_RETURN_IF_ERROR(version.code.status());
  return RunGrid(*version.code, launch, helpers);
}

}  // namespace davit::null
