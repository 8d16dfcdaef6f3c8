#include "backends/cuda/graph.h"

#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "backends/cuda/ptx/steering.h"
#include "backends/cuda/sink.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

CUDA_KERNEL_NODE_PARAMS_v1 KernelNode(const KernelCall& call) {
  const auto& [grid, workgroup, shared_bytes] = call.shape;
  return {.func = call.function,
          .gridDimX = grid[0],
          .gridDimY = grid[1],
          .gridDimZ = grid[2],
          .blockDimX = workgroup[0],
          .blockDimY = workgroup[1],
          .blockDimZ = workgroup[2],
          .sharedMemBytes = shared_bytes,
          .kernelParams = call.arguments};
}

CUDA_MEMCPY3D CopyNode(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) {
  return {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
          .srcDevice = source,
          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
          .dstDevice = target,
          .WidthInBytes = bytes,
          .Height = 1,
          .Depth = 1};
}

CUDA_MEMSET_NODE_PARAMS FillNode(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                                 uint32_t pattern_bytes) {
  return {.dst = target,
          .value = pattern,
          .elementSize = pattern_bytes,
          .width = bytes / pattern_bytes,
          .height = 1};
}

absl::Status OtherShapeError() {
  return absl::FailedPreconditionError("the command takes other nodes than it did");
}

}  // namespace

class Graph::Appender final : public Sink {
 public:
  Appender(Graph& graph, Reach reach)
      : graph_(graph), driver_(graph.context_.driver()), reach_(std::move(reach)) {}

  absl::Status Launch(const KernelCall& call) override {
    const CUDA_KERNEL_NODE_PARAMS_v1 node = KernelNode(call);
    DAVIT_RETURN_IF_ERROR(Append(KindOf(call), driver_.GraphAddKernelNode, &node));
    if (!call.cooperative) return absl::OkStatus();
    CUkernelNodeAttrValue value = {};
    value.cooperative = 1;
    return Check(driver_.GraphKernelNodeSetAttribute(graph_.nodes_.back().handle,
                                                     CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
  }

  absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) override {
    if (const auto move = WordMove::OfCopy(target, source, bytes)) {
      return graph_.built_ins_.Encode(*move, *this);
    }
    const CUDA_MEMCPY3D node = CopyNode(target, source, bytes);
    return Append(Kind::kCopy, driver_.GraphAddMemcpyNode, &node, graph_.context_.handle());
  }

  absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                    uint32_t pattern_bytes) override {
    if (const auto move = WordMove::OfFill(target, bytes, pattern, pattern_bytes)) {
      return graph_.built_ins_.Encode(*move, *this);
    }
    const CUDA_MEMSET_NODE_PARAMS node = FillNode(target, bytes, pattern, pattern_bytes);
    return Append(Kind::kFill, driver_.GraphAddMemsetNode, &node, graph_.context_.handle());
  }

 private:
  template <typename Add, typename... Arguments>
  absl::Status Append(Kind kind, Add add, Arguments... arguments) {
    std::vector<Node>& nodes = graph_.nodes_;
    const bool may_start_early =
        kind == Kind::kEarlyKernel && driver_.GraphAddDependencies != nullptr;
    absl::InlinedVector<CUgraphNode, kWidest> plain;
    absl::InlinedVector<CUgraphNode, kWidest> programmatic;
    for (const size_t earlier : graph_.precedence_.Add(reach_)) {
      const Node& node = nodes[earlier];
      (may_start_early && node.kind == kind ? programmatic : plain).push_back(node.handle);
    }
    CUgraph source = graph_.source_.get();
    CUgraphNode added = nullptr;
    DAVIT_RETURN_IF_ERROR(Check(add(&added, source, plain.data(), plain.size(), arguments...)));
    nodes.push_back({.handle = added, .kind = kind});
    const auto* edge = reinterpret_cast<const CUgraphEdgeData_st*>(&kProgrammaticEdge);
    for (CUgraphNode earlier : programmatic) {
      DAVIT_RETURN_IF_ERROR(Check(driver_.GraphAddDependencies(source, &earlier, &added, edge, 1)));
    }
    return absl::OkStatus();
  }

  absl::Status Check(CUresult result) { return graph_.context_.Check(result, "build a graph"); }

  Graph& graph_;
  const Driver& driver_;
  const Reach reach_;
};

class Graph::Updater final : public Sink {
 public:
  Updater(Graph& graph, absl::Span<const Node> nodes)
      : graph_(graph), driver_(graph.context_.driver()), left_(nodes) {}

  bool finished() const { return left_.empty(); }

