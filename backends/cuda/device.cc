#include "backends/cuda/device.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "backends/common/counter.h"
#include "backends/cuda/built_ins.h"
#include "backends/cuda/dispatcher.h"
#include "backends/cuda/executable.h"
#include "backends/cuda/list.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/native/executable.h"
#include "backends/cuda/native/program.h"
#include "backends/cuda/queue.h"
#include "backends/cuda/specializer.h"
#include "backends/cuda/spirv_executable.h"
#include "base/status.h"
#include "base/thread_pool.h"

namespace davit::cuda {
namespace {

// More would add nothing: these fill the bus.
constexpr uint32_t kMaxCopyThreads = 12;
// Long enough to stay awake from a dispatch's inputs to its outputs, at sizes where that matters.
constexpr std::chrono::microseconds kCopyThreadLinger(200);

class Device final : public backend::Device {
 public:
  Device(std::shared_ptr<Memory> memory, uint32_t threads, Specializer::Mode specializing)
      : context_(memory->context()),
        memory_(std::move(memory)),
        threads_(threads, "davit-cuda", kCopyThreadLinger),
        built_ins_(context_),
        dispatcher_(*memory_, threads_),
        specializer_(context_, specializing) {}

  absl::StatusOr<std::shared_ptr<backend::Buffer>> CreateBuffer(DavitMemory memory,
                                                                uint64_t size) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return memory_->Allocate(memory, size);
  }

  absl::StatusOr<std::shared_ptr<backend::Buffer>> ImportBuffer(DavitMemory memory,
                                                                uint64_t address,
                                                                uint64_t size) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return memory_->Import(memory, address, size);
  }

  absl::StatusOr<DavitMemoryBudget> Budget() override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return memory_->Budget();
  }

  absl::Status Trim() override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    dispatcher_.Trim();
    memory_->Trim();
    return context_.Health();
  }

  absl::StatusOr<std::unique_ptr<backend::Queue>> CreateQueue(const DavitQueueDesc& desc) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Stream> stream,
                           (desc.flags & DAVIT_QUEUE_IMPORT) != 0
                               ? Stream::Adopt(context_, static_cast<CUstream>(desc.stream))
                               : Stream::Create(context_, desc.priority));
    return std::make_unique<Queue>(std::move(stream), *memory_, built_ins_, threads_);
  }

  absl::StatusOr<std::unique_ptr<backend::List>> Prepare(
      absl::Span<const backend::Command> commands) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return List::Create(commands, *memory_, built_ins_, list_counters_);
  }

  absl::StatusOr<uint64_t> Residency(const backend::Pipeline& pipeline,
                                     const DavitLaunchPlan& launch) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return ExecutableOf(pipeline).Residency(launch);
  }

  absl::StatusOr<std::shared_ptr<backend::Executable>> Compile(
      const backend::Program& program) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    if (program.is_native()) return NativeProgram::Compile(memory_, program);
    return SpirvExecutable::Create(context_, program, variant_compiles_, specializer_);
  }

  std::shared_ptr<backend::Executable> Restore(const backend::Program& program) override {
    const CurrentContext current(context_);
    if (!current.status().ok()) return nullptr;
    if (program.is_native()) return NativeProgram::Restore(memory_, program);
    return SpirvExecutable::Restore(context_, program, variant_compiles_, specializer_);
  }

  absl::StatusOr<std::shared_ptr<backend::Executable>> Instantiate(
      std::shared_ptr<backend::Executable> compiled, const backend::Executable* sibling) override {
    auto* const program = dynamic_cast<NativeProgram*>(compiled.get());
    if (program == nullptr) return compiled;
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return program->Instantiate(static_cast<const NativeExecutable*>(sibling));
  }

  absl::StatusOr<std::shared_ptr<backend::Buffer>> FindVariable(const backend::Pipeline& pipeline,
                                                                absl::string_view symbol) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    const auto& executable = static_cast<const NativeExecutable&>(pipeline.executable());
    auto variable = executable.module()->FindVariable(std::string(symbol));
    if (!absl::IsNotFound(variable.status())) return variable;
    return At(pipeline.name(), variable.status());
  }

  absl::Status Dispatch(absl::Span<const backend::HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    return dispatcher_.Run(batch, deliver);
  }

  ThreadPool* threads() override { return &threads_; }
  absl::Status Health() const override { return context_.Health(); }

  void AppendCounters(std::vector<DavitCounter>& counters) const override {
    const Lane::Counters& lanes = dispatcher_.counters();
    counters.insert(counters.end(),
                    {{.name = "variant_compiles", .value = variant_compiles_.value()},
                     {.name = "shape_compiles_pending", .value = specializer_.background.pending()},
                     {.name = "shape_compiles", .value = specializer_.compiles.value()},
                     {.name = "shape_variants", .value = specializer_.adopted.value()},
                     {.name = "shape_variants_dropped", .value = specializer_.dropped.value()},
                     {.name = "driver_compile_ns", .value = context_.compile_nanoseconds().value()},
                     {.name = "graph_builds", .value = list_counters_.builds.value()},
                     {.name = "graph_updates", .value = list_counters_.updates.value()},
                     {.name = "lanes", .value = dispatcher_.lanes()},
                     {.name = "mapped_bindings", .value = lanes.mapped_bindings.value()},
                     {.name = "staged_bindings", .value = lanes.staged_bindings.value()},
                     {.name = "device_allocations", .value = memory_->device().allocations()},
                     {.name = "device_bytes", .value = memory_->device().reserved_bytes()},
                     {.name = "pinned_allocations", .value = memory_->pinned().allocations()},
                     {.name = "pinned_bytes", .value = memory_->pinned().reserved_bytes()}});
  }

 private:
  Context& context_;
  const std::shared_ptr<Memory> memory_;
  ThreadPool threads_;
  BuiltIns built_ins_;
  Dispatcher dispatcher_;
  List::Counters list_counters_;
  backend::Counter variant_compiles_;
  Specializer specializer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<backend::Device>> CreateDevice(Context& context) {
  const CurrentContext current(context);
  DAVIT_RETURN_IF_ERROR(current.status());
  DAVIT_ASSIGN_OR_RETURN(const uint32_t threads, ConfiguredThreadCount());
  DAVIT_ASSIGN_OR_RETURN(const Specializer::Mode specializing, Specializer::ConfiguredMode());
  DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<Memory> memory, Memory::Create(context));
  return std::make_unique<Device>(std::move(memory), std::min(threads, kMaxCopyThreads),
                                  specializing);
}

}  // namespace davit::cuda
