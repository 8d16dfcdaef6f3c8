// A native program's variables, and which pipelines share them.

#include <cstdint>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/native/programs.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using NativeVariables = NativeContract;

LaunchPlan OneWord() { return {.element_count = 1, .workgroup_size = {1}}; }

TEST_F(NativeVariables, StartWithTheirInitialValuesAndOutlastALaunch) {
  const Pipeline step = BuildPtx("variables", "step");
  EXPECT_EQ(Download(step.variable("spare")), Words(3));
  EXPECT_EQ(Download(step.variable("terms")), (Words{10, 20, 30, 40}));
  Launch(step, OneWorkgroup(1), {1});
  Launch(step, OneWorkgroup(1), {3});
  EXPECT_EQ(Download(step.variable("state")), Words{(((5 * 3) + 20) * 3) + 40});
  EXPECT_EQ(queue_.read_value<uint64_t>(step.variable("where")), step.variable("state").address());
}

TEST_F(NativeVariables, AreWrittenCopiedFilledAndBoundInOrderWithLaunches) {
  const Pipeline step = BuildPtx("variables", "step");
  const Pipeline affine = BuildPtx("arguments", "affine");
  const Buffer state = step.variable("state");
  const Buffer terms = step.variable("terms");
  const Buffer out = Upload(Words{1000});
  queue_.write_value(state, 1U);
  queue_.run(CommandList()
                 .fill(terms.range(0, 4), 4U)
                 .launch(step, OneWorkgroup(1), {0})
                 .copy(out, terms.range(8, 4))
                 .launch(step, OneWorkgroup(1), {2})
                 .launch(affine, OneWorkgroup(1), {state, 1, out, 2, 0}));
  EXPECT_EQ(Download(out), Words{((7 * 3) + 1000) * 2});
}

TEST_F(NativeVariables, EachPipelineHasItsOwnThoughTheCodeIsCached) {
  const Pipeline first = BuildPtx("variables", "take");
  EXPECT_EQ(OutputOf(first, OneWord()), Words{5});
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(OutputOf(BuildPtx("variables", "take"), OneWord()), Words{5});
  EXPECT_EQ(OutputOf(first, OneWord()), Words{6});
  EXPECT_EQ(Compiles(), 1U);
}

TEST_F(NativeVariables, SiblingsShareThemInEitherOrderOfDestruction) {
  const Pipeline take = [&] {
    const Pipeline step = BuildPtx("variables", "step");
    Launch(step, OneWorkgroup(1), {0});
    Launch(BuildPtx("variables", "step", {.sibling = &step}), OneWorkgroup(1), {0});
    return BuildPtx("variables", "take", {.sibling = &step});
  }();
  EXPECT_EQ(OutputOf(take, OneWord()), Words{85});
  EXPECT_TRUE(Refused([&] { BuildPtx("arguments", "affine", {.sibling = &take}); }, {"sibling"}));
}

TEST_F(NativeVariables, ABufferKeepsItsVariableWhenThePipelineIsGone) {
  Reopen({.pipeline_cache_entries = 1});
  const Buffer terms = BuildPtx("variables", "step").variable("terms");
  queue_.write(terms, Words{1, 2});
  BuildPtx("arguments", "affine");
  EXPECT_EQ(Download(BuildPtx("variables", "step").variable("terms")), (Words{10, 20, 30, 40}));
  EXPECT_EQ(Download(terms), (Words{1, 2, 30, 40}));
}

TEST_F(NativeVariables, TheHostReachesAManagedOneInPlace) {
  Need(DAVIT_CAP_MANAGED_MEMORY);
  const Pipeline twice = BuildPtx("managed", "twice");
  const Buffer value = twice.variable("value");
  EXPECT_EQ(value.host<uint32_t>()[0], 5U);
  value.host<uint32_t>()[0] = 21;
  Launch(twice, OneWorkgroup(1), {});
  EXPECT_EQ(value.host<uint32_t>()[0], 42U);
}

TEST_F(NativeVariables, ItemsOfABatchThatShareThemRunInOrder) {
  const Pipeline take = BuildPtx("variables", "take");
  const std::vector<Outputs> results = dispatch(std::vector<Dispatch>(20, {&take, OneWord()}));
  for (uint32_t i = 0; i < 20; ++i) EXPECT_EQ(results[i][0].to_vector<uint32_t>(), Words{5 + i});
}

TEST_F(NativeVariables, AnUnknownNameIsAnErrorThatListsTheKnownOnes) {
  EXPECT_TRUE(Fails(Code::kNotFound, [&] { BuildPtx("variables", "step").variable("status"); },
                    {"status", "state", "terms"}));
}

}  // namespace
}  // namespace davit::conformance
