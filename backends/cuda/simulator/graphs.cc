// The driver's functions for graphs. A graph keeps nothing alive, just as a real one does not.

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "backends/cuda/simulator/copies.h"
#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/kernels.h"
#include "backends/cuda/simulator/machine.h"
#include "backends/cuda/simulator/memory.h"
#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

// What an update may not change.
struct Shape {
  bool operator==(const Shape&) const = default;

  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
  const Context* context = nullptr;
  std::vector<std::pair<Allocation::Kind, int>> mappings;  // Of a copy's or a memset's operands.
  // The real driver may take a memset of another size, but does not promise to.
  std::pair<uint64_t, uint64_t> memset_size;
};

struct Operation {
  Shape shape;
  std::shared_ptr<const Work> work;
};

struct Node : Object {
  static constexpr const char* kName = "graph node";

  std::set<uint64_t> dependencies;
  Operation operation;
};

struct Graph : Object {
  static constexpr const char* kName = "graph";

  std::map<uint64_t, std::shared_ptr<Node>> nodes;
};

using Dependencies = std::map<uint64_t, std::set<uint64_t>>;  // By node.

struct GraphExec : Object {
  static constexpr const char* kName = "executable graph";

  std::map<uint64_t, Operation> operations;  // By node.
  Dependencies dependencies;
  uint32_t launches = 0;
  Point last_launch;
};

Operation MakeOperation(Shape shape, Work work) {
  if (work.launch) {
    work.launch->from_graph = true;
  } else {
    for (const auto& memory : work.memory)
      shape.mappings.emplace_back(memory->kind, memory->device);
  }
  return {std::move(shape), std::make_shared<const Work>(std::move(work))};
}

Operation KernelOperation(Machine& machine, const CUDA_KERNEL_NODE_PARAMS_v1* parameters,
                          bool cooperative, bool early = false) {
  Work work = KernelWork(machine, Out(parameters), cooperative);
  if (early) StartEarly(machine, work);
  const Context* const context = work.function->context;
  return MakeOperation({.context = context}, std::move(work));
}

uint64_t OperandOf(const Machine& machine, CUmemorytype type, const void* host, uint64_t device) {
  if (type == CU_MEMORYTYPE_HOST) return reinterpret_cast<uint64_t>(host);
  Require(type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED, "no such memory type");
  Require(type == CU_MEMORYTYPE_UNIFIED || AllocationAt(machine, device) != nullptr,
          "the address is in no allocation");
  return device;
}

