// Binding plans, reflected and hand-written, and the six roles.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Plans = Contract;

BindingPlan HandWrittenAffine() {
  return {.bindings = {{.role = Role::kInput, .binding = 0, .input_index = 0},
                       {.role = Role::kOutput, .binding = 1, .output_index = 0}}};
}

TEST_F(Plans, RolesFollowFromWhatTheKernelDoes) {
  const BindingPlan plan = Build("roles").plan();
  ASSERT_EQ(plan.bindings.size(), 5U);
  EXPECT_EQ(plan.at("source").role, Role::kInput);
  EXPECT_EQ(plan.at("result").role, Role::kOutput);
  EXPECT_EQ(plan.at("both").role, Role::kInputOutput);
  EXPECT_EQ(plan.at("Settings").role, Role::kUniform);
  EXPECT_EQ(plan.bindings[4].set, 1U);
  EXPECT_EQ(plan.bindings[4].input_index, 3U);
  EXPECT_EQ(plan.bindings[4].output_index, 2U);
  EXPECT_EQ(plan, reflect(KernelNamed("roles")));
}

TEST_F(Plans, GiveSizesTypesAndParameters) {
  const BindingPlan plan = Build("switchable", {.constants = {{1, 16}}}).plan();
  EXPECT_EQ(plan.at("sums").fixed_bytes, 8U);
  EXPECT_EQ(plan.at("sums").element_size, 4U);
  EXPECT_EQ(plan.at("words").scalar_type, ScalarType::kUint32);
  EXPECT_EQ(plan.parameter_bytes, 16U);
  EXPECT_EQ(plan.parameter("gain").scalar_type, ScalarType::kFloat32);
  EXPECT_EQ(plan.parameter("shift"), (Parameter{"shift", ScalarType::kInt32, 8, 2, 4}));
  EXPECT_EQ(plan.workgroup_size, (std::array<uint32_t, 3>{16, 1, 1}));
  EXPECT_EQ(plan.workgroup_size_ids[0], 1U);
}

TEST_F(Plans, VariablesThatAliasOneBindingMerge) {
  const BindingPlan plan = Build("switchable").plan();
  EXPECT_EQ(&plan.at("words"), &plan.at("again"));
  EXPECT_EQ(std::ranges::count(plan.bindings, 0U, &Binding::binding), 1);
}

TEST_F(Plans, AreReflectedAfterSpecialisation) {
  const BindingPlan plain = Build("switchable").plan();
  EXPECT_EQ(plain.at("sums").role, Role::kOutput);
  EXPECT_FALSE(plain.at("idle").reads);
  const BindingPlan accumulating =
      Build("switchable", {.constants = {{"kAccumulate", true}}}).plan();
  EXPECT_EQ(accumulating.at("sums").role, Role::kInputOutput);
  EXPECT_TRUE(accumulating.at("idle").reads);
}

TEST_F(Plans, ABindingThatIsNeverTouchedMayBeEmpty) {
  const Pipeline pipeline = Build("switchable");
  const LaunchPlan launch{.element_count = 2,
                          .parameters = pipeline.parameters({{"gain", 0.5}, {"shift", {0, -1}}})};
  EXPECT_EQ(dispatch(pipeline, launch, {Words{4, 6}, Bytes()})[0].to_vector<float>(),
            (std::vector<float>{0, 0, 3, 5}));
}

TEST_F(Plans, AllSixRolesWorkTogether) {
  Need(DAVIT_CAP_SPIRV);
  Need(DAVIT_CAP_DYNAMIC_SHARED);
  const Pipeline pipeline = Build(
      "roles",
      {.plan =
           reflect(KernelNamed("roles")).set_role("total", Role::kPersistent).add_shared("tile")});
  const Buffer total = Upload(Words(4, 1000));
  const LaunchPlan launch{.element_count = 4, .shared_bytes = 16};
  for (uint32_t round = 1; round <= 2; ++round) {
    const Outputs outputs =
        dispatch(pipeline, launch, {Words{1, 2, 3, 4}, Words{5, 6, 7, 8}, Words{10}}, {total});
    const Words expected = Affine({40, 30, 20, 10}, round, 1000);
    EXPECT_EQ(outputs["result"].to_vector<uint32_t>(), expected);
    EXPECT_EQ(outputs["both"].to_vector<uint32_t>(), (Words{6, 7, 8, 9}));
    EXPECT_EQ(Download(total), expected);
  }
}

TEST_F(Plans, AHandWrittenOneIsCompleted) {
  const Pipeline affine = Build("affine", {.plan = HandWrittenAffine()});
  EXPECT_EQ(affine.plan(), reflect(KernelNamed("affine")));
  EXPECT_EQ(OutputOf(affine, AffineLaunch(2, 2, 1), {Words{3, 4}}), (Words{7, 9}));
}

