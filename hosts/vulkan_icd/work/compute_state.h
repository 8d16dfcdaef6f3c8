// What a command buffer has bound, and the dispatches that follow from it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_COMPUTE_STATE_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_COMPUTE_STATE_H_

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hosts/vulkan_icd/device/descriptors.h"
#include "hosts/vulkan_icd/device/pipeline.h"
#include "hosts/vulkan_icd/work/command_stream.h"

namespace davit::icd {

// Descriptors are read when a dispatch is recorded. Without update-after-bind, Vulkan lets nothing
// change them from then on.
class ComputeState {
 public:
  using Grid = std::array<uint32_t, 3>;

  explicit ComputeState(const VkPhysicalDeviceLimits& limits) : limits_(limits) {}
  void Clear();

  void Bind(Pipeline& pipeline) { pipeline_ = &pipeline; }
  void Bind(uint32_t set, const Descriptors& descriptors,
            std::span<const uint32_t> dynamic_offsets);
  // Binds descriptors of the command buffer's own, for the caller to write.
  Descriptors& Push(uint32_t set, const PipelineLayout& layout);
  void PushConstants(uint32_t offset, std::span<const std::byte> bytes);

  void Dispatch(const Grid& base, const Grid& grid, CommandStream& stream);
  void DispatchIndirect(const DavitBufferRange& grid, CommandStream& stream);

 private:
  struct BoundSet {
    const Descriptors* descriptors = nullptr;  // Null where `pushed` is bound.
    Descriptors pushed;
    std::vector<uint32_t> dynamic_offsets;
  };

  BoundSet& SetAt(uint32_t set);
  DavitBufferRange Resolve(const Pipeline::Slot& slot) const;
  // Fills `ranges_`, and gives the parameters.
  std::span<const std::byte> GatherArguments();

  const VkPhysicalDeviceLimits& limits_;
  Pipeline* pipeline_ = nullptr;
  std::vector<BoundSet> sets_;
  std::vector<std::byte> constants_;
  std::vector<DavitBufferRange> ranges_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_COMPUTE_STATE_H_
