#include <array>
#include <cstddef>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

constexpr std::string_view kJoinThree = R"(
  layout(binding = 0) readonly buffer A { uint word; } a[2];
  layout(binding = 1) readonly buffer B { uint b; };
  layout(binding = 2) buffer Y { uint y; };
  void main() { y = y * 1000 + a[0].word * 100 + a[1].word * 10 + b; })";

// A host's own record of a set, with other data between the descriptors.
struct HostRecord {
  struct Input {
    uint64_t other = 0;
    VkDescriptorBufferInfo range;
  };
  VkDescriptorBufferInfo output;
  std::array<Input, 3> inputs;
};

class Templates : public Vulkan {
 protected:
  explicit Templates(VkDescriptorSetLayoutCreateFlags flags = 0) : flags_(flags) {}

  void SetUp() override {
    Vulkan::SetUp();
    kernel = MakeKernel(kJoinThree, SetLayout({{0, kStorage, 2}, {1}, {2}}, flags_));
    y = HostBuffer({0});
  }

  // Its first entry runs over from binding 0 into binding 1.
  VkDescriptorUpdateTemplate Template(VkDescriptorUpdateTemplateType type) {
    const auto entries = std::to_array<VkDescriptorUpdateTemplateEntry>(
        {{0, 0, 3, kStorage, offsetof(HostRecord, inputs) + offsetof(HostRecord::Input, range),
          sizeof(HostRecord::Input)},
         {2, 0, 1, kStorage, offsetof(HostRecord, output), 0}});
    return Create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                  {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                   .descriptorUpdateEntryCount = entries.size(),
                   .pDescriptorUpdateEntries = entries.data(),
                   .templateType = type,
                   .descriptorSetLayout = kernel.set_layout,
                   .pipelineBindPoint = kCompute,
                   .pipelineLayout = kernel.layout});
  }

  HostRecord RecordOf(const Words& inputs) {
    HostRecord record = {.output = y.Range()};
    for (size_t index = 0; index < 3; ++index) {
      record.inputs[index].range = HostBuffer({inputs[index]}).Range();
    }
    return record;
  }

  Kernel kernel;
  Buffer y;

 private:
  VkDescriptorSetLayoutCreateFlags flags_;
};

TEST_F(Templates, AnUpdateFollowsOffsetsAndStrides) {
  VkDescriptorUpdateTemplate update = Template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET);
  VkDescriptorSet set = Set(kernel.set_layout);
  for (const HostRecord& record : {RecordOf({1, 2, 3}), RecordOf({4, 5, 6})}) {
    vkUpdateDescriptorSetWithTemplate(device, set, update, &record);
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  }
  EXPECT_EQ(y.Read(), Words({123456}));
}

class PushDescriptors : public Templates {
 protected:
  PushDescriptors() : Templates(VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) {}

  void PushRanges(VkCommandBuffer commands, VkPipelineLayout layout, uint32_t set, uint32_t binding,
                  const Ranges& ranges) {
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstBinding = binding,
                                        .descriptorCount = static_cast<uint32_t>(ranges.size()),
                                        .descriptorType = kStorage,
                                        .pBufferInfo = ranges.data()};
    DAVIT_EXTENSION_COMMAND(vkCmdPushDescriptorSetKHR)(commands, kCompute, layout, set, 1, &write);
  }
};

TEST_F(PushDescriptors, APushChangesOnlyItsBindingsAndOnlyForLaterDispatches) {
  Execute([&](VkCommandBuffer commands) {
    PushRanges(commands, kernel.layout, 0, 0, {HostBuffer({1}).Range(), HostBuffer({2}).Range()});
    PushRanges(commands, kernel.layout, 0, 1, {HostBuffer({3}).Range()});
    PushRanges(commands, kernel.layout, 0, 2, {y.Range()});
    Dispatch(commands, kernel, VK_NULL_HANDLE);
    PushRanges(commands, kernel.layout, 0, 1, {HostBuffer({4}).Range()});
    Dispatch(commands, kernel, VK_NULL_HANDLE);
  });
  EXPECT_EQ(y.Read(), Words({123124}));
}

TEST_F(PushDescriptors, ATemplatesDataIsReadAsItIsRecorded) {
  VkDescriptorUpdateTemplate push =
      Template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR);
  Execute([&](VkCommandBuffer commands) {
    for (const Words& inputs : {Words{1, 2, 3}, Words{4, 5, 6}}) {
      const HostRecord record = RecordOf(inputs);
      const auto push_record = DAVIT_EXTENSION_COMMAND(vkCmdPushDescriptorSetWithTemplateKHR);
      push_record(commands, push, kernel.layout, 0, &record);
      Dispatch(commands, kernel, VK_NULL_HANDLE);
    }
  });
  EXPECT_EQ(y.Read(), Words({123456}));
}

TEST_F(PushDescriptors, APushedSetWorksBesideABoundOne) {
  Kernel mixed = {.set_layout = SetLayout({{0}})};
  mixed.layout = PipelineLayout({mixed.set_layout, kernel.set_layout});
  mixed.pipeline = Pipeline(Module(CompileGlsl(R"(
    layout(set = 0, binding = 0) readonly buffer X { uint x; };
    layout(set = 1, binding = 2) writeonly buffer Y { uint y; };
    void main() { y = x; })")),
                            mixed.layout);
  VkDescriptorSet set = SetOf(mixed, {HostBuffer({7}).Range()});
  Execute([&](VkCommandBuffer commands) {
    PushRanges(commands, mixed.layout, 1, 2, {y.Range()});
    Dispatch(commands, mixed, set);
  });
  EXPECT_EQ(y.Read(), Words({7}));
}

}  // namespace
}  // namespace davit::icd::tests
