#include "backends/cuda/ptx/signature.h"

#include <cstring>

#include "compiler/ir/ir.h"

namespace davit::ptx {
namespace {

bool Overlap(const BoundRange& left, const BoundRange& right) {
  return left.size != 0 && right.size != 0 && left.address < right.address + right.size &&
         right.address < left.address + left.size;
}

uint64_t ValueOf(const Signature::Argument& argument, const Launch& launch) {
  const auto size = [&] {
    return argument.index == Signature::kSharedSlot ? launch.shared_bytes
                                                    : launch.bindings[argument.index].size;
  };
  switch (argument.kind) {
    case Signature::Argument::Kind::kAddress:
      return launch.bindings[argument.index].address;
    case Signature::Argument::Kind::kSize:
      return size();
    case Signature::Argument::Kind::kLimit:
      return ir::IndexLimit(size(), argument.stride, argument.extent);
    case Signature::Argument::Kind::kGroupCount:
      return launch.grid[argument.index];
    case Signature::Argument::Kind::kFirstGroup:
      break;
  }
  return launch.first_group[argument.index];
}

}  // namespace

uint32_t Signature::VariantFor(absl::Span<const BoundRange> bindings, uint32_t broken) const {
  bool all_aligned = true;
  for (const Slot& slot : slots) {
    const BoundRange& range = bindings[slot.slot];
    if (range.size != 0 && (range.address & (slot.alignment - 1)) != 0) broken |= kAligned;
    all_aligned = all_aligned && (range.size == 0 || range.address % 16 == 0);
    if (range.size > UINT32_MAX) broken |= kSmall;
    if (!slot.written || (relies_on & kDisjoint) == 0) continue;
    for (const Slot& other : slots) {
      if (&other != &slot && Overlap(range, bindings[other.slot])) broken |= kDisjoint;
    }
  }
  // The variant for overlapping bindings merges accesses anew, and may find wider vectors.
  if ((broken & kDisjoint) != 0 && !all_aligned) broken |= kAligned;
  return kAllAssumptions & ~(broken & relies_on);
}

void Signature::Pack(const Launch& launch, std::byte* block) const {
  if (parameter_bytes != 0) std::memcpy(block, launch.parameters, parameter_bytes);
  for (const Argument& argument : arguments) {
    const uint64_t value = ValueOf(argument, launch);
    // Constant sizes, so that these are single moves.
    if (argument.bytes == sizeof(uint64_t)) {
      std::memcpy(block + argument.offset, &value, sizeof(uint64_t));
    } else {
      std::memcpy(block + argument.offset, &value, sizeof(uint32_t));
    }
  }
}

}  // namespace davit::ptx
