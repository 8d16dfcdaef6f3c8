#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

// mix(const float* x, unsigned char tag, float* y, size_t n, double scale, Pair pair, int* spare).
// Only a mangled symbol declares that. `x` escapes to shared memory.
Program MixKernel(const std::string& symbol = "mix") {
  return Program::from_source(R"(.version 8.0
    .target sm_90
    .address_size 64
    .extern .shared .align 4 .b8 rest[];
    .entry )" + symbol + R"((.param .u64 x, .param .u8 tag, .param .u64 y, .param .u64 n,
        .param .f64 scale, .param .align 4 .b8 pair[12], .param .u64 spare) {
      .reg .b64 %x, %y, %n; .reg .f32 %f<4>;
      ld.param.u64 %x, [x]; ld.param.u64 %y, [y]; ld.param.u64 %n, [n];
      ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%x];
      add.s64 %y, %y, %n;
      st.global.f32 [%y], %f0;
      st.shared.u64 [rest], %x;
      ret;
    })",
                              "mix.ptx");
}

Program DeclaredMixKernel() { return MixKernel("_Z3mixPKfhPfmd4PairPi"); }

BindingPlan PlanOfMix(const BindingPlan& draft) { return reflect(MixKernel(), {.plan = draft}); }

BindingPlan BareMixDraft() {
  return BindingPlan().add({.role = Role::kOutput, .binding = 2}).add({.binding = 0});
}

std::vector<uint32_t> ValuePositions(const BindingPlan& plan) {
  std::vector<uint32_t> positions;
  positions.reserve(plan.parameters.size());
  for (const Parameter& parameter : plan.parameters) positions.push_back(parameter.position);
  return positions;
}

TEST(NativePlans, PointersAreBindingsAndTheRestAreLaidOutAsAStruct) {
  const BindingPlan plan = reflect(MixKernel());
  ASSERT_EQ(plan.bindings.size(), 4U);
  EXPECT_EQ(plan.at("x").role, Role::kInputOutput);
  EXPECT_EQ(plan.at("x").alignment, 16U);
  EXPECT_EQ(plan.at("x").element_size, 4U);
  EXPECT_EQ(plan.at("x").origin, "mix.ptx:9");
  EXPECT_EQ(plan.at(2).role, Role::kOutput);
  EXPECT_EQ(plan.at("spare").role, Role::kInput);
  EXPECT_EQ(plan.at("rest").role, Role::kShared);
  EXPECT_THAT(plan.parameters,
              ::testing::ElementsAre(Parameter{"tag", ScalarType::kMixed, 0, 1, 1, 1},
                                     Parameter{"n", ScalarType::kMixed, 8, 1, 8, 3},
                                     Parameter{"scale", ScalarType::kFloat64, 16, 1, 8, 4},
                                     Parameter{"pair", ScalarType::kUint8, 24, 12, 1, 5}));
  EXPECT_EQ(plan.parameter_bytes, 36U);
  EXPECT_TRUE(PlanOfMix(plan) == plan);
}

TEST(NativePlans, DeclaredTypesSettleWhatTheCodeLeavesOpen) {
  const BindingPlan plan = reflect(DeclaredMixKernel());
  EXPECT_EQ(plan.at(0).role, Role::kInput);
  EXPECT_EQ(plan.at(6).role, Role::kOutput);
  EXPECT_EQ(plan.at(6).scalar_type, ScalarType::kInt32);
  EXPECT_EQ(plan.parameter(3).scalar_type, ScalarType::kUint64);
  EXPECT_TRUE(reflect(DeclaredMixKernel(), {.plan = plan}) == plan);
}

