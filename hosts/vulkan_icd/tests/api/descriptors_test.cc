#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// Gives the first word of the three buffers of binding 0 and of the two of binding 1.
constexpr std::string_view kGatherArrays = R"(
  layout(binding = 0) readonly buffer A { uint word; } a[3];
  layout(binding = 1) readonly buffer B { uint word; } b[2];
  layout(binding = 4) writeonly buffer Y { uint y[]; };
  void main() {
    for (int i = 0; i < 3; ++i) y[i] = a[i].word;
    for (int i = 0; i < 2; ++i) y[3 + i] = b[i].word;
  })";

constexpr std::string_view kPickFromArray = R"(
  #extension GL_EXT_nonuniform_qualifier : require
  layout(binding = 0) writeonly buffer Y { uint y[]; };
  layout(binding = 1) readonly buffer X { uint word; } x[];
  layout(push_constant) uniform Parameters { uint picks[2]; };
  void main() { y[gl_WorkGroupID.x] = x[picks[gl_WorkGroupID.x]].word; })";

class Descriptors : public Vulkan {
 protected:
  // A buffer for each word.
  Ranges Holding(const Words& words) {
    Ranges ranges;
    for (const uint32_t word : words) ranges.push_back(HostBuffer({word}).Range());
    return ranges;
  }

  // Each step holds its number in its first word.
  Buffer Steps(uint32_t count) {
    Words words(size_t{count} * kStepWords);
    for (size_t step = 0; step < count; ++step) words[step * kStepWords] = step;
    return HostBuffer(words);
  }

  Kernel GatherArrays() {
    return MakeKernel(kGatherArrays, SetLayout({{4}, {1, kStorage, 2}, {0, kStorage, 3}}));
  }

