// The arguments of an emitted kernel, and how a launch fills them in.

#ifndef DAVIT_BACKENDS_CUDA_PTX_SIGNATURE_H_
#define DAVIT_BACKENDS_CUDA_PTX_SIGNATURE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "backends/cuda/ptx/reciprocals.h"
#include "compiler/passes/coarsen.h"

namespace davit::ptx {

// Facts about a launch that make for faster code. Nearly every launch has them all, so a pipeline
// compiles that variant at once, and another only when a launch needs it.
enum Assumption : uint32_t {
  kAligned = 1,   // Bindings that are accessed by vectors start on 16 bytes.
  kDisjoint = 2,  // No binding overlaps another that is written.
  kSmall = 4,     // Bindings are shorter than ir::kSmallBufferBytes, just under 4 GiB.
  // One round, on a grid that the host gives. Otherwise the kernel also takes a Steering.
  kPlainLaunch = 8,
  // Where scalars with checks of their own became one vector, the binding does not end within one.
  kWholeVectors = 16,
  // The parameters that a loop adds before an inverse square root are not tiny; see root_addends.h.
  kLargeRootAddends = 32,
};
inline constexpr uint32_t kAllAssumptions =
    kAligned | kDisjoint | kSmall | kPlainLaunch | kWholeVectors | kLargeRootAddends;

// The most that a kernel's arguments take.
inline constexpr size_t kMaxArgumentBytes = 4096;

struct BoundRange {
  uint64_t address = 0;
  uint64_t size = 0;
};

struct Launch {
  absl::Span<const BoundRange> bindings;  // By slot.
  const void* parameters = nullptr;       // The plan's parameter bytes.
  uint64_t shared_bytes = 0;              // The SHARED binding's size.
  // The grid that was asked for. If it is taller or deeper than the hardware's, it is launched in
  // parts, and `first_group` is where this one starts; its x is always zero.
  std::array<uint32_t, 3> grid = {};
  std::array<uint32_t, 3> first_group = {};
  // For a kernel that was coarsened.
  uint32_t block_groups = 1;
  uint32_t thread_share = 1;
};

// The kernel has one parameter, a block of `argument_bytes` (which may be zero, for none): the
// launch's parameters, then `reciprocals`, then `arguments`.
struct Signature {
  struct Argument {
    enum class Kind : uint8_t {
      kAddress,
      kSize,
      kLimit,  // ir::IndexLimit: the host divides once, and a check is then one comparison.
      kGroupCount,
      kFirstGroup,
      kBlockGroups,
      kThreadShare,
    };

    Kind kind = Kind::kAddress;
    uint8_t bytes = 8;    // 4 or 8.
    uint32_t offset = 0;  // In the block.
    uint32_t index = 0;   // A slot, kSharedSlot or an axis.
    uint64_t stride = 0;
    uint64_t extent = 0;
  };
  static constexpr uint32_t kSharedSlot = UINT32_MAX;

  struct Slot {
    uint32_t slot = 0;
    uint32_t alignment = 1;      // What its accesses need under kAligned.
    uint32_t size_multiple = 1;  // Likewise, under kWholeVectors.
    bool written = false;
  };

  // Which variant may run on `bindings`: kAllAssumptions if all that this kernel relies on holds,
  // and else only those that hold for any variant. The launch itself has `broken` some. Ask the
  // signature of the kAllAssumptions variant.
  uint32_t VariantFor(absl::Span<const BoundRange> bindings, uint32_t broken = 0) const;

  // The assumptions that a launch with these parameters breaks.
  uint32_t BrokenBy(const void* parameters) const;

  // Writes `argument_bytes` bytes to `block`, which is aligned to 16 and has kMaxArgumentBytes.
  void Pack(const Launch& launch, std::byte* block) const;

  uint32_t parameter_bytes = 0;
  uint32_t argument_bytes = 0;
  std::vector<Argument> arguments;
  std::vector<Slot> slots;       // Those that any variant accesses.
  uint32_t relies_on = 0;        // Assumption bits.
  bool may_start_early = false;  // See early_start.h.
  ir::Coarsening coarsening;
  Reciprocals reciprocals;
  std::vector<uint32_t> root_addends;  // Offsets in the parameters.
};

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_SIGNATURE_H_
