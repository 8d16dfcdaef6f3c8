#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// Each test spoils a valid module in the way that a real compiler does.
class DavitRepairs : public Vulkan {
 protected:
  DavitRepairs() : Vulkan({.validated = false}) {}

  // Calls `edit` with each instruction, and keeps what it leaves.
  static Words Edited(const Words& spirv, const std::function<void(Words&)>& edit) {
    Words edited(spirv.begin(), spirv.begin() + 5);
    for (auto next = spirv.begin() + 5; next != spirv.end(); next += *next >> 16) {
      Words instruction(next, next + (*next >> 16));
      edit(instruction);
      edited.insert(edited.end(), instruction.begin(), instruction.end());
    }
    return edited;
  }

  Words ResultOf(const Words& spirv, const Words& input) {
    Kernel kernel = {.set_layout = SetLayout({{0}})};
    kernel.layout = PipelineLayout({kernel.set_layout});
    kernel.pipeline = Pipeline(Module(spirv), kernel.layout);
    const Buffer y = HostBuffer(input);
    VkDescriptorSet set = SetOf(kernel, {y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
    return y.Read();
  }
};

TEST_F(DavitRepairs, SubgroupsAndWideAtomicsNeedNotBeDeclared) {
  const Words valid = CompileGlsl(R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_EXT_shader_atomic_int64 : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Y { uint64_t sum; uint y[]; };
    void main() {
      y[gl_SubgroupInvocationID] = subgroupInclusiveAdd(1u);
      atomicAdd(sum, 0x100000002ul);
    })");
  const Words spoilt = Edited(valid, [](Words& instruction) {
    constexpr uint32_t kOpCapability = 0x20011;
    constexpr uint32_t kShader = 1;
    constexpr uint32_t kInt64 = 11;
    if (instruction[0] != kOpCapability) return;
    if (instruction[1] != kShader && instruction[1] != kInt64) instruction.clear();
  });
  ASSERT_LT(spoilt.size(), valid.size());
  EXPECT_EQ(ResultOf(spoilt, Words(6)), Words({8, 4, 1, 2, 3, 4}));
}

// A value goes from the buffer through each kind of memory, and back. It is valid as SPIR-V 1.4,
// while its workgroup variable is private.
constexpr std::string_view kSharedTypes = R"(
              OpCapability Shader
              OpMemoryModel Logical GLSL450
              OpEntryPoint GLCompute %main "main" %y %tile %own
              OpExecutionMode %main LocalSize 1 1 1
              OpDecorate %pair ArrayStride 8
              OpMemberDecorate %item 0 Offset 4
              OpDecorate %block Block
              OpMemberDecorate %block 0 Offset 0
              OpDecorate %y DescriptorSet 0
              OpDecorate %y Binding 0
      %void = OpTypeVoid
  %function = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %zero = OpConstant %uint 0
       %one = OpConstant %uint 1
       %two = OpConstant %uint 2
      %pair = OpTypeArray %uint %two
      %item = OpTypeStruct %pair
     %block = OpTypeStruct %item
   %numbers = OpConstantComposite %pair %one %two
     %start = OpConstantComposite %item %numbers
  %to_block = OpTypePointer StorageBuffer %block
   %to_item = OpTypePointer StorageBuffer %item
    %to_own = OpTypePointer Private %item
%to_own_pair = OpTypePointer Private %pair
  %to_local = OpTypePointer Function %item
   %to_word = OpTypePointer Function %uint
         %y = OpVariable %to_block StorageBuffer
       %own = OpVariable %to_own Private %start
   %to_tile = OpTypePointer Private %item
      %tile = OpVariable %to_tile Private
      %main = OpFunction %void None %function
     %entry = OpLabel
     %local = OpVariable %to_local Function
      %in_y = OpAccessChain %to_item %y %zero
     %given = OpLoad %item %in_y
              OpStore %tile %given
    %shared = OpLoad %item %tile
              OpStore %local %shared
    %in_own = OpAccessChain %to_own_pair %own %zero
   %initial = OpLoad %pair %in_own
    %second = OpCompositeExtract %uint %initial 1
  %in_local = OpAccessChain %to_word %local %zero %zero
              OpStore %in_local %second
    %result = OpLoad %item %local
              OpStore %in_y %result
              OpReturn
              OpFunctionEnd)";

TEST_F(DavitRepairs, TypesThatHaveALayoutMayBeUsedOutsideBuffers) {
  const Words valid = Assemble(kSharedTypes, 0x10400);
  constexpr uint32_t kOpTypePointer = 0x40020;
  constexpr uint32_t kOpVariable = 0x4003b;  // Without an initialiser.
  constexpr uint32_t kWorkgroup = 4;
  constexpr uint32_t kPrivate = 6;
  uint32_t tile_type = 0;
  Words spoilt = Edited(valid, [&](Words& instruction) {
    if (instruction[0] != kOpVariable || instruction[3] != kPrivate) return;
    instruction[3] = kWorkgroup;
    tile_type = instruction[1];
  });
  ASSERT_NE(tile_type, 0U);
  spoilt = Edited(spoilt, [&](Words& instruction) {
    if (instruction[0] == kOpTypePointer && instruction[1] == tile_type)
      instruction[2] = kWorkgroup;
  });
  spoilt[1] = 0x10500;
  const Words input = {10, 11, 12, 13, 14};
  EXPECT_EQ(ResultOf(spoilt, input), Words({10, 2, 12, 13, 14}));

  // SPIR-V 1.3 has no OpCopyLogical, and lists only inputs with an entry point.
  spoilt = Edited(spoilt, [](Words& instruction) {
    constexpr uint32_t kOpEntryPoint = 15;
    if ((instruction[0] & 0xffff) != kOpEntryPoint) return;
    instruction.resize(5);
    instruction[0] = 5 << 16 | kOpEntryPoint;
  });
  spoilt[1] = 0x10300;
  EXPECT_EQ(ResultOf(spoilt, input), Words({10, 2, 12, 13, 14}));
}

}  // namespace
}  // namespace davit::icd::tests
