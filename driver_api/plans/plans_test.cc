#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

const Program& EveryRole() {
  static const Program program = Program::from_source(R"(#version 450
    layout(local_size_x_id = 7, local_size_y = 2) in;
    layout(constant_id = 1) const bool ACCUMULATE = false;
    layout(binding = 0) buffer Source { float source[]; };
    layout(binding = 1) buffer Target { float target[]; };
    layout(binding = 2) buffer Totals { uint count; uint totals[]; };
    layout(binding = 3) uniform Settings { vec4 bias; };
    layout(binding = 4) buffer Idle { float idle[]; };
    layout(set = 1, binding = 0) writeonly buffer Spare { float spare[]; };
    layout(push_constant) uniform Push { int offset; vec2 scale; };
    shared float tile[8];
    shared float single;
    void main() {
      tile[offset] = source[0] * scale.y + bias.x;
      if (ACCUMULATE) tile[0] += target[0];
      target[0] = tile[0] + single;
      totals[count] += 1;
    })",
                                                      "roles.comp");
  return program;
}

BindingPlan Completed(const BindingPlan& draft) { return reflect(EveryRole(), {.plan = draft}); }

BindingPlan BareDraft() {
  BindingPlan plan;
  plan.add({.role = Role::kUniform, .binding = 3}).add({.role = Role::kPersistent, .binding = 2});
  return plan.add({.role = Role::kOutput, .binding = 1}).add({.role = Role::kInput, .binding = 0});
}

TEST(Plans, RolesFollowWhatTheKernelDoes) {
  const BindingPlan plan = reflect(EveryRole());
  std::vector<Role> roles;
  roles.reserve(plan.bindings.size());
  for (const Binding& binding : plan.bindings) roles.push_back(binding.role);
  EXPECT_THAT(roles, ::testing::ElementsAre(Role::kInput, Role::kOutput, Role::kInputOutput,
                                            Role::kUniform, Role::kInput, Role::kOutput));
  const Binding& totals = plan.at("Totals");
  EXPECT_EQ(totals.input_index, 1U);
  EXPECT_EQ(totals.output_index, 1U);
  EXPECT_EQ(totals.fixed_bytes, 4U);
  EXPECT_EQ(totals.origin, "roles.comp:17");
  EXPECT_FALSE(plan.at("idle").reads);
  EXPECT_EQ(plan.parameter("scale").offset, 8U);
}

TEST(Plans, ReflectionFollowsSpecialisation) {
  const BindingPlan plan = reflect(EveryRole(), {.constants = {{7, 32}, {"ACCUMULATE", true}}});
  EXPECT_EQ(plan.at("target").role, Role::kInputOutput);
  EXPECT_THAT(plan.workgroup_size, ::testing::ElementsAre(32, 2, 1));
  EXPECT_EQ(reflect(EveryRole()).at("target").role, Role::kOutput);
  EXPECT_INVALID("1 is given twice",
                 reflect(EveryRole(), {.constants = {{1, true}, {"ACCUMULATE", true}}}));
  EXPECT_INVALID("no specialisation constant \"2\"", reflect(EveryRole(), {.constants = {{2, 1}}}));
  EXPECT_INVALID("cannot hold 2", reflect(EveryRole(), {.constants = {{1, 2}}}));
}

TEST(Plans, AHandWrittenPlanKeepsItsOrderAndIsCompleted) {
  const BindingPlan plan = Completed(BareDraft().add_shared("tile"));
  ASSERT_EQ(plan.bindings.size(), 5U);
  EXPECT_EQ(&plan.at("source"), &plan.bindings[3]);
  EXPECT_EQ(plan.at("source").input_index, 1U);
  EXPECT_EQ(plan.at("bias").fixed_bytes, 16U);
  EXPECT_EQ(plan.at("tile").element_size, 4U);
  EXPECT_EQ(plan.parameter_bytes, 16U);
  EXPECT_TRUE(Completed(plan) == plan);
  EXPECT_TRUE(Completed(reflect(EveryRole())) == reflect(EveryRole()));
}