TEST(NativePlans, ADraftMayCorrectGuesses) {
  const BindingPlan bare = PlanOfMix(BareMixDraft());
  EXPECT_EQ(bare.slot("x"), 1U);
  EXPECT_FALSE(bare.at("x").writes);
  EXPECT_THAT(ValuePositions(bare), ::testing::ElementsAre(1, 3, 4, 5, 6));
  EXPECT_EQ(PlanOfMix(BareMixDraft().make_binding(3, Role::kInput)).at("n").element_size, 1U);
  EXPECT_EQ(PlanOfMix(reflect(MixKernel()).make_parameter("x")).parameter("x").width(), 8U);

  BindingPlan typed = reflect(MixKernel());
  typed.set_type("y", ScalarType::kInt16).set_type("n", ScalarType::kInt64);
  typed.parameters.back() = {.name = "pair.a", .scalar_type = ScalarType::kInt32, .offset = 24};
  typed.parameters.push_back(
      {.name = "pair.b", .scalar_type = ScalarType::kFloat32, .offset = 28, .count = 2});
  typed = PlanOfMix(typed);
  EXPECT_EQ(typed.at("y").element_size, 2U);
  EXPECT_EQ(typed.parameter("n").scalar_type, ScalarType::kInt64);
  EXPECT_EQ(typed.parameter("pair.b").position, 5U);
}

TEST(NativePlans, AMismatchNamesTheParameter) {
  const auto changed = [](auto change) {
    BindingPlan plan = reflect(MixKernel());
    change(plan);
    return PlanOfMix(plan);
  };
  EXPECT_INVALID("mix.ptx: the plan binds parameter 7, but mix has 7 parameters",
                 PlanOfMix(BareMixDraft().add({.binding = 7})));
  EXPECT_INVALID("parameter 1 \"tag\" is a value of 1 byte",
                 PlanOfMix(BareMixDraft().add({.binding = 1})));
  EXPECT_INVALID("parameter 6 \"spare\" is named \"y\"",
                 PlanOfMix(BareMixDraft().add({.name = "y", .binding = 6})));
  EXPECT_INVALID("parameter 0 \"x\" is a pointer", PlanOfMix({}));
  EXPECT_INVALID("leave `set`", PlanOfMix(BareMixDraft().add({.set = 1, .binding = 6})));
  EXPECT_INVALID("cannot be uniform", PlanOfMix(BareMixDraft().set_role(0, Role::kUniform)));
  EXPECT_INVALID("mix.ptx:11: binding 2 \"y\" is written by the kernel",
                 PlanOfMix(BareMixDraft().set_role(2, Role::kInput)));
  EXPECT_INVALID("\"x\" has alignment 4 in the plan, but the kernel needs 16",
                 changed([](BindingPlan& plan) { plan.at("x").alignment = 4; }));
  EXPECT_INVALID("parameter 2 \"y\" is a pointer, but the plan has no binding",
                 changed([](auto& plan) {
                   plan.bindings.erase(plan.bindings.begin() + 1);
                   plan.renumber();
                 }));
  EXPECT_INVALID("parameter 3 \"n\" has 8 bytes, but the plan gives it 4",
                 changed([](BindingPlan& plan) { plan.parameters[1].stride = 4; }));
  EXPECT_INVALID("parameter 5 \"pair\" has 12 bytes, but the plan gives it 16",
                 changed([](BindingPlan& plan) { plan.parameters[3].count = 16; }));
  EXPECT_INVALID(
      "parameter 3 \"n\" is aligned to 8 bytes and starts at byte 8, but the plan has it at byte 4",
      changed([](BindingPlan& plan) { plan.parameters[1].offset = 4; }));
  EXPECT_INVALID("\"more\" at byte 36, but the kernel passes none after parameter 5",
                 changed([](BindingPlan& plan) {
                   plan.parameters.push_back({"more", ScalarType::kInt32, 36});
                 }));
  EXPECT_INVALID("parameter 4 \"scale\", of 8 bytes at byte 16, is the first that does not fit",
                 changed([](BindingPlan& plan) { plan.parameter_bytes = 20; }));
}

TEST(NativePlans, ADraftMayNotContradictADeclaration) {
  const auto completed = [](const BindingPlan& draft) {
    return reflect(DeclaredMixKernel(), {.plan = draft});
  };
  const auto whole = [] { return reflect(DeclaredMixKernel()); };
  EXPECT_INVALID("parameter 3 \"n\" is a value", completed(whole().make_binding(3, Role::kInput)));
  EXPECT_INVALID("\"y\" has scalar type", completed(whole().set_type(2, ScalarType::kInt32)));
  EXPECT_INVALID("\"scale\" has scalar type", completed(whole().set_type(4, ScalarType::kInt64)));
  BindingPlan draft = BareMixDraft();
  EXPECT_INVALID("parameter 6 \"spare\" is a pointer", completed(draft));
  draft.parameters = {{.scalar_type = ScalarType::kUint64, .offset = 40}};
  EXPECT_EQ(completed(draft).parameter("spare").position, 6U);
  draft.parameters = {{.scalar_type = ScalarType::kUint64, .offset = DAVIT_NONE, .position = 6}};
  EXPECT_EQ(completed(draft).parameter("spare").offset, 40U);
}