Operation CopyOperation(Machine& machine, const CUDA_MEMCPY3D* parameters, CUcontext handle) {
  const CUDA_MEMCPY3D& copy = Out(parameters);
  const auto context = machine.Find<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
  Require(
      copy.Height == 1 && copy.Depth == 1 && (copy.srcY | copy.srcZ | copy.dstY | copy.dstZ) == 0,
      "the copy is not of one row");
  const Transfer transfer = {
      OperandOf(machine, copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes,
      OperandOf(machine, copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes,
      copy.WidthInBytes};
  return MakeOperation({.type = CU_GRAPH_NODE_TYPE_MEMCPY, .context = context.get()},
                       CopyWork(machine, *context, transfer));
}

Operation MemsetOperation(Machine& machine, const CUDA_MEMSET_NODE_PARAMS* parameters,
                          CUcontext handle) {
  const CUDA_MEMSET_NODE_PARAMS& fill = Out(parameters);
  const auto context = machine.Find<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
  Require(fill.height == 1, "the memset is not of one row");
  return MakeOperation(
      {.type = CU_GRAPH_NODE_TYPE_MEMSET,
       .context = context.get(),
       .memset_size = {fill.elementSize, fill.width}},
      MemsetWork(machine, *context, fill.dst, fill.value, fill.elementSize, fill.width));
}

CUgraphNode AddNode(Machine& machine, CUgraph handle, const CUgraphNode* dependencies, size_t count,
                    Operation operation) {
  const auto graph = machine.Find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
  Require(count == 0 || dependencies != nullptr, "the dependencies are null");
  std::set<uint64_t> before;
  for (CUgraphNode dependency : std::span(dependencies, count)) {
    const auto key = reinterpret_cast<uint64_t>(dependency);
    Require(graph->nodes.contains(key) && before.insert(key).second,
            "a dependency is repeated, or is not in the graph");
  }
  const auto node = machine.Add<Node>(nullptr, /*kind=*/nullptr);
  node->dependencies = std::move(before);
  node->operation = std::move(operation);
  graph->nodes[node->handle] = node;
  return node->As<CUgraphNode>();
}

// So that a missing edge shows in the results, the first launch takes the newest of the nodes that
// may run, and each later one takes them in a random order of its own.
std::vector<uint64_t> OrderOf(const Dependencies& graph, uint32_t launch) {
  std::mt19937 random(launch);
  std::map<uint64_t, size_t> unmet;
  std::map<uint64_t, std::vector<uint64_t>> dependents;
  std::set<uint64_t> ready;
  for (const auto& [handle, dependencies] : graph) {
    unmet[handle] = dependencies.size();
    for (const uint64_t dependency : dependencies) dependents[dependency].push_back(handle);
    if (dependencies.empty()) ready.insert(handle);
  }
  std::vector<uint64_t> order;
  while (!ready.empty()) {
    const auto skipped = static_cast<ptrdiff_t>(launch == 0 ? 0 : random() % ready.size());
    order.push_back(*std::next(ready.rbegin(), skipped));
    ready.erase(order.back());
    for (const uint64_t dependent : dependents[order.back()]) {
      if (--unmet[dependent] == 0) ready.insert(dependent);
    }
  }
  Require(order.size() == graph.size(), "the graph has a cycle");
  return order;
}

void CheckAlive(const Work& work) {
  Require(work.function == nullptr || !work.function->ended, "a node's module was unloaded");
  Require(std::ranges::none_of(work.memory, [](const auto& memory) { return memory->freeing; }),
          "a node's memory was freed");
}

// The node must still be in the graph that the executable one came from.
Operation& OperationIn(Machine& machine, CUgraphExec handle, CUgraphNode node) {
  const auto executable = machine.Find<GraphExec>(handle, CUDA_ERROR_INVALID_VALUE);
  const auto found =
      executable->operations.find(machine.Find<Node>(node, CUDA_ERROR_INVALID_VALUE)->handle);
  Require(found != executable->operations.end(), "the node is not in the executable graph");
  return found->second;
}

// Launches that were already made share the old work, and keep it.
void Update(Operation& operation, Operation updated) {
  Require(operation.shape.type == updated.shape.type, "the node is of another type");
  // Trying is the only way to learn whether the driver takes an update.
  FailUnless(operation.shape == updated.shape, CUDA_ERROR_INVALID_VALUE);
  operation = std::move(updated);
}

}  // namespace

CUresult GraphCreate(CUgraph* graph, unsigned flags) {
  return Call(__func__, Needs::kInit, [&](Machine& machine) {
    Require(flags == 0, "the flags are not zero");
    Out(graph) = machine.Add<Graph>(nullptr)->As<CUgraph>();
  });
}

CUresult GraphDestroy(CUgraph handle) {
  return Call(__func__, Needs::kInitToFinish, [&](Machine& machine) {
    const auto graph = machine.Find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
    for (const auto& [key, node] : graph->nodes) machine.Remove(key);
    machine.Remove(graph->handle);
  });
}

CUresult GraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Out(node) = AddNode(machine, graph, dependencies, count,
                        KernelOperation(machine, parameters, /*cooperative=*/false));
  });
}

CUresult GraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_MEMCPY3D* parameters, CUcontext context) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Out(node) =
        AddNode(machine, graph, dependencies, count, CopyOperation(machine, parameters, context));
  });
}

CUresult GraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters,
                            CUcontext context) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Out(node) =
        AddNode(machine, graph, dependencies, count, MemsetOperation(machine, parameters, context));
  });
}

