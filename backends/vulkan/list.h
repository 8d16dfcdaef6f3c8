// A prepared list: a command buffer that is recorded once and submitted many times.

#ifndef DAVIT_BACKENDS_VULKAN_LIST_H_
#define DAVIT_BACKENDS_VULKAN_LIST_H_

#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/common/kept_command.h"
#include "backends/vulkan/encoder.h"
#include "backends/vulkan/recording.h"
#include "backends/vulkan/timeline.h"

namespace davit::vulkan {

using KeptCommands = std::vector<std::shared_ptr<const backend::KeptCommand>>;

// A list as it was between two updates.
struct Replay final : backend::Resource {
  explicit Replay(const Workshop& workshop) : recording(workshop.context, workshop.memory) {}

  KeptCommands commands;
  Recording recording;
  // It writes to the recording's own scratch memory or queries, so each run waits for the last.
  bool takes_turns = false;
  Milestone last;  // Guarded by Workshop::replaying.
};

// Vulkan cannot edit a command buffer, so an update records a new one.
class List final : public backend::List {
 public:
  static absl::StatusOr<std::unique_ptr<List>> Create(const Workshop& workshop,
                                                      absl::Span<const backend::Command> commands);
  explicit List(const Workshop& workshop) : workshop_(workshop) {}

  absl::Status Update(absl::Span<const Replacement> replacements) override;
  std::shared_ptr<Replay> current() const;

 private:
  absl::Status Record(KeptCommands commands);

  const Workshop& workshop_;
  mutable absl::Mutex mutex_;
  std::shared_ptr<Replay> current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_LIST_H_
