// What a step does with its slots, for an observer. Handlers do not look at it.

#ifndef DAVIT_NATIVE_EXECUTOR_ROLE_H_
#define DAVIT_NATIVE_EXECUTOR_ROLE_H_

#include <cstdint>

namespace davit::native {

enum class Role : uint8_t {
  kOther,       // Each lane's results come from its own sources.
  kArithmetic,  // The same, as the step's instruction says. It has two results.
  kOffset,      // The source plus `immediate`: a copy, if that is zero.
  kPack,        // For these two, `mode` is the bytes in a piece.
  kUnpack,

  // The first source is an address, and the other slots are elements of one size.
  kLoad,
  kStore,
  kAtomic,
  kLoadArgument,  // Of the kernel's, from offset `immediate`. It reaches no memory.
  kFence,

  kCopyAsync,     // To its first source from its second.
  kCommitCopies,  // Closes a group of the thread's small copies.
  kAwaitCopies,   // Waits for all groups but the last `immediate`.
  // An mbarrier's address is the first source.
  kInitMemoryBarrier,
  kUpdateMemoryBarrier,
  kTestMemoryBarrier,

  kBarrier,  // Its sources are the barrier, the count or zero, and the vote.
  kArrive,   // The same, but it does not wait.
  // For these three, the first source is the mask, and the second any operand.
  kWarpBarrier,
  kShuffle,
  kExchange,  // Any other meeting of lanes.

  // For these three, see PlaceOfHalf. `mode` is whether a tile in memory is transposed.
  kLoadTiles,
  kStoreTiles,
  kTransposeTile,
  // One register of a wmma matrix, by elements from the lowest. The sources are the address, the
  // stride, and any register to store.
  kMoveFragment,
  kProduct,  // The sources are `immediate` registers of each factor, and then the addend's.

  kJump,    // To step `immediate`.
  kBranch,  // To where its source says; or an exit or a trap.
  kCall,    // `immediate` is one of Code::calls.
  kReturn,
  kRestoreStack,
  kAllocateStack,  // For these two, the source is a size and the result an address.
  kMalloc,
  kFree,
  kPrint,
};

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_ROLE_H_
