#include "hosts/vulkan_icd/tests/api/fixture.h"

#include <algorithm>
#include <stdexcept>

#include "davit/program.hpp"

namespace davit::icd::tests {
namespace {

Words WordsOf(const Program& program) {
  const auto* first = static_cast<const uint32_t*>(program.code().data);
  return {first, first + program.code().size / 4};
}

// Vulkan takes semaphores and their values in two arrays.
struct SplitPoints {
  explicit SplitPoints(const std::vector<Point>& points) : count(points.size()) {
    for (const Point& point : points) {
      semaphores.push_back(point.semaphore);
      values.push_back(point.value);
    }
  }

  uint32_t count;
  std::vector<VkSemaphore> semaphores;
  std::vector<uint64_t> values;
};

}  // namespace

Words CompileGlsl(std::string_view source) {
  return WordsOf(Program::from_source("#version 450\n" + std::string(source), "test.comp",
                                      {.spirv_version = 0x10500}));
}

Words Assemble(std::string_view source, uint32_t version) {
  return WordsOf(Program::from_source(source, "test.spvasm", {.spirv_version = version}));
}

void Barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
}

void Copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, const VkBufferCopy& region) {
  vkCmdCopyBuffer(commands, from, to, 1, &region);
  Barrier(commands);
}

void Push(VkCommandBuffer commands, VkPipelineLayout layout, const Words& words, uint32_t offset) {
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, offset, words.size() * 4,
                     words.data());
}

void Dispatch(VkCommandBuffer commands, const Kernel& kernel, VkDescriptorSet set,
              const Words& constants, uint32_t workgroups) {
  vkCmdBindPipeline(commands, kCompute, kernel.pipeline);
  if (set != VK_NULL_HANDLE) {
    vkCmdBindDescriptorSets(commands, kCompute, kernel.layout, 0, 1, &set, 0, nullptr);
  }
  if (!constants.empty()) Push(commands, kernel.layout, constants);
  vkCmdDispatch(commands, workgroups, 1, 1);
  Barrier(commands);
}

void RecordInto(VkCommandBuffer target, const Commands& commands, VkCommandBufferUsageFlags usage) {
  const VkCommandBufferInheritanceInfo inheritance = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = usage,
                                         .pInheritanceInfo = &inheritance};
  Check(vkBeginCommandBuffer(target, &info));
  commands(target);
  Barrier(target);
  Check(vkEndCommandBuffer(target));
}

