// An open device: where pipelines, buffers and queues come from.

#ifndef DAVIT_DEVICE_HPP_
#define DAVIT_DEVICE_HPP_

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "davit/abi.h"
#include "davit/backend.hpp"
#include "davit/buffer.hpp"
#include "davit/check.hpp"
#include "davit/command_list.hpp"
#include "davit/error.hpp"
#include "davit/handle.hpp"
#include "davit/pipeline.hpp"
#include "davit/prepared_list.hpp"
#include "davit/program.hpp"
#include "davit/queue.hpp"

namespace davit::inline v1 {

// See DavitDeviceDesc.
struct DeviceOptions {
  uint32_t ordinal = DAVIT_DEFAULT_DEVICE;
  uint64_t pipeline_cache_entries = 0;  // Zero takes the default.
  uint64_t output_cache_bytes = 0;      // Zero takes the default.
  std::optional<CheckOptions> check{};  // If set, a launch with a fault fails.
};

// See DavitMemoryBudget.
struct MemoryBudget {
  uint64_t total_bytes = 0;
  uint64_t available_bytes = 0;
  uint64_t used_bytes = 0;
  uint64_t idle_bytes = 0;
};

// See DavitQueueDesc.
struct QueueOptions {
  uint32_t priority = 0;  // Up to DeviceInfo::max_queue_priority.
  // The host's own stream, such as a cudaStream_t. It must outlive the queue.
  std::optional<void*> stream{};
  std::string label{};
};

// Each has objects, caches and counters of its own. They keep it open for as long as they need it.
class Device {
 public:
  // `backend` is as for Backend::open. With `options.check`, "auto" takes one that can check.
  static Device open(const std::string& backend = "", const DeviceOptions& options = {}) {
    Backend opened = Backend::open(backend);
    if (options.check && !opened.info().choice.empty()) opened = Backend::open("auto:check");
    return open(std::move(opened), options);
  }
  static Device open(Backend backend, const DeviceOptions& options = {}) {
    return {std::move(backend), options};
  }

  const Backend& backend() const { return backend_; }
  const DeviceInfo& info() const { return info_; }
  // Takes a DAVIT_CAP_ name.
  bool has(std::string_view capability) const { return info_.has(capability); }

  // "output_cache_hits", "pipeline_compiles" and whatever else the backend counts.
  Counters counters() const {
    std::vector<DavitCounter> raw;
    uint32_t count = 32;
    while (count > raw.size()) {
      raw.resize(count);
      check(detail::api().device_counters(handle(), raw.data(), count, &count));
    }
    return detail::counters_from(raw.data(), count);
  }

  // What the checker has found since the last call, oldest first.
  std::vector<CheckFinding> take_findings() const {
    struct Taken {
      std::vector<CheckFinding> findings;
      std::exception_ptr failure;
    } taken;
    const auto sink = [](void* context, const DavitCheckFinding* finding) noexcept {
      auto& into = *static_cast<Taken*>(context);
      try {
        into.findings.push_back(CheckFinding::from_raw(*finding));
      } catch (...) {
        into.failure = std::current_exception();
      }
    };
    check(detail::api().device_findings(handle(), sink, &taken));
    if (taken.failure) std::rethrow_exception(taken.failure);
    return std::move(taken.findings);
  }

  MemoryBudget budget() const {
    auto raw = detail::blank<DavitMemoryBudget>();
    check(detail::api().device_budget(handle(), &raw));
    return {raw.total_bytes, raw.available_bytes, raw.used_bytes, raw.idle_bytes};
  }
  // Gives the system back the memory that is kept for reuse.
  void trim() const { check(detail::api().device_trim(handle())); }

  Pipeline create_pipeline(const Program& program, const PipelineOptions& options = {}) const {
    const RawPipelineDesc desc(program, options);
    DavitPipeline pipeline = nullptr;
    check(detail::api().pipeline_create(handle(), desc.get(), &pipeline));
    return Pipeline(pipeline);
  }

  // Its contents are unspecified.
  Buffer create_buffer(uint64_t bytes, Memory memory = Memory::kDevice) const {
    auto desc = detail::blank<DavitBufferDesc>();
    desc.memory = static_cast<uint32_t>(memory);
    desc.bytes = bytes;
    DavitBuffer buffer = nullptr;
    check(detail::api().buffer_create(handle(), &desc, &buffer));
    return Buffer(buffer);
  }

  // Uses the host's own memory in place. `owner` is held until the buffer is gone and its work has
  // ended; without one, the host must keep the memory that long.
  Buffer import_buffer(uint64_t address, uint64_t bytes, Memory memory = Memory::kDevice,
                       std::shared_ptr<const void> owner = nullptr) const {
    using Owner = std::shared_ptr<const void>;
    if (address == 0 && bytes != 0) detail::reject("the address to import is null");
    if (address == 0) return create_buffer(0, memory);
    auto held = std::make_unique<Owner>(std::move(owner));
    auto desc = detail::blank<DavitBufferDesc>();
    desc.memory = static_cast<uint32_t>(memory);
    desc.bytes = bytes;
    desc.imported = address;
    desc.release = [](void* context) {
      const std::unique_ptr<Owner> end(static_cast<Owner*>(context));
    };
    desc.release_context = held.get();
    DavitBuffer buffer = nullptr;
    check(detail::api().buffer_create(handle(), &desc, &buffer));
    std::ignore = held.release();
    return Buffer(buffer);
  }

  // Checks the commands once. The result keeps their pipelines and buffers alive.
  PreparedList prepare(const CommandList& commands) const {
    auto desc = detail::blank<DavitListDesc>();
    desc.commands = commands.raw().data();
    desc.command_count = static_cast<uint32_t>(commands.size());
    desc.command_stride = sizeof(DavitCommand);
    desc.label = commands.label();
    DavitList list = nullptr;
    check(detail::api().list_prepare(handle(), &desc, &list));
    return PreparedList(list);
  }

  Queue create_queue(const QueueOptions& options = {}) const {
    auto desc = detail::blank<DavitQueueDesc>();
    desc.priority = options.priority;
    if (options.stream) desc.flags |= DAVIT_QUEUE_IMPORT;
    desc.stream = options.stream.value_or(nullptr);
    desc.label = detail::unless_empty(options.label);
    DavitQueue queue = nullptr;
    check(detail::api().queue_create(handle(), &desc, &queue));
    return Queue(queue);
  }

  DavitDevice handle() const { return handle_.get(); }

 private:
  Device(Backend backend, const DeviceOptions& options)
      : backend_(std::move(backend)), info_(backend_.device_info(options.ordinal)) {
    auto desc = detail::blank<DavitDeviceDesc>();
    desc.ordinal = options.ordinal;
    desc.pipeline_cache_entries = options.pipeline_cache_entries;
    desc.output_cache_bytes = options.output_cache_bytes;
    auto checks = detail::blank<DavitCheckDesc>();
    std::vector<const char*> ignored;
    if (options.check) {
      ignored.reserve(options.check->ignored.size());
      for (const std::string& kind : options.check->ignored) ignored.push_back(kind.c_str());
      checks.ignored = ignored.data();
      checks.ignored_count = static_cast<uint32_t>(ignored.size());
      checks.step_budget = options.check->step_budget;
      desc.check = &checks;
    }
    DavitDevice device = nullptr;
    check(detail::api().device_open(backend_.handle(), &desc, &device));
    handle_.reset(device);
  }

  Backend backend_;
  DeviceInfo info_;
  detail::Owned<DavitDevice, &DavitApi::device_close> handle_;
};

}  // namespace davit::inline v1

#endif  // DAVIT_DEVICE_HPP_
