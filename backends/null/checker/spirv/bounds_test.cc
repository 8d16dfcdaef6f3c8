#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "backends/null/checker/spirv/testing.h"
#include "davit/davit.hpp"

namespace davit {
namespace {

using ::testing::HasSubstr;

TEST_F(CheckedSpirv, FindsAnIndexPastAnInnerArrayThatLandsInsideTheObject) {
  EXPECT_EQ(Found(R"(shared uint tile[8][16];
    void main() { tile[id / 16][id % 16 + 1] = id; })"),
            "out_of_bounds tile 16 @2");
  EXPECT_THAT(message_, HasSubstr("tile[0][16]"));
  EXPECT_THAT(message_, HasSubstr("16 elements"));
  EXPECT_EQ(Found(R"(struct S { uint a[4]; uint b; };
    void main() { S s = S(uint[](1, 2, 3, 4), 5); data[id] = s.a[id % 5]; })"),
            "out_of_bounds s.a 4 @2");
  EXPECT_EQ(Found(R"(struct P { uint a[3]; uint b; };
    layout(binding = 2) buffer B { uint count; P all[]; } block;
    void main() { block.all[id].a[id == 9 ? 3 : 0] = 1; })"),
            "out_of_bounds block.all.a 3 @3");
  EXPECT_THAT(message_, HasSubstr("block.all[9].a[3]: the array has 3 elements"));
  EXPECT_THAT(message_, HasSubstr("make the array larger"));
}

TEST_F(CheckedSpirv, GivesANegativeRowAsTheSourceHasIt) {
  EXPECT_EQ(Found(R"(shared uint tile[4][16];
    void main() { tile[int(id) / 16 - 1][id % 16] = id; })"),
            "out_of_bounds tile -1 @2");
}

TEST_F(CheckedSpirv, FindsARowWhoseProductWrapsBackInside) {
  EXPECT_EQ(Found(R"(shared uint tile[4][16];
    void main() { if (id < 16) tile[0x10000000u * (id + 1)][id] = id; })"),
            "out_of_bounds tile 268435456 @2");
}

TEST_F(CheckedSpirv, ChecksConstantMemoryVectorsAndMatrices) {
  launch_.parameters.bytes.resize(16);
  EXPECT_EQ(Found(R"(layout(push_constant) uniform P { uint weights[4]; };
    void main() { data[id] = weights[id % 5]; })"),
            "out_of_bounds weights 4 @2");
  launch_.parameters.bytes.clear();
  EXPECT_EQ(Found(R"(layout(binding = 2) uniform U { uvec4 rows[2]; uint more; } u;
    const uint kTable[3] = uint[](5, 6, 7);
    void main() {
      data[id] = u.rows[id % 3].x;
      data[id] = kTable[id % 4];
      mat2 m = mat2(id);
      data[id] = uint(m[id % 3].x);
      uvec3 v = uvec3(id);
      v[id % 4] = 1;
      data[id] = (v + id)[id % 6];
    })"),
            "out_of_bounds u.rows 2 @4; out_of_bounds 3 @5; out_of_bounds m 2 @7; "
            "out_of_bounds v 3 @9; out_of_bounds 3 @10");
}

TEST_F(CheckedSpirv, ChecksAnArrayOfBuffersAndEachOfThem) {
  EXPECT_EQ(Found(R"(layout(binding = 2) buffer B { uint words[]; } all[2];
    void main() {
      all[data[2]].words[id] = 1;
      all[data[1]].words[id + 449] = 1;
    })"),
            "out_of_bounds all 2 @3; out_of_bounds all.words 512 @4");
  EXPECT_THAT(message_, HasSubstr("all[1].words[512]"));
}

TEST_F(CheckedSpirv, GivesTheLengthThatABindingHasRoomFor) {
  EXPECT_EQ(Found(R"(layout(binding = 2) buffer B { uvec4 head; uvec2 pairs[]; };
    void main() { pairs[id + 191] = uvec2(1); })"),
            "out_of_bounds pairs 254 @2");
  EXPECT_THAT(message_, HasSubstr("the buffer has 254 elements"));
  EXPECT_EQ(Found(R"(layout(binding = 2) buffer B { uint fixed_words[600]; };
    void main() { fixed_words[id + 500] = 1; })"),
            "out_of_bounds fixed_words 512 @2");
  EXPECT_THAT(message_, HasSubstr("give the kernel a larger buffer"));
}

TEST_F(CheckedSpirv, TakesTheLengthOfWorkgroupMemoryFromTheLaunch) {
  const Program program = Glsl(R"(shared uint tile[1];
    void main() { tile[id] = id; barrier(); data[id] = tile[0]; })");
  BindingPlan plan = device_.create_pipeline(program).plan();
  plan.bindings.push_back({.name = "tile", .role = Role::kShared});
  const PipelineOptions options = {.plan = plan};
  launch_.shared_bytes = 256;
  EXPECT_EQ(Found(program, options), "");
  launch_.shared_bytes = 240;
  EXPECT_EQ(Found(program, options), "out_of_bounds tile 60 @2");
}

TEST_F(CheckedSpirv, FindsAnAddressPastItsBuffer) {
  const Buffer target = device_.create_buffer(250);
  const Program program = Glsl(R"(layout(buffer_reference) buffer Words { uint at[]; };
    layout(push_constant) uniform P { Words target; };
    void main() { if (id < 63) target.at[id] = 1; })",
                               "#extension GL_EXT_buffer_reference : require");
  launch_.parameters = device_.create_pipeline(program).plan().pack({{"target", target.address()}});
  EXPECT_EQ(Found(program), "out_of_bounds target.at 62 @3");
}

TEST_F(CheckedSpirv, SeesWhatTheOptimiserWouldRemove) {
  const Program program = Glsl(R"(void main() {
    uint unused = data[id + 500];
    uint pair[2] = uint[](id, id), two = 2, zero = 0;
    uint folded = pair[two];
    data[id] = id / zero;
  })");
  EXPECT_EQ(Found(program, {.unchecked = true}),
            "out_of_bounds data 512 @2; out_of_bounds pair 2 @4; division_by_zero @5");
}