  Words Gather(const Kernel& kernel, VkDescriptorSet set) {
    const Buffer y = HostBuffer(Words(5));
    Write(set, 4, {y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
    return y.Read();
  }
};

TEST_F(Descriptors, AWriteChangesOnlyItsElementsOfAnArray) {
  const Kernel kernel = GatherArrays();
  VkDescriptorSet set = Set(kernel.set_layout);
  Write(set, 0, Holding({1, 2, 3}));
  Write(set, 1, Holding({4, 5}));
  Write(set, 0, Holding({9}), kStorage, 1);
  EXPECT_EQ(Gather(kernel, set), Words({1, 9, 3, 4, 5}));
}

TEST_F(Descriptors, AWriteRunsOverIntoTheNextBinding) {
  const Kernel kernel = GatherArrays();
  VkDescriptorSet set = Set(kernel.set_layout);
  Write(set, 0, Holding({1, 2}));
  Write(set, 0, Holding({3, 4, 5}), kStorage, 2);
  EXPECT_EQ(Gather(kernel, set), Words({1, 2, 3, 4, 5}));
}

TEST_F(Descriptors, AWriteRunsOverABindingWithNoDescriptors) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) readonly buffer X { uint x; };
    layout(binding = 2) writeonly buffer Y { uint y; };
    void main() { y = x; })",
                                   SetLayout({{0}, {1, kStorage, 0}, {2}}));
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = Set(kernel.set_layout);
  Write(set, 0, {HostBuffer({7}).Range(), y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  EXPECT_EQ(y.Read(), Words({7}));
}

TEST_F(Descriptors, ACopyRunsOverBindingsAndKeepsWhatItCopied) {
  const Kernel kernel = GatherArrays();
  VkDescriptorSet source = Set(SetLayout({{0, kStorage, 2}, {1, kStorage, 3}}));
  VkDescriptorSet target = Set(kernel.set_layout);
  Write(source, 0, Holding({1, 2, 3, 4, 5}));
  Write(target, 0, Holding({9, 9, 9, 9, 9}));
  const VkCopyDescriptorSet copy = {.sType = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
                                    .srcSet = source,
                                    .srcArrayElement = 1,
                                    .dstSet = target,
                                    .dstArrayElement = 2,
                                    .descriptorCount = 2};
  vkUpdateDescriptorSets(device, 0, nullptr, 1, &copy);
  Write(source, 0, Holding({0, 0, 0}));
  EXPECT_EQ(Gather(kernel, target), Words({9, 9, 2, 3, 9}));
}

TEST_F(Descriptors, TheWholeSizeEndsWithTheBufferAndNotItsMemory) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) readonly buffer A { uint a[]; };
    layout(binding = 1) readonly buffer B { uint b[]; };
    layout(binding = 2) writeonly buffer Y { uint y[]; };
    void main() { y[0] = a.length(); y[1] = b.length(); })",
                                   3);
  VkBuffer part = UnboundBuffer(kStep + 40);
  Check(vkBindBufferMemory(device, part, Allocate(4096, MemoryType(kOnDevice)), kStep));
  const Buffer y = HostBuffer(Words(2));
  VkDescriptorSet set = SetOf(kernel, {{part, kStep, VK_WHOLE_SIZE}, {part, 0, 28}, y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  EXPECT_EQ(y.Read(), Words({10, 7}));
}

TEST_F(Descriptors, ARangeNeedNotHoldWholeElementsOrAWholeBlock) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) readonly buffer A { uvec4 a[]; };
    layout(binding = 1) readonly buffer B { uint b[100]; };
    layout(binding = 2) writeonly buffer Y { uint y[]; };
    void main() { y[0] = a.length(); y[1] = b[gl_WorkGroupID.x + 1]; })",
                                   3);
  const Buffer x = HostBuffer({1, 2, 3, 4, 5, 6, 7, 8});
  const Buffer y = HostBuffer(Words(2));
  VkDescriptorSet set = SetOf(kernel, {x.Range(0, 27), x.Range(0, 8), y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  EXPECT_EQ(y.Read(), Words({1, 2}));
}

TEST_F(Descriptors, DynamicOffsetsGoBySetThenBindingThenElement) {
  const auto uniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
  const auto storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  const std::vector layouts = {SetLayout({{3, storage, 2}, {1, uniform}, {2}}),
                               SetLayout({{0, storage}, {1, kUniform}})};
  Kernel kernel = {.layout = PipelineLayout(layouts)};
  kernel.pipeline = Pipeline(Module(CompileGlsl(R"(
    layout(set = 0, binding = 1) uniform A { uint a; };
    layout(set = 0, binding = 2) writeonly buffer Y { uint y[]; };
    layout(set = 0, binding = 3) readonly buffer B { uint word; } b[2];
    layout(set = 1, binding = 0) readonly buffer C { uint c; };
    layout(set = 1, binding = 1) uniform D { uint d; };
    layout(push_constant) uniform Parameters { uint slot; };
    void main() { y[slot] = a * 10000 + b[0].word * 1000 + b[1].word * 100 + c * 10 + d; })")),
                             kernel.layout);
  const Buffer steps = Steps(8);
  const Buffer y = HostBuffer(Words(2));
  const std::array sets = {Set(layouts[0]), Set(layouts[1])};
  Write(sets[0], 1, {steps.Range(0, 16)}, uniform);
  Write(sets[0], 2, {y.Range()});
  Write(sets[0], 3, {steps.Range(0, 4), steps.Range(0, 4)}, storage);
  Write(sets[1], 0, {steps.Range(kStep, 4)}, storage);
  Write(sets[1], 1, {steps.Range(kStep, 16)}, kUniform);
  Execute([&](VkCommandBuffer commands) {
    const Words offsets = {2 * kStep, 3 * kStep, 4 * kStep, 5 * kStep};
    vkCmdBindDescriptorSets(commands, kCompute, kernel.layout, 0, 2, sets.data(), 4,
                            offsets.data());
    Dispatch(commands, kernel, VK_NULL_HANDLE, {0});
    vkCmdBindDescriptorSets(commands, kCompute, kernel.layout, 1, 1, &sets[1], 1, offsets.data());
    Dispatch(commands, kernel, VK_NULL_HANDLE, {1});
  });
  EXPECT_EQ(y.Read(), Words({23461, 23431}));
}

TEST_F(Descriptors, APartiallyBoundArrayNeedsOnlyWhatIsUsed) {
  const Kernel kernel =
      MakeKernel(kPickFromArray,
                 SetLayout({{0}, {1, kStorage, 6, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}}));
  const Buffer y = HostBuffer(Words(2));
  const Buffer gone = HostBuffer({0});
  VkDescriptorSet set = SetOf(kernel, {y.Range(), gone.Range()});
  Destroy(gone);
  Write(set, 1, Holding({7}), kStorage, 1);
  Write(set, 1, Holding({8}), kStorage, 4);
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {4, 1}, 2); });
  EXPECT_EQ(y.Read(), Words({8, 7}));
}

