#include "backends/vulkan/memory.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/str_format.h"
#include "base/checked.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

// As on the other backends, so that a kernel may make vector accesses through an address.
constexpr uint64_t kLeastAlignment = 256;
// Robust access may round a range up to this, and the bytes must then be the buffer's own.
constexpr uint64_t kPadding = 16;

absl::StatusOr<Owned<VkBuffer>> CreateHandle(Context& context, uint64_t size) {
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = size,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  return context.Create(context.vk().CreateBuffer, context.vk().DestroyBuffer, info,
                        "creating a buffer");
}

VkMemoryRequirements RequirementsOf(const Context& context, VkBuffer buffer) {
  VkMemoryRequirements requirements = {};
  context.vk().GetBufferMemoryRequirements(context.device(), buffer, &requirements);
  return requirements;
}

// Vulkan lists a type before those that have its flags and more, so the first match is the
// plainest.
absl::StatusOr<uint32_t> ChooseType(const VkPhysicalDeviceMemoryProperties& memory,
                                    uint32_t allowed,
                                    std::initializer_list<VkMemoryPropertyFlags> preferences) {
  for (const VkMemoryPropertyFlags wanted : preferences) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      const bool suits = (memory.memoryTypes[type].propertyFlags & wanted) == wanted;
      if (suits && (allowed & (1U << type)) != 0) return type;
    }
  }
  return Unavailable("the device lacks a kind of memory that Vulkan requires", "Update its driver");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Memory>> Memory::Create(Context& context) {
  // Buffers of one usage all have the same types and alignment.
  DAVIT_ASSIGN_OR_RETURN(const Owned<VkBuffer> sample, CreateHandle(context, kPadding));
  const VkMemoryRequirements needs = RequirementsOf(context, sample.get());
  const VkPhysicalDeviceMemoryProperties& memory = context.properties().memory;
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  DAVIT_ASSIGN_OR_RETURN(
      const uint32_t device_type,
      ChooseType(memory, needs.memoryTypeBits, {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}));
  DAVIT_ASSIGN_OR_RETURN(const uint32_t host_type,
                         ChooseType(memory, needs.memoryTypeBits,
                                    {kCoherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kCoherent}));
  return std::make_unique<Memory>(context, device_type, host_type,
                                  std::max(needs.alignment, kLeastAlignment));
}

absl::StatusOr<std::shared_ptr<Buffer>> Memory::Allocate(DavitMemory memory, uint64_t size) {
  DAVIT_RETURN_IF_ERROR(context_.Health());
  if (size == 0) return std::make_shared<Buffer>(memory);
  const uint64_t limit = MaxBufferBytes(context_.properties());
  if (size > limit) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "vulkan: a buffer of %d bytes is past the device's limit of %d. Split it.", size, limit));
  }
  DAVIT_ASSIGN_OR_RETURN(Owned<VkBuffer> buffer,
                         CreateHandle(context_, std::min(RoundUp(size, kPadding), limit)));
  BlockPool& pool = memory == DAVIT_MEMORY_DEVICE ? device_ : host_;
  DAVIT_ASSIGN_OR_RETURN(BlockPool::Lease lease,
                         pool.Take(RequirementsOf(context_, buffer.get()).size));
  const Functions& vk = context_.vk();
  DAVIT_RETURN_IF_ERROR(context_.Check(
      vk.BindBufferMemory(context_.device(), buffer.get(), lease.memory(), lease.offset()),
      "giving a buffer its memory"));
  const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = buffer.get()};
  const uint64_t address = vk.GetBufferDeviceAddress(context_.device(), &info);
  return std::make_shared<Buffer>(memory, address, size, std::move(lease), std::move(buffer));
}

void Memory::Trim() {
  device_.Trim();
  host_.Trim();
}

DavitMemoryBudget Memory::Budget() const {
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
  context_.driver().GetPhysicalDeviceMemoryProperties2(context_.properties().device, &memory);
  const uint32_t heap = device_.heap();
  const uint64_t total = memory.memoryProperties.memoryHeaps[heap].size;
  const uint64_t allowed = budget.heapBudget[heap];
  const uint64_t room = allowed - std::min(allowed, budget.heapUsage[heap]);
  const BlockPool::Usage usage = device_.usage();
  return {.total_bytes = total,
          .available_bytes = std::min(total, room + usage.idle_bytes),
          .used_bytes = usage.used_bytes,
          .idle_bytes = usage.idle_bytes};
}

void Memory::AppendCounters(std::vector<DavitCounter>& counters) const {
  counters.push_back({.name = "device_allocations", .value = device_.usage().allocations});
  counters.push_back({.name = "pinned_allocations", .value = host_.usage().allocations});
}

}  // namespace davit::vulkan
