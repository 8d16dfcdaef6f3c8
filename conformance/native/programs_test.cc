// Native programs: their formats, links, errors and caching.

#include "conformance/native/programs.h"

#include <cstdint>
#include <string>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using NativeFormats = Contract;
using NativePrograms = NativeContract;

// Only the CUDA backend can make one, and it needs the toolkit but no GPU.
Program CubinOfAffine(uint32_t target) {
  std::string cubin;
  try {
    cubin = Backend::open("cuda").compile(NativeProgram("arguments.ptx"),
                                          {"cubin", "sm_" + std::to_string(target)},
                                          {.entry_point = "affine"});
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound && error.code() != Code::kUnavailable) throw;
    Skip(std::string("needs a cubin: ") + error.what());
  }
  return Program::from_source(cubin, "arguments.cubin");
}

TEST_F(NativeFormats, PtxIsRefusedWithoutTheCapability) {
  if (device_.has(DAVIT_CAP_PTX)) Skip("the device runs PTX");
  EXPECT_TRUE(Lacks(DAVIT_CAP_PTX, [&] {
    device_.create_pipeline(NativeProgram("arguments.ptx"), {.entry_point = "affine"});
  }));
}

TEST_F(NativeFormats, ACubinRunsWithAPlanThatNamesItsPointers) {
  Need(DAVIT_CAP_CUBIN);
  NeedRealGpu();
  BindingPlan plan;
  plan.add({.role = Role::kInput, .binding = 0}).add({.role = Role::kOutput, .binding = 2});
  const Pipeline affine = device_.create_pipeline(CubinOfAffine(device_.info().ptx_target),
                                                  {.entry_point = "affine", .plan = plan});
  Words y(2);
  dispatch_into(affine, NativeAffineLaunch(2, 10, 7), {Words{1, 2}}, {y});
  EXPECT_EQ(y, (Words{17, 27}));
}

TEST_F(NativeFormats, ACubinIsRefusedWithARequestForItsPtxWithoutTheCapability) {
  Need(DAVIT_CAP_PTX);
  if (device_.has(DAVIT_CAP_CUBIN)) Skip("the device runs cubins");
  const Program cubin = CubinOfAffine(90);
  EXPECT_TRUE(Fails(Code::kUnimplemented,
                    [&] { device_.create_pipeline(cubin, {.entry_point = "affine"}); }, {"PTX"}));
}

TEST_F(NativePrograms, ALinkSuppliesFunctionsAndVariables) {
  const Pipeline caller = BuildPtx("caller", "", {.links = {NativeProgram("callee.ptx")}});
  EXPECT_EQ(OutputOf(caller, OneWorkgroup(1), {Words{3}}), Words{28});
  queue_.write_value(caller.variable("factor"), 100U);
  EXPECT_EQ(OutputOf(caller, OneWorkgroup(1), {Words{3}}), Words{400});
}

TEST_F(NativePrograms, LinksArePartOfTheKey) {
  std::string text(EmbeddedText("native/kernels/callee.ptx"));
  for (const char factor : {'7', '9', '7'}) {
    text[text.find("factor = ") + 9] = factor;
    const Pipeline caller =
        BuildPtx("caller", "", {.links = {Program::from_source(text, "a.ptx")}});
    EXPECT_EQ(OutputOf(caller, OneWorkgroup(1), {Words{3}}), Words{factor == '7' ? 28U : 36U});
  }
  EXPECT_EQ(Compiles(), 2U);
}

TEST_F(NativePrograms, ASymbolThatIsUndefinedOrDefinedTwiceIsNamed) {
  const Program& callee = NativeProgram("callee.ptx");
  std::string partial(EmbeddedText("native/kernels/callee.ptx"));
  partial.resize(partial.find(".visible .func"));
  const Program factor = Program::from_source(partial, "factor.ptx");
  EXPECT_TRUE(Refused([&] { BuildPtx("caller", "", {.links = {factor}}); }, {"scaled"}));
  EXPECT_TRUE(Refused([&] { BuildPtx("caller", "", {.links = {callee, factor}}); }, {"factor"}));
}

TEST_F(NativePrograms, TheOutputCacheServesOnlyAKernelThatIsDeclaredPure) {
  const Words x = RandomWords(100);
  for (const bool pure : {false, true}) {
    const Pipeline affine = BuildPtx("arguments", "affine", {.pure = pure});
    EXPECT_TRUE(pure || !affine.caches_outputs());
    for (const uint32_t bias : {1, 1, 2}) {
      EXPECT_TRUE(
          Same(OutputOf(affine, NativeAffineLaunch(100, 3, bias), {x}), Affine(x, 3, bias)));
    }
    if (device_.has(DAVIT_CAP_OUTPUT_CACHE)) {
      EXPECT_EQ(Counter("output_cache_hits"), pure ? 1U : 0U);
    }
  }
}

TEST_F(NativePrograms, APurePipelineHidesItsVariables) {
  const Pipeline take = BuildPtx("variables", "take", {.pure = true});
  EXPECT_TRUE(Fails(Code::kFailedPrecondition, [&] { take.variable("state"); }));
}

}  // namespace
}  // namespace davit::conformance
