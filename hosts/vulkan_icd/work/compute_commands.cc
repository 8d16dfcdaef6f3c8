// Records bindings, push constants and dispatches.

#include <cstddef>
#include <span>
#include <string>

#include "hosts/vulkan_icd/device/descriptors.h"
#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/device/pipeline.h"
#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/work/command_buffer.h"

namespace davit::icd {
namespace {

ComputeState& StateAt(VkCommandBuffer commands, VkPipelineBindPoint point) {
  if (point != VK_PIPELINE_BIND_POINT_COMPUTE) {
    throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "only the compute bind point is supported");
  }
  return CommandBuffer::From(commands).state();
}

}  // namespace

void CmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  ComputeState& state = StateAt(commands, point);
  if (pipeline == VK_NULL_HANDLE) throw Failure(VK_ERROR_UNKNOWN, "the pipeline is null");
  state.Bind(Pipeline::From(pipeline));
}

void CmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout,
                           uint32_t first, uint32_t count, const VkDescriptorSet* sets,
                           uint32_t offset_count, const uint32_t* offsets) {
  ComputeState& state = StateAt(commands, point);
  std::span<const uint32_t> offsets_left(offsets, offset_count);
  for (uint32_t index = 0; index < count; ++index) {
    const Descriptors& descriptors = DescriptorSet::From(sets[index]).descriptors;
    const uint32_t needed = descriptors.layout().dynamic_count();
    if (needed > offsets_left.size()) {
      throw Failure(VK_ERROR_UNKNOWN, "the sets have more dynamic descriptors than the " +
                                          std::to_string(offset_count) + " offsets given");
    }
    state.Bind(first + index, descriptors, offsets_left.first(needed));
    offsets_left = offsets_left.subspan(needed);
  }
}

void CmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point,
                             VkPipelineLayout layout, uint32_t set, uint32_t count,
                             const VkWriteDescriptorSet* writes) {
  Descriptors& descriptors = StateAt(commands, point).Push(set, PipelineLayout::From(layout));
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) descriptors.Write(write);
}

void CmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer commands,
                                         VkDescriptorUpdateTemplate update, VkPipelineLayout layout,
                                         uint32_t set, const void* data) {
  ComputeState& state = CommandBuffer::From(commands).state();
  state.Push(set, PipelineLayout::From(layout)).Write(UpdateTemplate::From(update), data);
}

void CmdPushConstants(VkCommandBuffer commands, VkPipelineLayout, VkShaderStageFlags stages,
                      uint32_t offset, uint32_t size, const void* values) {
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  CommandBuffer::From(commands).state().PushConstants(
      offset, {static_cast<const std::byte*>(values), size});
}

void CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z,
                     uint32_t x, uint32_t y, uint32_t z) {
  CommandBuffer& commands = CommandBuffer::From(handle);
  commands.state().Dispatch({base_x, base_y, base_z}, {x, y, z}, commands.stream());
}

void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  CmdDispatchBase(commands, 0, 0, 0, x, y, z);
}

void CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset) {
  CommandBuffer& commands = CommandBuffer::From(handle);
  commands.state().DispatchIndirect(
      Buffer::From(buffer).Range(offset, sizeof(VkDispatchIndirectCommand)), commands.stream());
}

}  // namespace davit::icd
