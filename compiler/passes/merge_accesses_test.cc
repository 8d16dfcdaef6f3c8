#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

auto Merging(bool aligned, bool disjoint) {
  return [=](Module& module) {
    MergeAccesses(module, {.buffers_aligned = aligned, .buffers_disjoint = disjoint});
  };
}

constexpr char kInterleavedCopy[] = R"(
    %t:i32 = local_id i32(0)
    %x:f32 = load @in[%t * 8 + 0] within 8
    store @out[%t * 8 + 0] within 8 %x
    %y:f32 = load @in[%t * 8 + 4] within 8
    store @out[%t * 8 + 4] within 8 %y
    exit $0)";

TEST(MergeAccesses, LoadsMoveUpAndStoresDown) {
  ExpectPass(Merging(true, true), kInterleavedCopy, R"(
    %t:i32 = local_id i32(0)
    %x:f32, %y:f32 = load @in[%t * 8 + 0] within 8
    store @out[%t * 8 + 0] within 8 %x, %y
    exit $0)");
}

TEST(MergeAccesses, NeedsAlignedBuffersAndCrossesOnlyDisjointOnes) {
  ExpectUnchanged(Merging(false, true), kInterleavedCopy);
  ExpectUnchanged(Merging(true, false), kInterleavedCopy);
}

TEST(MergeAccesses, TakesAlignmentFromTheIndexAndFillsOneHole) {
  ExpectPass(Merging(false, false), R"(
    %t:i32 = local_id i32(0)
    %row:i32 = shl %t, i32(2)
    %x:f32 = load @tile[%row * 4 + 0] within 4 unchecked
    %w:f32 = load @tile[%row * 4 + 12] within 16 unchecked
    %y:f32 = load @tile[%row * 4 + 4] within 8 unchecked
    exit $0)",
             R"(
    %t:i32 = local_id i32(0)
    %row:i32 = shl %t, i32(2)
    %x:f32, %y:f32, %z:f32, %w:f32 = load @tile[%row * 4 + 0] within 16 unchecked
    exit $0)");
}

TEST(MergeAccesses, KeepsApartWhatIsCheckedApartMisalignedOrAcrossABarrier) {
  ExpectUnchanged(Merging(true, true), R"(
    %t:i32 = local_id i32(0)
    %a:f32 = load @in[%t * 8 + 0] within 4
    %b:f32 = load @in[%t * 8 + 4] within 8
    %c:f32 = load @in[%t * 12 + 0] within 8
    %d:f32 = load @in[%t * 12 + 4] within 8
    store @tile[0] within 8 %a
    barrier
    store @tile[4] within 8 %b
    exit $0)");
}

TEST(MergeAccesses, AnAddressIsAlignedOnlyWhereItIsPromised) {
  ExpectPass(Merging(true, true), R"(
    addressed @memory
    %p:i64 = load @in[0] within 8
    %x:i32 = load @memory[%p * 1 + 4] within 20 unchecked aligned 8
    %y:i32 = load @memory[%p * 1 + 8] within 20 unchecked
    %z:i32 = load @memory[%p * 1 + 12] within 20 unchecked
    %w:i32 = load @memory[%p * 1 + 16] within 20 unchecked
    exit $0)",
             R"(
    addressed @memory
    %p:i64 = load @in[0] within 8
    %x:i32, %y:i32 = load @memory[%p * 1 + 4] within 20 unchecked aligned 8
    %z:i32 = load @memory[%p * 1 + 12] within 20 unchecked
    %w:i32 = load @memory[%p * 1 + 16] within 20 unchecked
    exit $0)");
}

TEST(MergeAccesses, NothingMovesPastAWriteThroughAnAddress) {
  ExpectUnchanged(Merging(true, true), R"(
    addressed @memory
    %x:i64 = load @in[0] within 16
    store @memory[%x * 1 + 0] within 4 unchecked i32(1)
    %y:i64 = load @in[8] within 16
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
