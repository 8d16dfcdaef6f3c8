// A plain Vulkan program, which knows nothing of Davit:
//
//   run-shaders [--robust] SHADER.spv...
//
// It dispatches each shader in turn from one command buffer, over 128 invocations. Binding 0 holds
// the words 0 to 127, and binding 1 takes as many. It prints the first of those at the end.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { kWords = 128, kWorkgroupSize = 64, kMostShaders = 8, kMostCodeWords = 16384 };

#define CHECK(call) check(call, #call)

static void check(VkResult result, const char* call) {
  if (result == VK_SUCCESS) return;
  fprintf(stderr, "run-shaders: %s gave %d\n", call, result);
  exit(3);
}

typedef struct {
  VkBuffer buffer;
  VkDeviceMemory memory;
  uint32_t* words;
} HostBuffer;

static VkDevice open_device(VkPhysicalDevice physical, VkBool32 robust) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkPhysicalDeviceFeatures features = {.robustBufferAccess = robust};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .pEnabledFeatures = &features};
  VkDevice device;
  CHECK(vkCreateDevice(physical, &info, NULL, &device));
  return device;
}

static HostBuffer make_buffer(VkPhysicalDevice physical, VkDevice device) {
  HostBuffer made;
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = kWords * sizeof(uint32_t),
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(device, &info, NULL, &made.buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, made.buffer, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  VkMemoryAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = needs.size};
  while (!(needs.memoryTypeBits >> request.memoryTypeIndex & 1) ||
         !(memory.memoryTypes[request.memoryTypeIndex].propertyFlags &
           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    ++request.memoryTypeIndex;
  }
  CHECK(vkAllocateMemory(device, &request, NULL, &made.memory));
  CHECK(vkBindBufferMemory(device, made.buffer, made.memory, 0));
  CHECK(vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, (void**)&made.words));
  for (uint32_t index = 0; index < kWords; ++index) made.words[index] = index;
  return made;
}

typedef struct {
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkDescriptorPool pool;
  VkDescriptorSet set;
} Bindings;

static Bindings bind_buffers(VkDevice device, const HostBuffer buffers[2]) {
  Bindings made;
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding bindings[] = {{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
                                                   {1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
  const VkDescriptorSetLayoutCreateInfo set_layout = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 2,
      .pBindings = bindings};
  CHECK(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &made.set_layout));
  const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 1,
                                             .pSetLayouts = &made.set_layout};
  CHECK(vkCreatePipelineLayout(device, &layout, NULL, &made.layout));

  const VkDescriptorPoolSize size = {type, 2};
  const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = 1,
                                           .poolSizeCount = 1,
                                           .pPoolSizes = &size};
  CHECK(vkCreateDescriptorPool(device, &pool, NULL, &made.pool));
  const VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = made.pool,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &made.set_layout};
  CHECK(vkAllocateDescriptorSets(device, &set, &made.set));
  const VkDescriptorBufferInfo ranges[] = {{buffers[0].buffer, 0, VK_WHOLE_SIZE},
                                           {buffers[1].buffer, 0, VK_WHOLE_SIZE}};
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = made.set,
                                      .descriptorCount = 2,
                                      .descriptorType = type,
                                      .pBufferInfo = ranges};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return made;
}

static VkPipeline load_pipeline(VkDevice device, VkPipelineLayout layout, const char* path) {
  static uint32_t code[kMostCodeWords];
  FILE* file = fopen(path, "rb");
  const size_t bytes = file == NULL ? 0 : fread(code, 1, sizeof(code), file);
  if (bytes == 0 || bytes == sizeof(code)) {
    fprintf(stderr, "run-shaders: %s is missing, empty or too long\n", path);
    exit(2);
  }
  fclose(file);
  const VkShaderModuleCreateInfo shader = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = code};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = layout};
  CHECK(vkCreateShaderModule(device, &shader, NULL, &info.stage.module));
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  vkDestroyShaderModule(device, info.stage.module, NULL);
  return pipeline;
}

static void run(VkDevice device, const Bindings* bindings, const VkPipeline* pipelines, int count) {
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool, NULL, &request.commandPool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &request, &commands));

  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const VkMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, bindings->layout, 0, 1,
                          &bindings->set, 0, NULL);
  for (int index = 0; index < count; ++index) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[index]);
    vkCmdDispatch(commands, kWords / kWorkgroupSize, 1, 1);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
  }
  CHECK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submission = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
  vkDestroyCommandPool(device, request.commandPool, NULL);
}

int main(int argc, char** argv) {
  const int robust = argc > 1 && strcmp(argv[1], "--robust") == 0;
  const int count = argc - 1 - robust;
  if (count < 1 || count > kMostShaders) {
    fprintf(stderr, "usage: run-shaders [--robust] SHADER.spv... (up to %d)\n", kMostShaders);
    return 2;
  }

  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  VkInstance instance;
  CHECK(vkCreateInstance(&info, NULL, &instance));
  uint32_t devices = 1;
  VkPhysicalDevice physical;
  const VkResult listed = vkEnumeratePhysicalDevices(instance, &devices, &physical);
  if (listed != VK_INCOMPLETE) check(listed, "vkEnumeratePhysicalDevices");
  VkDevice device = open_device(physical, robust);
  const HostBuffer buffers[] = {make_buffer(physical, device), make_buffer(physical, device)};
  const Bindings bindings = bind_buffers(device, buffers);
  VkPipeline pipelines[kMostShaders];
  for (int index = 0; index < count; ++index) {
    pipelines[index] = load_pipeline(device, bindings.layout, argv[1 + robust + index]);
  }

  run(device, &bindings, pipelines, count);
  printf("y[0] = %u\n", buffers[1].words[0]);

  for (int index = 0; index < count; ++index) vkDestroyPipeline(device, pipelines[index], NULL);
  vkDestroyDescriptorPool(device, bindings.pool, NULL);
  vkDestroyPipelineLayout(device, bindings.layout, NULL);
  vkDestroyDescriptorSetLayout(device, bindings.set_layout, NULL);
  for (int index = 0; index < 2; ++index) {
    vkDestroyBuffer(device, buffers[index].buffer, NULL);
    vkFreeMemory(device, buffers[index].memory, NULL);
  }
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return 0;
}
