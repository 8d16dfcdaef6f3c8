// Compute pipelines.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_PIPELINE_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_PIPELINE_H_

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "davit/pipeline.hpp"
#include "davit/program.hpp"
#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

class Pipeline : public Object<Pipeline, VkPipeline> {
 public:
  // Where one of the plan's bindings comes from.
  struct Slot {
    static constexpr uint32_t kNone = UINT32_MAX;
    uint32_t set = 0;
    uint32_t descriptor = kNone;  // None if the layout has none, or it cannot matter.
    uint32_t dynamic_offset = kNone;
    bool may_be_missing = false;  // Its set need not be bound, nor its buffer alive.
  };

  Pipeline(Device& device, const VkComputePipelineCreateInfo& info);
  ~Pipeline();

  std::span<const Slot> slots() const { return slots_; }
  uint32_t parameter_bytes() const { return code_.plan().parameter_bytes; }
  // Whether Vulkan lets it reach outside its buffers.
  bool is_robust() const { return is_robust_; }

  // For a grid that starts at the workgroup `base`. Each base but zero is compiled on first use.
  DavitPipeline CodeFrom(const std::array<uint32_t, 3>& base);

 private:
  Device& device_;
  bool is_robust_;
  Program program_;
  PipelineOptions options_;
  davit::Pipeline code_;
  std::vector<Slot> slots_;

  std::mutex shifted_mutex_;
  std::map<std::array<uint32_t, 3>, davit::Pipeline> shifted_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_PIPELINE_H_
