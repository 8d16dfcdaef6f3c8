// Ranges of buffers that command lists give to kernels.

#include <cstddef>
#include <cstdint>
#include <numeric>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Bindings : public Contract {
 protected:
  // The least step between offsets that the plan and the device allow.
  uint64_t Alignment(const Pipeline& pipeline) const {
    uint64_t alignment = std::lcm<uint64_t>(device_.info().min_binding_alignment, 4);
    for (const Binding& binding : pipeline.plan().bindings) {
      alignment = std::lcm<uint64_t>(alignment, binding.alignment);
    }
    return alignment;
  }
};

TEST_F(Bindings, MayChangeAtEveryDispatch) {
  const Pipeline affine = Build("affine");
  const Words x = RandomWords(100);
  const Buffer first = Upload(x);
  const Buffer second = device_.create_buffer(400);
  const Buffer third = device_.create_buffer(400);
  queue_.run(CommandList()
                 .dispatch(affine, AffineLaunch(100, 3, 1), {first, second})
                 .dispatch(affine, AffineLaunch(100, 5, 2), {second, third})
                 .dispatch(affine, AffineLaunch(100, 7, 3), {third, first}));
  EXPECT_TRUE(Same(Download(first), Affine(Affine(Affine(x, 3, 1), 5, 2), 7, 3)));
}

TEST_F(Bindings, VectorAccessesWorkAtEveryAllowedOffset) {
  const Pipeline quads = Build("quads");
  const uint64_t step = Alignment(quads) / 4;
  const Words source_words = RandomWords((4 * step) + 44);
  const Buffer source = Upload(source_words);
  for (uint64_t from = 0; from <= 4 * step; from += step) {
    for (uint64_t to = 0; to <= 4 * step; to += step) {
      Words expected(source_words.size() + 1, 77);
      const Buffer result = Upload(expected);
      queue_.run(CommandList().dispatch(quads, {.element_count = 11},
                                        {source.range(4 * from, 176), result.range(4 * to, 176)}));
      for (uint32_t i = 0; i < 44; ++i) expected[to + i] = source_words[from + (i ^ 3)] + i % 4 + 1;
      EXPECT_TRUE(Same(Download(result), expected)) << "from word " << from << " to " << to;
    }
  }
}

TEST_F(Bindings, AMisalignedOffsetIsRefused) {
  const Pipeline step = Build("step");
  const Buffer buffer = Upload(Words(16, 1));
  EXPECT_TRUE(Refused(
      [&] { queue_.run(CommandList().dispatch(step, StepLaunch(1, 1), {buffer.range(2, 4)})); }));
  EXPECT_EQ(Download(buffer), Words(16, 1));
}

TEST_F(Bindings, AWriteShowsThroughABindingThatOverlapsIt) {
  const Pipeline overlap = Build("overlap");
  for (const uint64_t offset : {uint64_t{0}, Alignment(overlap)}) {
    const Buffer shared = Upload(RandomWords(32 + (offset / 4)));
    const Buffer seen = device_.create_buffer(128);
    queue_.run(CommandList().dispatch(overlap, {.grid = {1}},
                                      {shared.range(offset), shared.range(offset), seen}));
    Words expected(32, 100);
    for (size_t i = 2; i < 32; i += 4) expected[i] = 5;
    EXPECT_TRUE(Same(Download(seen), expected)) << "at offset " << offset;
  }
}

TEST_F(Bindings, OneRangeMayBeBothInputAndOutput) {
  const Pipeline affine = Build("affine");
  const Buffer buffer = Upload(RandomWords(1000));
  queue_.run(CommandList().dispatch(affine, AffineLaunch(1000, 9, 4), {buffer, buffer}));
  EXPECT_TRUE(Same(Download(buffer), Affine(RandomWords(1000), 9, 4)));
}

TEST_F(Bindings, AnArraysLengthIsTheWholeElementsOfItsRange) {
  const Pipeline lengths = Build("lengths");
  const Buffer ones = Upload(Words(8, 1));
  const Buffer seen = Upload(Words(4));
  queue_.run(CommandList().dispatch(
      lengths, {.grid = {1}},
      {ones.range(0, 11), BufferRange(), ones.range(0, 20), seen.range(0, 15)}));
  EXPECT_EQ(Download(seen), (Words{502, 3, 0, 0}));
}

TEST_F(Bindings, AccessesAreCheckedAgainstTheRangeAndNotTheBuffer) {
  Need(DAVIT_CAP_DEFINED_RESULTS);
  const Pipeline quads = Build("quads");
  const Pipeline sparse = Build("sparse");
  const Buffer source = Upload(Words(12, 50));
  const Buffer result = Upload(Words(12, 9));
  // The second vector is partly inside its range, and the store's word partly inside its own.
  queue_.run(
      CommandList()
          .dispatch(quads, {.grid = {1}}, {source.range(0, 28), result.range(0, 32)})
          .dispatch(sparse, {.grid = {1}, .parameters = Parameters::of(8U)}, {result.range(0, 35)})
          .dispatch(sparse, {.grid = {1}, .parameters = Parameters::of(0U)}, {BufferRange()}));
  EXPECT_EQ(Download(result), (Words{51, 52, 53, 54, 1, 2, 3, 4, 9, 9, 9, 9}));
}

TEST_F(Bindings, MustBeAsManyAsThePlanHas) {
  const Pipeline affine = Build("affine");
  const Buffer buffer = Upload(Words{1});
  const LaunchPlan launch = AffineLaunch(1, 2, 2);
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().dispatch(affine, launch, {buffer})); }));
  EXPECT_TRUE(Refused(
      [&] { queue_.run(CommandList().dispatch(affine, launch, {buffer, buffer, buffer})); }));
  EXPECT_TRUE(Refused(
      [&] { queue_.run(CommandList().dispatch(affine, launch, {buffer, buffer.range(0, 8)})); }));
  EXPECT_EQ(Download(buffer), Words{1});
}

}  // namespace
}  // namespace davit::conformance
