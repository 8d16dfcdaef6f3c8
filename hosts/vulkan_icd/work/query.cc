// Timestamp queries.

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/work/command_buffer.h"

namespace davit::icd {
namespace {

// The device writes ticks to host memory. Whether a query is available is the queue's to track.
class QueryPool : public Object<QueryPool, VkQueryPool> {
 public:
  QueryPool(Device& device, uint32_t count)
      : ticks_(device, uint64_t{count} * sizeof(uint64_t), Memory::kHost), available_(count) {}

  std::span<Gauge> Availability(uint32_t first, uint32_t count) {
    if (uint64_t{first} + count > available_.size()) {
      throw Failure(VK_ERROR_UNKNOWN, std::to_string(count) + " queries from number " +
                                          std::to_string(first) + " do not fit a pool of " +
                                          std::to_string(available_.size()));
    }
    return std::span(available_).subspan(first, count);
  }

  // The low `bytes` of a query's ticks.
  DavitBufferRange Range(uint32_t query, uint64_t bytes) const {
    return ticks_.buffer().range(query * sizeof(uint64_t), bytes);
  }
  uint64_t Ticks(uint32_t query) const { return ticks_.buffer().host<uint64_t>()[query]; }

 private:
  Allocation ticks_;
  std::vector<Gauge> available_;
};

size_t WidthOf(VkQueryResultFlags flags) {
  return (flags & VK_QUERY_RESULT_64_BIT) != 0 ? sizeof(uint64_t) : sizeof(uint32_t);
}

size_t AvailabilityWidthOf(VkQueryResultFlags flags) {
  return (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 ? WidthOf(flags) : 0;
}

[[noreturn]] void RefuseQueryType() {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "only timestamp queries are supported");
}

}  // namespace

VkResult CreateQueryPool(VkDevice handle, const VkQueryPoolCreateInfo* info,
                         const VkAllocationCallbacks*, VkQueryPool* pool) {
  Device& device = Device::From(handle);
  if (info->queryType != VK_QUERY_TYPE_TIMESTAMP) RefuseQueryType();
  if (!device.davit().has(DAVIT_CAP_TIMESTAMPS)) {
    throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "the backend lacks the capability timestamps");
  }
  *pool = QueryPool::Create(device, info->queryCount);
  return VK_SUCCESS;
}

void DestroyQueryPool(VkDevice, VkQueryPool pool, const VkAllocationCallbacks*) {
  QueryPool::Destroy(pool);
}

void ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  for (Gauge& gauge : QueryPool::From(pool).Availability(first, count)) {
    Device::From(device).queue().Set(gauge, 0);
  }
}

VkResult GetQueryPoolResults(VkDevice device, VkQueryPool handle, uint32_t first, uint32_t count,
                             size_t size, void* data, VkDeviceSize stride,
                             VkQueryResultFlags flags) {
  QueryPool& pool = QueryPool::From(handle);
  const std::span<Gauge> gauges = pool.Availability(first, count);
  const size_t width = WidthOf(flags);
  if (count != 0 && (count - 1) * stride + width + AvailabilityWidthOf(flags) > size) {
    throw Failure(VK_ERROR_UNKNOWN, "the results do not fit " + std::to_string(size) + " bytes");
  }
  const uint64_t timeout_ns = (flags & VK_QUERY_RESULT_WAIT_BIT) != 0 ? DAVIT_FOREVER : 0;
  VkResult result = VK_SUCCESS;
  for (uint32_t index = 0; index < count; ++index) {
    const Goal goal = {&gauges[index], 1};
    const uint64_t available =
        Device::From(device).queue().Wait({&goal, 1}, Queue::Until::kAll, timeout_ns) ? 1 : 0;
    std::byte* target = static_cast<std::byte*>(data) + index * stride;
    std::memcpy(target + width, &available, AvailabilityWidthOf(flags));
    if (available == 0) {
      result = VK_NOT_READY;
      continue;
    }
    const uint64_t ticks = pool.Ticks(first + index);
    std::memcpy(target, &ticks, width);
  }
  return result;
}

void CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
  for (Gauge& gauge : QueryPool::From(pool).Availability(first, count)) {
    CommandBuffer::From(commands).Add(SetGauge{&gauge, 0});
  }
}

void CmdWriteTimestamp2(VkCommandBuffer handle, VkPipelineStageFlags2, VkQueryPool query_pool,
                        uint32_t query) {
  CommandBuffer& commands = CommandBuffer::From(handle);
  QueryPool& pool = QueryPool::From(query_pool);
  Gauge& available = pool.Availability(query, 1).front();
  commands.stream().AddTimestamp(pool.Range(query, sizeof(uint64_t)));
  commands.Add(SetGauge{&available, 1});
}

void CmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                       uint32_t query) {
  CmdWriteTimestamp2(commands, stage, pool, query);
}

void CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool handle, uint32_t first,
                             uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                             VkDeviceSize stride, VkQueryResultFlags flags) {
  QueryPool& pool = QueryPool::From(handle);
  const std::span<Gauge> gauges = pool.Availability(first, count);
  const Buffer& target = Buffer::From(buffer);
  const size_t width = WidthOf(flags);
  for (uint32_t index = 0; index < count; ++index) {
    const uint64_t start = offset + index * stride;
    CommandBuffer::From(commands).Add(
        CopyQuery{.available = &gauges[index],
                  .value = pool.Range(first + index, width),
                  .target = target.Range(start, width),
                  .availability = target.Range(start + width, AvailabilityWidthOf(flags))});
  }
}

void CmdBeginQuery(VkCommandBuffer, VkQueryPool, uint32_t, VkQueryControlFlags) {
  RefuseQueryType();
}

void CmdEndQuery(VkCommandBuffer, VkQueryPool, uint32_t) { RefuseQueryType(); }

}  // namespace davit::icd
