// Records copies, fills and updates.

#include <cstddef>
#include <span>

#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/work/command_buffer.h"

namespace davit::icd {
namespace {

template <typename Region>
void RecordCopies(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                  std::span<const Region> regions) {
  for (const Region& region : regions) {
    CommandBuffer::From(commands).stream().AddCopy(
        Buffer::From(source).Range(region.srcOffset, region.size),
        Buffer::From(target).Range(region.dstOffset, region.size));
  }
}

}  // namespace

void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target, uint32_t count,
                   const VkBufferCopy* regions) {
  RecordCopies(commands, source, target, std::span(regions, count));
}

void CmdCopyBuffer2(VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
  RecordCopies(commands, info->srcBuffer, info->dstBuffer,
               std::span(info->pRegions, info->regionCount));
}

void CmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                   VkDeviceSize size, uint32_t pattern) {
  DavitBufferRange target = Buffer::From(buffer).Range(offset, size);
  if (size == VK_WHOLE_SIZE) target.size -= target.size % sizeof(pattern);
  CommandBuffer::From(commands).stream().AddFill(target, pattern);
}

void CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                     VkDeviceSize size, const void* data) {
  CommandBuffer& commands = CommandBuffer::From(handle);
  const DavitBufferRange target = Buffer::From(buffer).Range(offset, size);
  commands.stream().AddCopy(commands.Stage({static_cast<const std::byte*>(data), size}), target);
}

}  // namespace davit::icd