CUresult GraphAddDependencies(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                              const CUgraphEdgeData* edges, size_t count) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto graph = machine.Find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
    for (size_t index = 0; index < count; ++index) {
      const auto earlier = machine.Find<Node>(from[index], CUDA_ERROR_INVALID_VALUE);
      const auto later = machine.Find<Node>(to[index], CUDA_ERROR_INVALID_VALUE);
      Require(graph->nodes.contains(earlier->handle) && graph->nodes.contains(later->handle) &&
                  later->dependencies.insert(earlier->handle).second,
              "a dependency is repeated, or is not in the graph");
      const CUgraphEdgeData edge = edges == nullptr ? CUgraphEdgeData{} : edges[index];
      // Both are zero for a plain edge, and one for a programmatic one.
      Require(edge.type <= 1 && edge.from_port == edge.type && edge.to_port == 0,
              "the kind of edge is not simulated");
      if (edge.type == 0) continue;
      Require(earlier->operation.work->launch.has_value(), "a programmatic edge is from no kernel");
      Work work = *later->operation.work;
      StartEarly(machine, work);
      later->operation.work = std::make_shared<const Work>(std::move(work));
    }
  });
}

CUresult GraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                     const CUkernelNodeAttrValue* value) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Require(attribute == CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, "the attribute is not simulated");
    Operation& operation = machine.Find<Node>(node)->operation;
    Work work = *operation.work;
    if (!work.launch) throw Refusal{CUDA_ERROR_INVALID_VALUE, "the node is no kernel"};
    work.launch->cooperative = Out(value).cooperative != 0;
    if (work.launch->cooperative) CheckCooperative(machine, *work.function, *work.launch);
    operation.work = std::make_shared<const Work>(std::move(work));
  });
}

CUresult GraphInstantiateWithFlags(CUgraphExec* result, CUgraph handle, unsigned long long flags) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Require(flags == 0 || flags == CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY,
            "the flags are not simulated");
    const auto graph = machine.Find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
    for (const auto& [key, node] : graph->nodes) CheckAlive(*node->operation.work);
    const auto executable = machine.Add<GraphExec>(&machine.Current());
    for (const auto& [key, node] : graph->nodes) {
      executable->operations[key] = node->operation;
      executable->dependencies[key] = node->dependencies;
    }
    Out(result) = executable->As<CUgraphExec>();
  });
}

CUresult GraphExecDestroy(CUgraphExec executable) {
  return Call(__func__, Needs::kContextToFinish, [&](Machine& machine) {
    machine.Remove(machine.Find<GraphExec>(executable, CUDA_ERROR_INVALID_VALUE)->handle);
  });
}

CUresult GraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Operation& operation = OperationIn(machine, executable, node);
    const std::optional<Launch>& old = operation.work->launch;
    Update(operation,
           KernelOperation(machine, parameters, old && old->cooperative, old && old->starts_early));
  });
}

CUresult GraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_MEMCPY3D* parameters, CUcontext context) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Update(OperationIn(machine, executable, node), CopyOperation(machine, parameters, context));
  });
}

CUresult GraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_MEMSET_NODE_PARAMS* parameters,
                                      CUcontext context) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Update(OperationIn(machine, executable, node), MemsetOperation(machine, parameters, context));
  });
}

CUresult GraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto executable = machine.Find<GraphExec>(handle, CUDA_ERROR_INVALID_VALUE);
    const auto stream = FindOwnStream(machine, stream_handle);
    for (const auto& [key, operation] : executable->operations) CheckAlive(*operation.work);
    Enqueue(machine, *stream, Stream::Step{.after = executable->last_launch});
    for (const uint64_t key : OrderOf(executable->dependencies, executable->launches++)) {
      const std::shared_ptr<const Work>& work = executable->operations.at(key).work;
      if (work->launch) RecordLaunch(machine, *work->launch, *stream);
      Enqueue(machine, *stream, Stream::Step{.work = work});
    }
    executable->last_launch = stream->End();
  });
}

}  // namespace davit::cuda::simulator
