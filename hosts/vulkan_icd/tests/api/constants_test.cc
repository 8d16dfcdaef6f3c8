#include <cstddef>
#include <numeric>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

using PushConstants = Vulkan;

TEST_F(PushConstants, APushChangesOnlyItsBytesAndOnlyForLaterDispatches) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) writeonly buffer Y { uint y[]; };
    layout(push_constant) uniform Parameters { uint slot, a, b, c; };
    void main() { y[slot] = a * 100 + b * 10 + c; })",
                                   1);
  const Buffer y = HostBuffer(Words(2));
  VkDescriptorSet set = SetOf(kernel, {y.Range()});
  Execute([&](VkCommandBuffer commands) {
    Push(commands, kernel.layout, {2, 3}, 8);
    Dispatch(commands, kernel, set, {0, 1});
    Push(commands, kernel.layout, {9}, 8);
    Dispatch(commands, kernel, set, {1});
  });
  EXPECT_EQ(y.Read(), Words({123, 193}));
}

TEST_F(PushConstants, ABlockMayStartLateAndEndWithTheRange) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) writeonly buffer Y { uint y[]; };
    layout(push_constant) uniform Parameters { layout(offset = 116) uint words[3]; };
    void main() { y[gl_WorkGroupID.x] = words[gl_WorkGroupID.x]; })",
                                   1);
  const Buffer y = HostBuffer(Words(3));
  VkDescriptorSet set = SetOf(kernel, {y.Range()});
  Words all(32);
  std::iota(all.begin(), all.end(), 0);
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, all, 3); });
  EXPECT_EQ(y.Read(), Words({29, 30, 31}));
}

class Specialization : public Vulkan {
 protected:
  Words Results(std::string_view glsl, size_t count,
                const std::vector<VkSpecializationMapEntry>& entries, const void* data,
                size_t bytes) {
    const VkSpecializationInfo constants = {static_cast<uint32_t>(entries.size()), entries.data(),
                                            bytes, data};
    const Kernel kernel = MakeKernel(glsl, 1, {.constants = &constants});
    const Buffer y = HostBuffer(Words(count));
    VkDescriptorSet set = SetOf(kernel, {y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
    return y.Read();
  }
};

TEST_F(Specialization, ConstantsHaveEveryWidth) {
  const struct Values {
    int8_t tiny = -3;
    uint8_t byte = 200;
    int16_t narrow = -300;
    uint16_t half = 0x4500;  // 5.0
    VkBool32 flag = VK_TRUE;
    float single = 6.0F;
    uint64_t wide = 0x700000008;
    double precise = 9.0;
  } values;
  const Words results = Results(R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(constant_id = 0) const int8_t tiny = int8_t(0);
    layout(constant_id = 1) const uint8_t byte = uint8_t(0);
    layout(constant_id = 2) const int16_t narrow = 0s;
    layout(constant_id = 3) const float16_t halved = 0.0hf;
    layout(constant_id = 4) const bool flag = false;
    layout(constant_id = 5) const float single = 0;
    layout(constant_id = 6) const uint64_t wide = 0ul;
    layout(constant_id = 7) const double doubled = 0.0lf;
    layout(binding = 0) writeonly buffer Y { int y[9]; };
    void main() {
      y = int[](-int(tiny), int(byte), -int(narrow), int(halved), int(flag), int(single),
                int(wide >> 32), int(wide), int(doubled));
    })",
                                9,
                                {{0, offsetof(Values, tiny), 1},
                                 {1, offsetof(Values, byte), 1},
                                 {2, offsetof(Values, narrow), 2},
                                 {3, offsetof(Values, half), 2},
                                 {4, offsetof(Values, flag), 4},
                                 {5, offsetof(Values, single), 4},
                                 {6, offsetof(Values, wide), 8},
                                 {7, offsetof(Values, precise), 8}},
                                &values, sizeof(values));
  EXPECT_EQ(results, Words({3, 200, 300, 5, 1, 6, 7, 8, 9}));
}

constexpr std::string_view kTwoConstants = R"(
  layout(constant_id = 3) const uint a = 1;
  layout(constant_id = 700) const uint b = 2;
  layout(binding = 0) writeonly buffer Y { uint y[]; };
  void main() { y[0] = a; y[1] = b; })";

TEST_F(Specialization, AnIdThatTheShaderLacksIsIgnored) {
  const Words data = {7, 8, 9};
  EXPECT_EQ(Results(kTwoConstants, 2, {{0, 0, 8}, {700, 8, 4}, {4, 1, 1}}, data.data(), 12),
            Words({1, 9}));
}

TEST_F(Specialization, EntriesMayShareData) {
  const uint32_t data = 7;
  EXPECT_EQ(Results(kTwoConstants, 2, {{700, 0, 4}, {3, 0, 4}}, &data, 4), Words({7, 7}));
}

TEST_F(Specialization, ConstantsSizeWorkgroupsAndArrays) {
  for (const uint32_t size : {3U, 5U}) {
    Words expected(6);
    for (uint32_t index = 0; index < size; ++index) expected[index] = size - index;
    EXPECT_EQ(Results(R"(
      layout(local_size_x_id = 0) in;
      layout(binding = 0) writeonly buffer Y { uint y[]; };
      shared uint tile[gl_WorkGroupSize.x];
      void main() {
        uint i = gl_LocalInvocationID.x;
        tile[i] = i + 1;
        barrier();
        y[i] = tile[gl_WorkGroupSize.x - 1 - i];
      })",
                      6, {{0, 0, 4}}, &size, 4),
              expected);
  }
}

}  // namespace
}  // namespace davit::icd::tests
