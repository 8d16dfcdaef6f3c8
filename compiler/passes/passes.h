// The passes, one to a file. Each takes valid IR and leaves valid IR that computes the same.

#ifndef DAVIT_COMPILER_PASSES_PASSES_H_
#define DAVIT_COMPILER_PASSES_PASSES_H_

#include <optional>

#include "compiler/ir/ir.h"

namespace davit::ir {

// Folds constants, applies identities, resolves constant branches and flattens control flow.
void Fold(Module& module);

// Turns the private objects whose every access has a constant place into values. What was never
// written reads as zero. Returns whether it found any.
bool PromoteVariables(Module& module);

// Turns private objects that only ever hold one set of constants into read-only tables.
void FindTables(Module& module);

// Reorders `a * b + c * d + e` so that each product is added to the rest, and all can fuse. That
// changes how it rounds, so it is for fast_math, and for sums that may fuse.
void ChainSumsOfProducts(Module& module);

// Decides, once for all backends, which multiplications fuse with an addition: those that may, and
// have no other use.
void FuseMultiplyAdd(Module& module);

// What the kernel would be without its checks, or nothing if it has none. Values keep their ids.
// The two passes above count uses in this, so that checking changes no result.
std::optional<Module> WithoutChecks(const Module& module);

// Turns the taints and origins of compiler/ir/checks.h into arithmetic, and tidies that. Each
// access to a private object must move one scalar.
void TrackOrigins(Module& module);

// Unrolls loops of a known length, where that pays; of nested ones, the innermost alone. Returns
// whether it found any.
bool UnrollLoops(Module& module);

// The same, once a launch's numbers are constants. It takes loops whose length only ranges bound,
// and leaves the tests that they do not settle. No loop is written out to load more than
// `most_words` from device memory; with none, only those that never repeat are.
bool UnrollBoundedLoops(Module& module, uint32_t most_words);

// Replaces run-time indices into short private arrays by selects, so that they can be promoted.
// Returns whether it found any.
bool ExpandShortIndices(Module& module);

// Replaces an `if` that only computes a few values by selects.
void SpeculateBranches(Module& module);

// Makes one `if` of those that test the same value, with nothing but other arithmetic between them.
void JoinBranches(Module& module);

// Reuses equal computations, and loads that nothing can have changed.
void NumberValues(Module& module);

// The same, but reuses the loads of steady buffers across anything; see analysis/effects.h.
void NumberValuesOfSteadyBuffers(Module& module, bool buffers_disjoint);

// Removes what no effect depends on, stores to variables that are never read among it. Loops stay.
void RemoveDeadCode(Module& module);

// Replaces values whose range is one number, and signed operations on operands with no sign.
void NarrowByRanges(Module& module);

// Keeps offsets within what an address can carry as a constant.
inline constexpr uint64_t kLargestMovedOffset = uint64_t{1} << 22;

// Clears the checks that ranges prove, or with `waive`, all that may pass. Moves constants that are
// added to an index into the offset, where the sum cannot wrap.
void ResolveBoundsChecks(Module& module, bool waive);

// Clears the checks that CloseRanges prove, which takes longer.
void ProveBoundsClosely(Module& module);

// Gives each subgroup operation the ballot of its active lanes, for a GPU whose lanes drift apart
// and meet only where they are told whom to wait for. Returns whether there was any.
bool DeriveLaneMasks(Module& module);

// Lets sums of floats over whole subgroups, which have their ballots, share shuffles.
void JoinSubgroupSums(Module& module);

struct SubgroupHardware {
  bool reduces_words = false;  // An i32 over a subgroup's active lanes, products aside.
  bool scans_words = false;    // 32 bits over a subgroup whose lanes are all active, in any order.
};

// Turns reductions and scans, which have their ballots, into those of the hardware or into
// shuffles.
void ExpandReductions(Module& module, SubgroupHardware hardware);

// Turns divisions and remainders by constants into multiplications: those of integers, and those of
// floats that were converted from integers.
void ExpandConstantDivisors(Module& module);

// Has 64-bit divisions done in 32 bits where a test at run time shows that the operands fit.
void BypassWideDivisions(Module& module);

// Lets a dot product of bytes take in the addition that is its only use.
void AccumulateInDots(Module& module);

// Converts narrow integers and bit fields to f16 and f32 by masking and adding, exactly.
void ConvertFieldsByBits(Module& module);

// Turns operations on tiles, which have their ballots, into those of a GPU: mma, loads of tiles,
// and with `keep_transposes` tile.transpose. No pass that moves or merges loads may follow.
void LowerTiles(Module& module, bool keep_transposes);

// In indices, moves added constants out of right shifts, divisions, masks and extensions, and turns
// an `or` or `xor` into a sum, wherever ranges show that to be exact.
void LiftConstants(Module& module);

// Works out from a loop's counter the other parameters that grow by constants, where ranges bound
// the counter.
void TieCounters(Module& module);

// Takes out of a right shift or a mask the terms of a sum that ranges show to lie above or below
// the cut, and drops terms that cancel.
void SplitSums(Module& module);

// A small buffer is shorter than this. The room below 4 GiB lets the index of a byte that is
// outside have 32 bits too.
inline constexpr uint64_t kSmallBufferBytes = (uint64_t{1} << 32) - (uint64_t{1} << 24);

// Gives the accesses whose indices differ by a constant one base, whose parts are summed from the
// outermost loop inwards. With `buffers_small`, indices of arrays within arrays get 32 bits.
void ShareBases(Module& module, bool buffers_small);

// Takes a constant out of an index such as `(x + 16) / 4`, even if the sum may wrap. Buffers must
// be small.
void SplitShiftedIndices(Module& module);

// Puts batches of checked loads under one branch, in which they need no check. Returns whether it
// found any. A `size` that it makes has a stride and an extent, and gives their IndexLimit.
bool GuardLoads(Module& module, bool buffers_small);

struct MergeOptions {
  bool buffers_aligned = false;   // Each starts on 16 bytes.
  bool buffers_disjoint = false;  // A write to one cannot change another.
  bool whole_vectors = false;     // It may raise a buffer's Object::size_multiple.
};

// Merges loads, and stores, with one index into aligned vectors of up to 16 bytes.
void MergeAccesses(Module& module, MergeOptions options);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_PASSES_H_