TEST(NativePlans, AConstantLeavesThePlan) {
  const BindingPlan plan = reflect(MixKernel(), {.constants = {{"n", 4}, {"spare", 0}}});
  EXPECT_THAT(ValuePositions(plan), ::testing::ElementsAre(1, 4, 5));
  EXPECT_EQ(plan.parameter_bytes, 28U);
  EXPECT_EQ(plan.find("spare"), nullptr);
  EXPECT_INVALID("parameter 0 \"x\" is a constant",
                 reflect(MixKernel(), {.constants = {{0, 0}}, .plan = BareMixDraft()}));
}

TEST(NativePlans, TheLimitOnArgumentsFollowsThePtxVersion) {
  const auto plan = [](const std::string& version, int bytes) {
    return reflect(Program::from_source(".version " + version +
                                            "\n.target sm_90\n.address_size 64\n"
                                            ".entry k(.param .b8 big[" +
                                            std::to_string(bytes) + "]) { ret; }",
                                        "k.ptx"));
  };
  EXPECT_EQ(plan("8.0", 4096).parameter_bytes, 4096U);
  EXPECT_EQ(plan("8.1", 32764).parameter_bytes, 32764U);
  EXPECT_FAILURE(kResourceExhausted, "parameter 0 \"big\" ends at byte 4097", plan("8.0", 4097));
  EXPECT_FAILURE(kResourceExhausted, "32764", plan("8.1", 32765));
}

TEST(NativePlans, NoOtherKernelTakesArguments) {
  const DavitArgument argument = {.kind = DAVIT_ARGUMENT_BINDING, .bytes = 8};
  const DavitKernel kernel = {.size = sizeof(kernel),
                              .format = DAVIT_FORMAT_BUILTIN,
                              .entry_point = "k",
                              .arguments = &argument,
                              .argument_count = 1};
  const DavitBindingPlan draft = {.size = sizeof(draft)};
  const DavitBindingPlan* plan = nullptr;
  EXPECT_FAILURE(kInvalidArgument, "`arguments`", check(davit_plan_create(&kernel, &draft, &plan)));
}

TEST(NativePlans, ARelayedPlanIsTrustedIfItsArgumentsAgree) {
  const Program program = Program::from_source(R"(.version 8.0
    .target sm_90
    .address_size 64
    .entry k(.param .u64 x) {
      .reg .b64 %x; .reg .f32 %f<4>;
      ld.param.u64 %x, [x];
      ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%x];
      ret;
    })",
                                               "k.ptx");
  const DavitBinding binding = {.size = sizeof(binding),
                                .role = DAVIT_ROLE_INPUT,
                                .output_index = DAVIT_NONE,
                                .alignment = 4,
                                .element_size = 4};
  const DavitBindingPlan draft = {.size = sizeof(draft),
                                  .bindings = &binding,
                                  .binding_count = 1,
                                  .binding_stride = sizeof(binding)};
  const auto alignment_given = [&](const std::vector<DavitArgument>& arguments) -> uint32_t {
    const DavitKernel kernel = {.size = sizeof(kernel),
                                .format = DAVIT_FORMAT_PTX,
                                .code = {program.code().data, program.code().size},
                                .arguments = arguments.data(),
                                .argument_count = static_cast<uint32_t>(arguments.size())};
    const DavitBindingPlan* plan = nullptr;
    check(davit_plan_create(&kernel, &draft, &plan));
    const uint32_t alignment = plan->bindings->alignment;
    davit_plan_destroy(plan);
    return alignment;
  };
  EXPECT_EQ(alignment_given({{.kind = DAVIT_ARGUMENT_BINDING, .bytes = 8}}), 4U);
  EXPECT_THROW(alignment_given({}), Error);
  EXPECT_THROW(alignment_given({{.kind = DAVIT_ARGUMENT_PARAMETER, .bytes = 8}}), Error);
}

}  // namespace
}  // namespace davit::test
