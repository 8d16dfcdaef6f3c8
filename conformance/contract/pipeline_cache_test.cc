// The cache of compiled pipelines, seen through its counters.

#include <cstdint>
#include <string>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class PipelineCaching : public Contract {
 protected:
  void SetUp() override {
    Need(DAVIT_CAP_SPIRV);
    Need(DAVIT_CAP_PIPELINE_CACHE);
  }

  Pipeline WithExtra(uint32_t extra) const {
    return Build("affine", {.constants = {{"kExtra", extra}}});
  }

  static uint32_t ExtraOf(const Pipeline& affine) {
    return OutputOf(affine, AffineLaunch(1, 0, 0), {Words{1}})[0];
  }
};

TEST_F(PipelineCaching, TheSameKernelCompilesOnceEvenAfterItsPipelineIsGone) {
  Build("affine");
  const Pipeline again = Build("affine");
  EXPECT_EQ(Compiles(), 1U);
  EXPECT_EQ(Counter("pipeline_cache_hits"), 1U);
  EXPECT_EQ(OutputOf(again, AffineLaunch(1, 2, 1), {Words{3}}), Words{7});
}

TEST_F(PipelineCaching, TheKeyIsTheProgramsBytesAndNotItsName) {
  const auto create = [&](const std::string& name) {
    return device_.create_pipeline(Program::from_spirv(KernelNamed(name).code(), "same.spv"));
  };
  create("step");
  create("step");
  EXPECT_EQ(Compiles(), 1U);
  EXPECT_EQ(OutputOf(create("affine"), AffineLaunch(1, 2, 1), {Words{3}}), Words{7});
  EXPECT_EQ(Compiles(), 2U);
}

TEST_F(PipelineCaching, SpecialisationIsPartOfTheKey) {
  for (const uint32_t extra : {1, 2, 1, 2}) EXPECT_EQ(ExtraOf(WithExtra(extra)), extra);
  EXPECT_EQ(Compiles(), 2U);
}

TEST_F(PipelineCaching, TheOrderOfConstantsIsNot) {
  Build("census", {.constants = {{0, 2}, {1, 3}}});
  Build("census", {.constants = {{1, 3}, {0, 2}}});
  EXPECT_EQ(Compiles(), 1U);
  Build("census", {.constants = {{0, 3}, {1, 2}}});
  EXPECT_EQ(Compiles(), 2U);
}

TEST_F(PipelineCaching, OptionsArePartOfTheKey) {
  Need(DAVIT_CAP_UNCHECKED);
  Need(DAVIT_CAP_FAST_MATH);
  Build("affine");
  Build("affine", {.unchecked = true});
  Build("affine", {.fast_math = true});
  EXPECT_EQ(Compiles(), 3U);
}

TEST_F(PipelineCaching, PipelinesOfOneKernelKeepTheirOwnPlans) {
  const Pipeline reflected = Build("step");
  const Pipeline zeroed =
      Build("step", {.plan = BindingPlan(reflected.plan()).set_role("state", Role::kOutput)});
  EXPECT_EQ(OutputOf(reflected, StepLaunch(1, 2), {Words{1}}), Words{5});
  EXPECT_EQ(OutputOf(zeroed, StepLaunch(1, 2)), Words{2});
}

TEST_F(PipelineCaching, HoldsNoMoreThanItsEntriesAndEvictedPipelinesStillRun) {
  Reopen({.pipeline_cache_entries = 2});
  const Pipeline held = WithExtra(100);
  for (uint32_t extra = 1; extra <= 3; ++extra) WithExtra(extra);
  WithExtra(3);
  EXPECT_EQ(Counter("pipeline_cache_hits"), 1U);
  WithExtra(1);
  EXPECT_EQ(Counter("pipeline_cache_hits"), 1U);
  EXPECT_EQ(ExtraOf(held), 100U);
}

TEST_F(PipelineCaching, EachDeviceHasItsOwnCounters) {
  Build("affine");
  Build("affine");
  const Device other = Device::open(device_.backend());
  EXPECT_EQ(other.counters().at("pipeline_compiles"), 0U);
  EXPECT_EQ(other.counters().at("pipeline_cache_hits"), 0U);
}

}  // namespace
}  // namespace davit::conformance
