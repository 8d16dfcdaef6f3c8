// The driver's work for a list of commands, instantiated as a CUDA graph.

#ifndef DAVIT_BACKENDS_CUDA_GRAPH_H_
#define DAVIT_BACKENDS_CUDA_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/built_ins.h"
#include "backends/cuda/context.h"
#include "backends/cuda/encoder.h"
#include "backends/cuda/precedence.h"
#include "backends/cuda/stream.h"

namespace davit::cuda {

// Built node by node, since capturing a stream would disturb the host's other threads. It holds no
// buffer and no kernel: its owner keeps those alive. One thread uses it at a time, with the context
// current.
class Graph {
 public:
  // The driver spends about a microsecond on the host for each branch, every time.
  static constexpr size_t kWidest = 4;

  // Of the first `count` commands of `encoder`, of which up to `width` may run at once where that
  // cannot change what they do. `pool` is of device memory.
  static absl::StatusOr<std::shared_ptr<Graph>> Create(Context& context, const Encoder& encoder,
                                                       size_t count, size_t width, BlockPool& pool);
  Graph(Context& context, BuiltIns& built_ins, size_t width)
      : context_(context), built_ins_(built_ins), precedence_(width) {}

  // Replaces command number `index` with the encoder's `place`th, for later launches. Fails if that
  // takes other nodes, or the driver refuses; the graph may then be half changed.
  absl::Status Update(size_t index, const Encoder& encoder, size_t place);
  // False if the updates so far need edges that the graph lacks. It must then not be launched.
  bool OrderHolds() { return precedence_.Holds(); }

  // The driver runs one launch of it at a time, whatever their streams.
  absl::Status Launch(Stream& stream) const;

 private:
  enum class Kind : uint8_t { kKernel, kEarlyKernel, kCooperativeKernel, kCopy, kFill };
  struct Node {
    CUgraphNode handle = nullptr;
    Kind kind = Kind::kKernel;
  };
  class Appender;
  class Updater;

  static Kind KindOf(const KernelCall& call);
  absl::Status Instantiate();

  Context& context_;
  BuiltIns& built_ins_;
  Block rendezvous_;
  Owned<CUgraph, &Driver::GraphDestroy> source_;              // An update names its nodes.
  Owned<CUgraphExec, &Driver::GraphExecDestroy> executable_;  // Null if there is no node.
  std::vector<Node> nodes_;
  Precedence precedence_;            // Of the nodes.
  std::vector<size_t> first_nodes_;  // By command, and one more.
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_GRAPH_H_
