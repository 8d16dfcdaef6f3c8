// A prepared list: a graph, with all that it points to.

#ifndef DAVIT_BACKENDS_CUDA_LIST_H_
#define DAVIT_BACKENDS_CUDA_LIST_H_

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/common/counter.h"
#include "backends/common/kept_command.h"
#include "backends/cuda/built_ins.h"
#include "backends/cuda/encoder.h"
#include "backends/cuda/graph.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/timeline.h"

namespace davit::cuda {

class List final : public backend::List {
 public:
  struct Counters {
    backend::Counter builds;
    backend::Counter updates;  // Commands that were changed in place.
  };

  // The context is current for these two.
  static absl::StatusOr<std::unique_ptr<List>> Create(absl::Span<const backend::Command> commands,
                                                      Memory& memory, BuiltIns& built_ins,
                                                      Counters& counters);
  // Between the timeline's Begin and End.
  absl::Status Replay(Stream& stream, Timeline& timeline);

  List(Memory& memory, BuiltIns& built_ins, Counters& counters);

  absl::Status Update(absl::Span<const Replacement> replacements) override;

 private:
  // Building costs several times what updating does. A list whose updates have needed other edges
  // this often becomes a chain, which suits any update.
  static constexpr size_t kMostReorderings = 2;

  using Commands = std::vector<std::shared_ptr<const backend::KeptCommand>>;

  // What a replay keeps alive. It changes only until one has been given it.
  struct Contents : backend::Resource {
    Commands commands;
    std::shared_ptr<Graph> graph;
  };

  absl::Status Rebuild(Commands commands) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Of the commands in `encoder_`.
  absl::Status UpdateGraph(absl::Span<const Replacement> replacements)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Counts a launch of each command that may yet get code for its shape, and gives it that code.
  void ImproveGraph() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Notes the choice for command number `index`, which is the `place`th in `encoder_`.
  void Track(size_t index, size_t place) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Memory& memory_;
  Counters& counters_;
  absl::Mutex mutex_;
  Encoder encoder_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<Contents> contents_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> kernel_names_ ABSL_GUARDED_BY(mutex_);  // Each once.
  // The commands whose choice may improve, by index, with the variant that the graph has.
  std::map<size_t, const Variant*> improvable_ ABSL_GUARDED_BY(mutex_);
  size_t reorderings_ ABSL_GUARDED_BY(mutex_) = 0;
  bool replayed_ ABSL_GUARDED_BY(mutex_) = false;      // With these contents.
  bool half_updated_ ABSL_GUARDED_BY(mutex_) = false;  // The graph differs from the commands.
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LIST_H_
