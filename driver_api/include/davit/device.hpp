// An open device: where pipelines, buffers and queues come from.

#ifndef DAVIT_DEVICE_HPP_
#define DAVIT_DEVICE_HPP_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "davit/abi.h"
#include "davit/backend.hpp"
#include "davit/buffer.hpp"
#include "davit/error.hpp"
#include "davit/handle.hpp"
#include "davit/pipeline.hpp"
#include "davit/program.hpp"
#include "davit/queue.hpp"

namespace davit::inline v1 {

// See DavitDeviceDesc.
struct DeviceOptions {
  uint32_t ordinal = DAVIT_DEFAULT_DEVICE;
  uint64_t pipeline_cache_entries = 0;  // Zero takes the default.
  uint64_t output_cache_bytes = 0;      // Zero takes the default.
};

using Counters = std::map<std::string, uint64_t, std::less<>>;

// Each has objects, caches and counters of its own. They keep it open for as long as they need it.
class Device {
 public:
  // `backend` is as for Backend::open.
  static Device open(const std::string& backend = "", const DeviceOptions& options = {}) {
    return open(Backend::open(backend), options);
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
    Counters all;
    for (uint32_t index = 0; index < count; ++index) all[raw[index].name] = raw[index].value;
    return all;
  }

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

  Queue create_queue() const {
    const auto desc = detail::blank<DavitQueueDesc>();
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
