// What the ABI's handles point to, in a plugin that plugin.h makes. Backends never see these.

#ifndef DAVIT_BACKENDS_COMMON_HANDLES_H_
#define DAVIT_BACKENDS_COMMON_HANDLES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/backend.h"
#include "backends/common/command_reader.h"
#include "backends/common/counter.h"
#include "backends/common/output_cache.h"
#include "backends/common/pipeline_cache.h"
#include "base/disk/store.h"
#include "davit/abi.h"

struct DavitDeviceObject {
  DavitDeviceObject(std::unique_ptr<davit::backend::Device> opened, const DavitDeviceDesc& desc,
                    std::string target, davit::disk::Store store = {});

  struct Work {
    uint64_t submissions = 0;
    uint64_t kernel_launches = 0;
  };
  Work CountWork();

  std::unique_ptr<davit::backend::Device> device;  // First, so that it outlives cached code.
  const bool checks;
  davit::backend::PipelineCache pipeline_cache;
  davit::backend::OutputCache output_cache;
  davit::backend::Counter kernel_launches;
  davit::backend::Counter host_dispatches;
  // Each open queue counts its own work, so that a submission writes to nothing that is shared.
  absl::Mutex counting;
  absl::flat_hash_set<const DavitQueueObject*> queues ABSL_GUARDED_BY(counting);
  uint64_t past_submissions ABSL_GUARDED_BY(counting) = 0;
};

struct DavitBufferObject {
  std::shared_ptr<davit::backend::Buffer> buffer;
};

// Submitted work keeps `pipeline` alone, so the cached outputs go with the handle.
struct DavitPipelineObject {
  // How `dispatch` fills one slot.
  struct Slot {
    davit::backend::HostBinding::Kind kind = {};
    uint32_t input_index = DAVIT_NONE;
    uint32_t output_index = DAVIT_NONE;
  };

  DavitPipelineObject(DavitDeviceObject& device, const DavitPipelineDesc& desc,
                      std::shared_ptr<davit::backend::Pipeline> compiled);

  DavitDeviceObject& owner;
  std::shared_ptr<davit::backend::Pipeline> pipeline;
  std::vector<Slot> slots;
  std::optional<davit::backend::OutputCache::Shelf> shelf;  // Unset if outputs are not cached.
  bool verifies = false;
};

struct DavitListObject {
  // What an update leaves as it is.
  struct Outline {
    DavitCommand command = {};  // Its kind, pipeline and pattern.
    bool launches = false;      // It is a dispatch whose grid is not empty.
  };

  std::unique_ptr<davit::backend::List> list;
  std::vector<Outline> outlines;
  davit::backend::Counter launches;
};

struct DavitQueueObject {
  DavitQueueObject(DavitDeviceObject& owner, std::unique_ptr<davit::backend::Queue> created);
  DavitQueueObject(const DavitQueueObject&) = delete;
  DavitQueueObject& operator=(const DavitQueueObject&) = delete;
  ~DavitQueueObject();

  DavitDeviceObject& device;
  const std::unique_ptr<davit::backend::Queue> queue;

  // Held for a whole submission. The next three keep their capacity from one to the next.
  absl::Mutex submitting;
  std::vector<davit::backend::Dependency> waits ABSL_GUARDED_BY(submitting);
  std::vector<davit::backend::BufferRange> bindings ABSL_GUARDED_BY(submitting);
  davit::backend::CommandReader commands ABSL_GUARDED_BY(submitting);
  davit::backend::Counter submissions;
  davit::backend::Counter kernel_launches;
};

namespace davit::backend {

inline BufferRange Resolve(const DavitBufferRange& range) {
  return {.buffer = range.buffer == nullptr ? nullptr : range.buffer->buffer.get(),
          .offset = range.offset,
          .size = range.size};
}

inline bool RunsNothing(const DavitLaunchPlan& launch) {
  return launch.grid[0] == 0 || launch.grid[1] == 0 || launch.grid[2] == 0;
}

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_HANDLES_H_
