#include "backends/cuda/ptx/occupancy.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "compiler/analysis/pressure.h"
#include "compiler/ir/tiles.h"
#include "compiler/passes/replace.h"

namespace davit::ptx {
namespace {

constexpr uint32_t kRegistersInMultiprocessor = 64 << 10;
// What ptxas takes beyond the IR's values, for addresses and for its schedule.
constexpr uint32_t kScratchRegisters = 16;
// Past each of these, a third or more of the threads are lost.
constexpr std::array<uint32_t, 4> kRegisterSteps = {64, 128, 168, 255};
// From here, ptxas may well pass the step where it has no need to.
constexpr uint32_t kNearSecondStep = 100;
// Up to here, ptxas can squeeze a kernel into 32.
constexpr uint32_t kMostSqueezed = 48;
constexpr uint32_t kMostSpareWords = 16;
// Straight code that loads more than this cannot have it all in flight in 32 registers.
constexpr uint32_t kMostWordsUnhelped = 32;

// The most that each thread can have. Registers are given out to four warps at a time.
uint32_t MostRegisters(const ir::Module& module) {
  const auto [x, y, z] = module.workgroup_size;
  const uint64_t threads = std::clamp<uint64_t>(SaturatingMultiply(uint64_t{x} * y, z), 1, 1024);
  return static_cast<uint32_t>(kRegistersInMultiprocessor / RoundUp(threads, 128));
}

// The words that a region loads from device memory outside its loops. Raises `most_in_loop` to
// those of each loop.
uint32_t LoadedWords(const ir::Module& module, const ir::Region& region, uint32_t& most_in_loop) {
  uint32_t words = 0;
  for (const ir::Instruction& instruction : region.body) {
    if (instruction.op == ir::Op::kLoad && ir::IsDeviceMemory(module.ObjectOf(instruction).space)) {
      words += ir::WordsOf(module, instruction.results);
    }
    uint32_t inner_words = 0;  // Only one of the regions runs.
    for (const ir::Region& inner : instruction.regions) {
      inner_words = std::max(inner_words, LoadedWords(module, inner, most_in_loop));
    }
    if (instruction.op == ir::Op::kLoop) {
      most_in_loop = std::max(most_in_loop, inner_words);
    } else {
      words += inner_words;
    }
  }
  return words;
}

// Whether a loop meets at a barrier and has a loop in it, as one that works on tiles does.
bool HasTiledLoop(const ir::Module& module) {
  return ir::HasInstruction(module, [](const ir::Instruction& each) {
    const auto holds = [&](ir::Op op) {
      return std::ranges::count(each.regions[0].body, op, &ir::Instruction::op) != 0;
    };
    return each.op == ir::Op::kLoop && holds(ir::Op::kBarrier) && holds(ir::Op::kLoop);
  });
}

uint32_t NeededRegisters(const ir::Module& module) {
  return ir::PeakLiveWords(module) + kScratchRegisters;
}

// The most registers that leave as many threads as `needed` do; or zero, if those are too many.
uint32_t StepAbove(const ir::Module& module, uint32_t needed) {
  const auto* step = std::ranges::lower_bound(kRegisterSteps, needed);
  return step == kRegisterSteps.end() ? 0 : std::min(*step, MostRegisters(module));
}

}  // namespace

uint32_t SpareWords(const ir::Module& module) {
  const uint32_t needed = NeededRegisters(module);
  const uint32_t limit = StepAbove(module, needed);
  return std::min(limit - std::min(limit, needed), kMostSpareWords);
}

uint32_t WordsForTiles(const ir::Module& module) {
  const uint32_t needed = NeededRegisters(module);
  const uint32_t most = MostRegisters(module);
  const uint32_t limit = std::min(needed <= most / 2 ? most / 2 : most, kRegisterSteps.back());
  return limit - std::min(limit, needed);
}

bool KeepsAsManyThreads(const ir::Module& changed, const ir::Module& module) {
  return NeededRegisters(changed) <= StepAbove(module, NeededRegisters(module));
}

std::string RegisterDirective(const ir::Module& module) {
  uint32_t most_in_loop = 0;
  const uint32_t outside_loops = LoadedWords(module, module.body, most_in_loop);
  if (most_in_loop == 0) {
    // As for a loop that loads as much, below. Code for one shape may have written it out.
    const bool is_starved = outside_loops > kMostWordsUnhelped &&
                            NeededRegisters(module) <= kRegisterSteps[0] &&
                            MostRegisters(module) >= 2 * kRegisterSteps[1];
    return is_starved ? absl::StrCat(".maxnreg ", kRegisterSteps[0], "\n") : "";
  }
  const uint32_t needed = NeededRegisters(module);
  // ptxas would aim for the next step, at the cost of issuing a tile's loads late.
  if (needed > kRegisterSteps[1] && MostRegisters(module) > kRegisterSteps.back() &&
      ir::UsesTiles(module)) {
    return absl::StrCat(".maxnreg ", kRegisterSteps.back(), "\n");
  }
  // A workgroup of more than 256 would lose too many threads to a few registers.
  const bool overlaps_work = needed <= kMostSqueezed &&
                             MostRegisters(module) >= 2 * kRegisterSteps[1] && HasTiledLoop(module);
  // Left alone, ptxas fits a kernel into 32 registers if it can, even by waiting for each of a
  // loop's loads before it issues the next, or for each step of the work on a tile. A limit is also
  // leave to use that many.
  const bool is_starved =
      needed <= kRegisterSteps[0] && (most_in_loop > kMostSpareWords || overlaps_work);
  // Just past this step, a workgroup of 256 has its multiprocessor to itself. A smaller one loses
  // too little to risk a spill for.
  const bool is_near_step = needed >= kNearSecondStep && needed <= kRegisterSteps[1] &&
                            MostRegisters(module) <= 2 * kRegisterSteps[1];
  const uint32_t limit = kRegisterSteps[is_starved ? 0 : 1];
  if ((!is_starved && !is_near_step) || limit > MostRegisters(module)) return "";
  return absl::StrCat(".maxnreg ", limit, "\n");
}

}  // namespace davit::ptx