TEST(Plans, AHandWrittenPlanMustAgreeWithItsKernel) {
  const auto changed = [](uint32_t number, auto change) {
    BindingPlan plan = BareDraft();
    change(plan.at(number));
    return Completed(plan);
  };
  EXPECT_INVALID("is written by the kernel", Completed(BareDraft().set_role(1, Role::kInput)));
  EXPECT_INVALID("is a uniform block", Completed(BareDraft().set_role(3, Role::kOutput)));
  EXPECT_INVALID("is a storage buffer", Completed(BareDraft().set_role(0, Role::kUniform)));
  EXPECT_INVALID("binding 9 is in the plan, but not in the kernel",
                 Completed(BareDraft().add({.binding = 9})));
  EXPECT_INVALID("twice", Completed(BareDraft().add({.binding = 0})));
  EXPECT_INVALID("is used by the kernel, but is not in the plan", Completed({}));
  EXPECT_INVALID("no workgroup variable \"tiles\"", Completed(BareDraft().add_shared("tiles")));
  EXPECT_INVALID("not an array", Completed(BareDraft().add_shared("single")));
  EXPECT_INVALID("second shared", Completed(BareDraft().add_shared(0).add_shared(1)));
  EXPECT_INVALID("element size 8 in the plan, but 4",
                 changed(0, [](Binding& each) { each.element_size = 8; }));
  EXPECT_INVALID("is named", changed(0, [](Binding& each) { each.name = "target"; }));
  EXPECT_INVALID("input_index of its own", changed(0, [](Binding& each) { each.input_index = 0; }));
  EXPECT_INVALID("must be DAVIT_NONE", changed(0, [](Binding& each) { each.output_index = 1; }));
  EXPECT_INVALID("no element count", changed(3, [](Binding& each) { each.element_count = 2; }));
  EXPECT_FAILURE(kResourceExhausted, "overflows",
                 changed(0, [](Binding& each) { each.element_count = UINT64_MAX / 2; }));
  EXPECT_INVALID("hand-written plan", reflect(Program::builtin("saxpy")));
}

TEST(Plans, RawSpirvIsValidatedAtAnyAlignment) {
  const Bytes code = EveryRole().code();
  std::vector<char> shifted(code.size + 1);
  std::memcpy(shifted.data() + 1, code.data, code.size);
  DavitKernel kernel = {.size = sizeof(kernel),
                        .format = DAVIT_FORMAT_SPIRV,
                        .code = {shifted.data() + 1, code.size}};
  const DavitBindingPlan* plan = nullptr;
  check(davit_plan_create(&kernel, nullptr, &plan));
  EXPECT_EQ(plan->binding_count, 6U);
  davit_plan_destroy(plan);
  kernel.code.size -= 4;
  EXPECT_INVALID("truncated", check(davit_plan_create(&kernel, nullptr, &plan)));
}

TEST(Plans, ParametersArePackedByNameWithTheKernelsTypes) {
  const BindingPlan plan = reflect(EveryRole());
  EXPECT_EQ(plan.pack({{"scale", {1, 0.5}}, {"offset", -2}}).bytes,
            Parameters::of(-2, 0, 1.0F, 0.5F).bytes);
  EXPECT_INVALID("\"offset\" (int32) needs a value", plan.pack({{"scale", {1, 2}}}));
  EXPECT_INVALID("takes 2 values, not 1", plan.pack({{"scale", 1}}));
  EXPECT_INVALID("cannot hold 1.5", plan.pack({{"offset", 1.5}}));
  EXPECT_INVALID("no parameter \"size\"; it has offset, scale", plan.pack({{"size", 1}}));
  EXPECT_INVALID("could mean", plan.at(0));
}

TEST(Scalars, ConversionsAreExactAtTheEdgesOfEachType) {
  EXPECT_EQ(Scalar(-128).to_bits(ScalarType::kInt8), 0x80U);
  EXPECT_EQ(Scalar(-129).to_bits(ScalarType::kInt8), std::nullopt);
  EXPECT_EQ(Scalar(128).to_bits(ScalarType::kInt8), std::nullopt);
  EXPECT_EQ(Scalar(-1).to_bits(ScalarType::kUint64), std::nullopt);
  EXPECT_EQ(Scalar::parse("0xffffffffffffffff").to_bits(ScalarType::kUint64), UINT64_MAX);
  EXPECT_EQ(Scalar::parse("1e3").to_bits(ScalarType::kUint16), 1000U);
  EXPECT_EQ(Scalar::parse("-0").to_bits(ScalarType::kFloat32), 0x80000000U);
  EXPECT_EQ(Scalar(1e39).to_bits(ScalarType::kFloat32), std::nullopt);
  EXPECT_EQ(Scalar(65520).to_bits(ScalarType::kFloat16), std::nullopt);
  EXPECT_EQ(Scalar(2049).to_bits(ScalarType::kFloat16), 0x6800U);
  EXPECT_INVALID("not a number", Scalar::parse("12abc"));
  for (uint64_t bits = 0; bits <= 0x7c00; ++bits) {
    ASSERT_EQ(Scalar::from_bits(ScalarType::kFloat16, bits).to_bits(ScalarType::kFloat16), bits);
  }
}

}  // namespace
}  // namespace davit::test