  absl::Status Launch(const KernelCall& call) override {
    const CUDA_KERNEL_NODE_PARAMS_v1 node = KernelNode(call);
    return Set(KindOf(call), driver_.GraphExecKernelNodeSetParams, &node);
  }

  absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) override {
    if (!NextIs(Kind::kCopy)) return SetMove(WordMove::OfCopy(target, source, bytes));
    const CUDA_MEMCPY3D node = CopyNode(target, source, bytes);
    return Set(Kind::kCopy, driver_.GraphExecMemcpyNodeSetParams, &node, graph_.context_.handle());
  }

  absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                    uint32_t pattern_bytes) override {
    if (!NextIs(Kind::kFill))
      return SetMove(WordMove::OfFill(target, bytes, pattern, pattern_bytes));
    const CUDA_MEMSET_NODE_PARAMS node = FillNode(target, bytes, pattern, pattern_bytes);
    return Set(Kind::kFill, driver_.GraphExecMemsetNodeSetParams, &node, graph_.context_.handle());
  }

 private:
  bool NextIs(Kind kind) const { return !left_.empty() && left_.front().kind == kind; }

  absl::Status SetMove(const std::optional<WordMove>& move) {
    return move ? graph_.built_ins_.Encode(*move, *this) : OtherShapeError();
  }

  template <typename Change, typename... Arguments>
  absl::Status Set(Kind kind, Change change, Arguments... arguments) {
    if (!NextIs(kind)) return OtherShapeError();
    const CUresult result = change(graph_.executable_.get(), left_.front().handle, arguments...);
    left_.remove_prefix(1);
    return graph_.context_.Check(result, "update a graph");
  }

  Graph& graph_;
  const Driver& driver_;
  absl::Span<const Node> left_;
};

absl::StatusOr<std::shared_ptr<Graph>> Graph::Create(Context& context, const Encoder& encoder,
                                                     size_t count, size_t width, BlockPool& pool) {
  auto graph = std::make_shared<Graph>(context, encoder.built_ins(), width);
  CUgraph source = nullptr;
  DAVIT_RETURN_IF_ERROR(context.Check(context.driver().GraphCreate(&source, 0), "build a graph"));
  graph->source_ = {source, {&context}};
  if (encoder.needs_rendezvous()) {
    DAVIT_ASSIGN_OR_RETURN(graph->rendezvous_, pool.Take(sizeof(ptx::Rendezvous)));
    Appender appender(*graph, {.is_unbounded = true});
    DAVIT_RETURN_IF_ERROR(
        appender.Fill(graph->rendezvous_.address(), sizeof(ptx::Rendezvous), 0, 1));
  }
  for (size_t place = 0; place < count; ++place) {
    graph->first_nodes_.push_back(graph->nodes_.size());
    Appender appender(*graph, encoder.reach(place));
    DAVIT_RETURN_IF_ERROR(encoder.Encode(place, graph->rendezvous_.address(), appender));
  }
  graph->first_nodes_.push_back(graph->nodes_.size());
  if (!graph->nodes_.empty()) DAVIT_RETURN_IF_ERROR(graph->Instantiate());
  return graph;
}

Graph::Kind Graph::KindOf(const KernelCall& call) {
  if (call.cooperative) return Kind::kCooperativeKernel;
  return call.may_start_early ? Kind::kEarlyKernel : Kind::kKernel;
}

absl::Status Graph::Instantiate() {
  CUgraphExec handle = nullptr;
  const CUresult result = context_.WithRoom(
      [&] { return context_.driver().GraphInstantiateWithFlags(&handle, source_.get(), 0); });
  DAVIT_RETURN_IF_ERROR(context_.Check(result, "instantiate a graph"));
  executable_ = {handle, {&context_}};
  return absl::OkStatus();
}

absl::Status Graph::Update(size_t index, const Encoder& encoder, size_t place) {
  if (encoder.needs_rendezvous() && rendezvous_.address() == 0) return OtherShapeError();
  const size_t first = first_nodes_[index];
  const size_t end = first_nodes_[index + 1];
  const Reach reach = encoder.reach(place);
  for (size_t node = first; node < end; ++node) precedence_.Change(node, reach);
  Updater updater(*this, absl::MakeConstSpan(nodes_).subspan(first, end - first));
  DAVIT_RETURN_IF_ERROR(encoder.Encode(place, rendezvous_.address(), updater));
  return updater.finished() ? absl::OkStatus() : OtherShapeError();
}

absl::Status Graph::Launch(Stream& stream) const {
  if (executable_ == nullptr) return absl::OkStatus();
  const CUresult result = context_.WithRoom(
      [&] { return context_.driver().GraphLaunch(executable_.get(), stream.handle()); });
  return context_.Check(result, "replay a prepared list");
}

}  // namespace davit::cuda