TEST_F(Plans, ChooseThePlacesOfInputsAndOutputs) {
  Need(DAVIT_CAP_SPIRV);
  BindingPlan lengths = reflect(KernelNamed("lengths"));
  std::swap(lengths.at("first").input_index, lengths.at("third").input_index);
  EXPECT_EQ(OutputOf(Build("lengths", {.plan = lengths}), {.element_count = 2, .grid = {1}},
                     {Words{1}, Words{2}, Words{3}}),
            (Words{123, 2}));

  BindingPlan split = reflect(KernelNamed("split"));
  std::swap(split.at("low").output_index, split.at("high").output_index);
  EXPECT_EQ(OutputOf(Build("split", {.plan = split}), {.element_count = 4}, {Words(4, 0x50006)}),
            Words(4, 5));
}

TEST_F(Plans, CommandListsBindInThePlansOrder) {
  BindingPlan plan = HandWrittenAffine();
  std::ranges::reverse(plan.bindings);
  const Pipeline affine = Build("affine", {.plan = plan});
  const Buffer x = Upload(Words{3});
  const Buffer y = Upload(Words{0});
  queue_.run(CommandList().dispatch(affine, AffineLaunch(1, 2, 1), {y, x}));
  EXPECT_EQ(Download(y), Words{7});
}

TEST_F(Plans, AnOutputThatTheKernelReadsStartsAsZeros) {
  Need(DAVIT_CAP_SPIRV);
  const Pipeline step =
      Build("step", {.plan = reflect(KernelNamed("step")).set_role("state", Role::kOutput)});
  EXPECT_EQ(OutputOf(step, StepLaunch(3, 5)), Words(3, 5));
  EXPECT_EQ(OutputOf(step, StepLaunch(3, 6)), Words(3, 6));
}

TEST_F(Plans, AnInputOutputKeepsWhatTheKernelDoesNotWrite) {
  Need(DAVIT_CAP_SPIRV);
  const Pipeline sparse = Build(
      "sparse", {.plan = reflect(KernelNamed("sparse")).set_role("marks", Role::kInputOutput)});
  EXPECT_EQ(OutputOf(sparse, {.grid = {1}, .parameters = Parameters::of(1U)}, {Words{1, 2, 3}}),
            (Words{1, 7, 3}));
}

TEST_F(Plans, AnElementCountFixesABindingsSize) {
  BindingPlan plan = HandWrittenAffine();
  plan.bindings[0].element_count = 2;
  plan.bindings[1].element_count = 3;
  const Pipeline affine = Build("affine", {.plan = plan});
  EXPECT_EQ(OutputOf(affine, AffineLaunch(2, 2, 1), {Words{3, 4}}), (Words{7, 9, 0}));
  EXPECT_TRUE(Refused([&] { dispatch(affine, AffineLaunch(2, 2, 1), {Words{3, 4, 5}}); }));
}

TEST_F(Plans, ThatContradictTheProgramAreRefused) {
  Need(DAVIT_CAP_SPIRV);
  const std::vector<std::pair<const char*, std::function<void(BindingPlan&)>>> faults = {
      {"a written input", [](auto& plan) { plan.set_role(1, Role::kInput); }},
      {"a missing binding", [](auto& plan) { plan.bindings.pop_back(); }},
      {"a binding twice", [](auto& plan) { plan.add({.binding = 0}); }},
      {"an unknown binding", [](auto& plan) { plan.add({.binding = 9}); }},
      {"a wrong element size", [](auto& plan) { plan.bindings[0].element_size = 8; }},
      {"a wrong type", [](auto& plan) { plan.bindings[0].scalar_type = ScalarType::kFloat32; }},
      {"a gap in the places", [](auto& plan) { plan.bindings[0].input_index = 1; }},
      {"an input with no place", [](auto& plan) { plan.bindings[0].input_index.reset(); }},
      {"too few parameter bytes", [](auto& plan) { plan.parameter_bytes = 4; }},
      {"another workgroup size", [](auto& plan) { plan.workgroup_size = {32, 1, 1}; }},
      {"a shared array that is not there", [](auto& plan) { plan.add_shared("tile"); }},
  };
  for (const auto& [name, spoil] : faults) {
    BindingPlan plan = HandWrittenAffine();
    spoil(plan);
    EXPECT_TRUE(Refused([&] { Build("affine", {.plan = plan}); })) << name;
  }
}

}  // namespace
}  // namespace davit::conformance