TEST_F(Descriptors, EachSetChoosesItsVariableCount) {
  const Kernel kernel = MakeKernel(
      kPickFromArray,
      SetLayout({{0}, {1, kStorage, 24, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT}}));
  for (const Words& words : {Words{1, 2}, Words{3, 4, 5, 6, 7}}) {
    const auto count = static_cast<uint32_t>(words.size());
    const VkDescriptorSetVariableDescriptorCountAllocateInfo counts = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO,
        .descriptorSetCount = 1,
        .pDescriptorCounts = &count};
    VkDescriptorSet set = Set(kernel.set_layout, &counts);
    const Buffer y = HostBuffer(Words(2));
    Write(set, 0, {y.Range()});
    Write(set, 1, Holding(words));
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {count - 1, 0}, 2); });
    EXPECT_EQ(y.Read(), Words({words.back(), words.front()}));
  }
}

TEST_F(Descriptors, ABindingThatTheShaderDoesNotUseNeedsNoWrite) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) writeonly buffer Y { uint y; };
    layout(binding = 1) buffer Declared { uint declared; };
    void main() { y = 7; })",
                                   3);
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = SetOf(kernel, {y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  EXPECT_EQ(y.Read(), Words({7}));
}

TEST_F(Descriptors, TwoVariablesMayShareABinding) {
  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) readonly buffer Scalars { uint scalars[]; };
    layout(binding = 0) readonly buffer Pairs { uvec2 pairs[]; };
    layout(binding = 1) writeonly buffer Y { uint y; };
    void main() { y = scalars[1] * 10 + pairs[1].y; })",
                                   2);
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = SetOf(kernel, {HostBuffer({1, 2, 3, 4}).Range(), y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
  EXPECT_EQ(y.Read(), Words({24}));
}

TEST_F(Descriptors, SetsAndPipelinesOutliveTheLayoutsThatMadeThem) {
  const Kernel first = MakeKernel(kAppendDigit, 2);
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = SetOf(first, {HostBuffer({3}).Range(), y.Range()});
  Destroy(first.set_layout);
  const Kernel twin = {.layout = PipelineLayout({SetLayout({{0}, {1}})}),
                       .pipeline = first.pipeline};
  VkCommandBuffer recorded =
      Record([&](VkCommandBuffer commands) { Dispatch(commands, twin, set, {1}); });
  Destroy(first.layout);
  Destroy(twin.layout);
  Execute(recorded);
  EXPECT_EQ(y.Read(), Words({4}));
}

TEST_F(Descriptors, SetsAndConstantsStayBoundAcrossCompatibleLayouts) {
  const Kernel narrow = MakeKernel(kAppendDigit, 2);
  VkDescriptorSetLayout extra = SetLayout({{0}});
  Kernel wide = {.layout = PipelineLayout({SetLayout({{0}, {1}}), extra})};
  wide.pipeline = Pipeline(Module(CompileGlsl(R"(
    layout(set = 0, binding = 1) buffer Y { uint y; };
    layout(set = 1, binding = 0) readonly buffer Z { uint z; };
    void main() { y = y * 10 + z; })")),
                           wide.layout);
  const Buffer y = HostBuffer({0});
  VkDescriptorSet first = SetOf(narrow, {HostBuffer({1}).Range(), y.Range()});
  VkDescriptorSet other = SetOf(narrow, {HostBuffer({3}).Range(), y.Range()});
  VkDescriptorSet second = SetOf({.set_layout = extra}, Holding({5}));
  Execute([&](VkCommandBuffer commands) {
    Dispatch(commands, narrow, first, {1});
    vkCmdBindDescriptorSets(commands, kCompute, wide.layout, 1, 1, &second, 0, nullptr);
    Dispatch(commands, wide, VK_NULL_HANDLE);
    Dispatch(commands, narrow, other);
    Dispatch(commands, wide, VK_NULL_HANDLE);
  });
  EXPECT_EQ(y.Read(), Words({2545}));
}

TEST_F(Descriptors, ALayoutOfBuffersIsSupported) {
  const VkDescriptorSetLayoutBinding binding = {0, kStorage, 8, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 1,
      .pBindings = &binding};
  VkDescriptorSetLayoutSupport support = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT};
  vkGetDescriptorSetLayoutSupport(device, &info, &support);
  EXPECT_TRUE(support.supported);
}

}  // namespace
}  // namespace davit::icd::tests