TEST_F(CheckedSpirv, NamesABufferWithoutANameByItsBinding) {
  const Program program = Program::from_source(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %words ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 3
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %word = OpTypeInt 32 0
    %zero = OpConstant %word 0
    %far = OpConstant %word 700
    %words = OpTypeRuntimeArray %word
    %block = OpTypeStruct %words
    %to_block = OpTypePointer Uniform %block
    %to_word = OpTypePointer Uniform %word
    %buffer = OpVariable %to_block Uniform
    %main = OpFunction %void None %function
    %start = OpLabel
    %place = OpAccessChain %to_word %buffer %zero %far
    OpStore %place %zero
    OpReturn
    OpFunctionEnd)",
                                               "k.spvasm");
  launch_.workgroup_size = {1};
  EXPECT_EQ(Found(program), "out_of_bounds binding3 700 @0");
}

TEST_F(CheckedSpirv, NamesTheInstructionWithoutLineInformation) {
  const Program program = Program::from_source(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 1 1 1
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2
    %4 = OpTypeInt 32 0
    %5 = OpConstant %4 0
    %6 = OpTypeBool
    %7 = OpUndef %6
    %1 = OpFunction %2 None %3
    %8 = OpLabel
    %9 = OpUMod %4 %5 %5
    OpSelectionMerge %11 None
    OpBranchConditional %7 %10 %11
    %10 = OpLabel
    OpBranch %11
    %11 = OpLabel
    OpReturn
    OpFunctionEnd)",
                                               "k.spvasm");
  launch_.workgroup_size = {1};
  EXPECT_EQ(Found(program), "division_by_zero @0; uninitialized @0,0");
  EXPECT_THAT(message_, HasSubstr("%9 = OpUMod in %1"));
  EXPECT_THAT(message_, HasSubstr("OpBranchConditional at byte 0x"));
}

}  // namespace
}  // namespace davit
