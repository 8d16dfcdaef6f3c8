#include "backends/common/handles.h"

#include <algorithm>

#include "base/abi_bridge.h"

namespace {

using davit::backend::HostBinding;
using CachePolicy = davit::backend::OutputCache::Shelf::Policy;

constexpr uint64_t kDefaultPipelineCacheEntries = 1024;
constexpr uint64_t kDefaultDeviceOutputBytes = 256 << 20;
constexpr uint64_t kDefaultPipelineOutputEntries = 32;
constexpr uint64_t kDefaultPipelineOutputBytes = 8 << 20;

uint64_t OrDefault(uint64_t value, uint64_t fallback) { return value == 0 ? fallback : value; }

HostBinding::Kind KindOfRole(uint32_t role) {
  switch (role) {
    case DAVIT_ROLE_OUTPUT:
      return HostBinding::Kind::kOutput;
    case DAVIT_ROLE_INPUT_OUTPUT:
      return HostBinding::Kind::kInputOutput;
    case DAVIT_ROLE_PERSISTENT:
      return HostBinding::Kind::kPersistent;
    default:
      return HostBinding::Kind::kInput;
  }
}

}  // namespace

DavitDeviceObject::DavitDeviceObject(std::unique_ptr<davit::backend::Device> opened,
                                     const DavitDeviceDesc& desc, std::string target,
                                     davit::disk::Store store)
    : device(std::move(opened)),
      checks(desc.check != nullptr),
      pipeline_cache(OrDefault(desc.pipeline_cache_entries, kDefaultPipelineCacheEntries),
                     std::move(target), std::move(store)),
      output_cache(OrDefault(desc.output_cache_bytes, kDefaultDeviceOutputBytes)) {}

DavitPipelineObject::DavitPipelineObject(DavitDeviceObject& device, const DavitPipelineDesc& desc,
                                         std::shared_ptr<davit::backend::Pipeline> compiled)
    : owner(device),
      pipeline(std::move(compiled)),
      verifies(desc.output_cache_mode == DAVIT_OUTPUT_CACHE_VERIFY) {
  const DavitBindingPlan& plan = *desc.plan;
  for (uint32_t index = 0; index < plan.binding_count; ++index) {
    const DavitBinding& binding = *davit::ElementAt(plan.bindings, plan.binding_stride, index);
    if (binding.role == DAVIT_ROLE_SHARED) continue;
    slots.push_back({.kind = KindOfRole(binding.role),
                     .input_index = binding.input_index,
                     .output_index = binding.output_index});
  }
  const bool keeps_state = std::ranges::any_of(
      slots, [](const Slot& slot) { return slot.kind == HostBinding::Kind::kPersistent; });
  if (desc.output_cache_mode != DAVIT_OUTPUT_CACHE_OFF && !keeps_state &&
      pipeline->executable().deterministic()) {
    shelf.emplace(device.output_cache,
                  OrDefault(desc.output_cache_entries, kDefaultPipelineOutputEntries),
                  OrDefault(desc.output_cache_bytes, kDefaultPipelineOutputBytes),
                  verifies ? CachePolicy::kStoreAll : CachePolicy::kBackOff);
  }
}

DavitDeviceObject::Work DavitDeviceObject::CountWork() {
  const absl::MutexLock lock(&counting);
  Work work = {.submissions = past_submissions, .kernel_launches = kernel_launches.value()};
  for (const DavitQueueObject* queue : queues) {
    work.submissions += queue->submissions.value();
    work.kernel_launches += queue->kernel_launches.value();
  }
  return work;
}

DavitQueueObject::DavitQueueObject(DavitDeviceObject& owner,
                                   std::unique_ptr<davit::backend::Queue> created)
    : device(owner), queue(std::move(created)) {
  const absl::MutexLock lock(&device.counting);
  device.queues.insert(this);
}

DavitQueueObject::~DavitQueueObject() {
  const absl::MutexLock lock(&device.counting);
  device.queues.erase(this);
  device.past_submissions += submissions.value();
  device.kernel_launches.Add(kernel_launches.value());
}