void Vulkan::SetUp() {
  physical = FirstDevice(setting_.validated);
  vkGetPhysicalDeviceProperties(physical, &properties);
  vkGetPhysicalDeviceMemoryProperties(physical, &memory_properties);

  VkPhysicalDeviceSynchronization2Features synchronization = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES};
  VkPhysicalDeviceVulkan12Features of_1_2 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &synchronization};
  VkPhysicalDeviceVulkan11Features of_1_1 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &of_1_2};
  VkPhysicalDevicePipelineRobustnessFeaturesEXT robustness = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT,
      .pNext = &of_1_1};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                        .pNext = &robustness};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  features.features.robustBufferAccess = setting_.robust;

  const std::vector extensions = {
      VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME, VK_KHR_COPY_COMMANDS_2_EXTENSION_NAME,
      VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, VK_KHR_SYNCHRONIZATION_2_EXTENSION_NAME};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  Check(vkCreateDevice(physical, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
}

void Vulkan::TearDown() {
  if (device == VK_NULL_HANDLE) return;
  vkDeviceWaitIdle(device);
  for (; !kept_.empty(); kept_.pop_back()) kept_.back().second();
  vkDestroyDevice(device, nullptr);
}

void Vulkan::Destroy(const void* handle) {
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(kept_, [handle](const auto& each) { return each.first == handle; });
  const std::function<void()> destroy = std::move(found->second);
  kept_.erase(found);
  lock.unlock();
  destroy();
}

void Vulkan::Destroy(const Buffer& buffer) {
  Destroy(buffer.handle);
  Destroy(buffer.memory);
}

uint32_t Vulkan::MemoryType(VkMemoryPropertyFlags flags) const {
  for (uint32_t type = 0; type < memory_properties.memoryTypeCount; ++type) {
    if ((memory_properties.memoryTypes[type].propertyFlags & flags) == flags) return type;
  }
  throw std::runtime_error("no memory type has the flags " + std::to_string(flags));
}

VkDeviceMemory Vulkan::Allocate(VkDeviceSize bytes, uint32_t type) {
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return Create(vkAllocateMemory, vkFreeMemory,
                {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                 .pNext = &flags,
                 .allocationSize = bytes,
                 .memoryTypeIndex = type});
}

std::span<uint32_t> Vulkan::Map(VkDeviceMemory memory, VkDeviceSize offset, size_t words) const {
  void* pointer = nullptr;
  Check(vkMapMemory(device, memory, offset, words * 4, 0, &pointer));
  return {static_cast<uint32_t*>(pointer), words};
}

VkBuffer Vulkan::UnboundBuffer(VkDeviceSize bytes) {
  return Create(
      vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = bytes,
       .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
}

Buffer Vulkan::BoundBuffer(size_t words, VkMemoryPropertyFlags flags) {
  Buffer buffer = {.handle = UnboundBuffer(words * 4)};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  buffer.memory = Allocate(needs.size, MemoryType(flags));
  Check(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  return buffer;
}

Buffer Vulkan::HostBuffer(const Words& words) {
  Buffer buffer = BoundBuffer(words.size(), kOnHost);
  buffer.words = Map(buffer.memory, 0, words.size());
  std::ranges::copy(words, buffer.words.begin());
  return buffer;
}

VkDeviceAddress Vulkan::AddressOf(VkBuffer buffer) const {
  const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = buffer};
  return vkGetBufferDeviceAddress(device, &info);
}

VkDescriptorSetLayout Vulkan::SetLayout(const std::vector<Binding>& bindings,
                                        VkDescriptorSetLayoutCreateFlags flags) {
  std::vector<VkDescriptorSetLayoutBinding> described;
  std::vector<VkDescriptorBindingFlags> binding_flags;
  for (const Binding& each : bindings) {
    described.push_back({each.number, each.type, each.count, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    binding_flags.push_back(each.flags);
  }
  const auto count = static_cast<uint32_t>(bindings.size());
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chain = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
      .bindingCount = count,
      .pBindingFlags = binding_flags.data()};
  return Create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                 .pNext = &chain,
                 .flags = flags,
                 .bindingCount = count,
                 .pBindings = described.data()});
}

VkDescriptorPool Vulkan::DescriptorPool(uint32_t sets,
                                        const std::vector<VkDescriptorPoolSize>& sizes,
                                        VkDescriptorPoolCreateFlags flags) {
  return Create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                 .flags = flags,
                 .maxSets = sets,
                 .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                 .pPoolSizes = sizes.data()});
}

VkDescriptorSet Vulkan::Set(VkDescriptorSetLayout layout, const void* chain) {
  const VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .pNext = chain,
      .descriptorPool = DescriptorPool(1, {{kStorage, 16},
                                           {kUniform, 4},
                                           {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 4},
                                           {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 4},
                                           {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1}}),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  Check(vkAllocateDescriptorSets(device, &info, &set));
  return set;
}

VkDescriptorSet Vulkan::SetOf(const Kernel& kernel, const Ranges& ranges) {
  VkDescriptorSet set = Set(kernel.set_layout);
  for (uint32_t binding = 0; binding < ranges.size(); ++binding) {
    Write(set, binding, {ranges[binding]});
  }
  return set;
}

void Vulkan::Write(VkDescriptorSet set, uint32_t binding, const Ranges& ranges,
                   VkDescriptorType type, uint32_t element) const {
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = binding,
                                      .dstArrayElement = element,
                                      .descriptorCount = static_cast<uint32_t>(ranges.size()),
                                      .descriptorType = type,
                                      .pBufferInfo = ranges.data()};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

VkPipelineLayout Vulkan::PipelineLayout(const std::vector<VkDescriptorSetLayout>& sets) {
  const VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
  return Create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                 .setLayoutCount = static_cast<uint32_t>(sets.size()),
                 .pSetLayouts = sets.data(),
                 .pushConstantRangeCount = 1,
                 .pPushConstantRanges = &constants});
}

VkShaderModule Vulkan::Module(const Words& spirv) {
  return Create(vkCreateShaderModule, vkDestroyShaderModule,
                {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                 .codeSize = spirv.size() * 4,
                 .pCode = spirv.data()});
}

VkComputePipelineCreateInfo Vulkan::PipelineInfo(VkShaderModule shader, VkPipelineLayout layout,
                                                 const PipelineChoices& choices) {
  return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
          .pNext = choices.chain,
          .flags = choices.flags,
          .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                    .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                    .module = shader,
                    .pName = choices.entry_point,
                    .pSpecializationInfo = choices.constants},
          .layout = layout};
}

VkPipeline Vulkan::Pipeline(VkShaderModule shader, VkPipelineLayout layout,
                            const PipelineChoices& choices) {
  const VkComputePipelineCreateInfo info = PipelineInfo(shader, layout, choices);
  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(vkCreateComputePipelines(device, choices.cache, 1, &info, nullptr, &pipeline));
  return Keep(pipeline, vkDestroyPipeline);
}

Kernel Vulkan::MakeKernel(std::string_view glsl, VkDescriptorSetLayout set_layout,
                          const PipelineChoices& choices) {
  VkPipelineLayout layout = PipelineLayout({set_layout});
  return {set_layout, layout, Pipeline(Module(CompileGlsl(glsl)), layout, choices)};
}

Kernel Vulkan::MakeKernel(std::string_view glsl, uint32_t buffers, const PipelineChoices& choices) {
  std::vector<Binding> bindings(buffers);
  for (uint32_t number = 0; number < buffers; ++number) bindings[number].number = number;
  return MakeKernel(glsl, SetLayout(bindings), choices);
}

VkCommandPool Vulkan::CommandPool() {
  return Create(vkCreateCommandPool, vkDestroyCommandPool,
                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

VkCommandBuffer Vulkan::CommandBuffer(VkCommandBufferLevel level, VkCommandPool pool) {
  const VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool == VK_NULL_HANDLE ? CommandPool() : pool,
      .level = level,
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Check(vkAllocateCommandBuffers(device, &info, &commands));
  return commands;
}

VkCommandBuffer Vulkan::Record(const Commands& commands, VkCommandBufferUsageFlags usage) {
  VkCommandBuffer target = CommandBuffer();
  RecordInto(target, commands, usage);
  return target;
}

VkFence Vulkan::Fence(VkFenceCreateFlags flags) {
  return Create(vkCreateFence, vkDestroyFence,
                {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, .flags = flags});
}

VkResult Vulkan::Wait(VkFence fence, uint64_t timeout) const {
  return vkWaitForFences(device, 1, &fence, VK_TRUE, timeout);
}

VkSemaphore Vulkan::Timeline(uint64_t value) {
  const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
                                          .initialValue = value};
  return Create(vkCreateSemaphore, vkDestroySemaphore,
                {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type});
}

void Vulkan::Signal(Point point) const {
  const VkSemaphoreSignalInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                      .semaphore = point.semaphore,
                                      .value = point.value};
  Check(vkSignalSemaphore(device, &info));
}

VkResult Vulkan::Wait(const std::vector<Point>& points, uint64_t timeout,
                      VkSemaphoreWaitFlags flags) const {
  const SplitPoints split(points);
  const VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                    .flags = flags,
                                    .semaphoreCount = split.count,
                                    .pSemaphores = split.semaphores.data(),
                                    .pValues = split.values.data()};
  return vkWaitSemaphores(device, &info, timeout);
}

VkResult Vulkan::TrySubmit(const Batch& batch) {
  const SplitPoints waits(batch.waits);
  const SplitPoints signals(batch.signals);
  const std::vector<VkPipelineStageFlags> stages(waits.count, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo values = {
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits.count,
      .pWaitSemaphoreValues = waits.values.data(),
      .signalSemaphoreValueCount = signals.count,
      .pSignalSemaphoreValues = signals.values.data()};
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = &values,
                             .waitSemaphoreCount = waits.count,
                             .pWaitSemaphores = waits.semaphores.data(),
                             .pWaitDstStageMask = stages.data(),
                             .commandBufferCount = static_cast<uint32_t>(batch.commands.size()),
                             .pCommandBuffers = batch.commands.data(),
                             .signalSemaphoreCount = signals.count,
                             .pSignalSemaphores = signals.semaphores.data()};
  const std::lock_guard lock(queue_mutex_);
  return vkQueueSubmit(queue, 1, &info, batch.fence);
}

VkResult Vulkan::TryExecute(VkCommandBuffer commands) {
  VkFence fence = Fence();
  const VkResult submitted = TrySubmit({.commands = {commands}, .fence = fence});
  return submitted == VK_SUCCESS ? Wait(fence) : submitted;
}

void VulkanWithDigits::SetUp() {
  Vulkan::SetUp();
  append_ = MakeKernel(kAppendDigit, 2);
  digits_ = HostBuffer({0});
  set_ = SetOf(append_, {HostBuffer({0}).Range(), digits_.Range()});
}

}  // namespace davit::icd::tests
