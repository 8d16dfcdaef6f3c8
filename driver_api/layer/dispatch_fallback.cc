#include "driver_api/layer/dispatch_fallback.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/layer/launch.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {
namespace {

// Runs items one by one, and holds their results back until all have succeeded.
class QueueDispatcher {
 public:
  explicit QueueDispatcher(Device& device)
      : device_(device), plugin_(device.plugin), queue_(plugin_.queue_destroy) {}

  absl::Status Start() {
    const DavitQueueDesc desc = {.size = sizeof(DavitQueueDesc)};
    return device_.Note(plugin_.queue_create(device_.inner.get(), &desc, queue_.receive()));
  }

  absl::Status Run(const DavitDispatch& item, const Pipeline& pipeline) {
    buffers_.clear();
    ranges_.clear();
    commands_.clear();
    const DavitBufferRange* persistent = item.persistent;
    for (const DavitBinding* binding : pipeline.buffers) {
      if (binding->role == DAVIT_ROLE_PERSISTENT) {
        ranges_.push_back(*persistent++);
      } else {
        DAVIT_RETURN_IF_ERROR(Stage(*binding, item));
      }
    }
    DAVIT_RETURN_IF_ERROR(Launch(item));
    for (size_t slot = 0; slot < ranges_.size(); ++slot) {
      const DavitBinding& binding = *pipeline.buffers[slot];
      if (!GivesOutput(binding.role) || ranges_[slot].size == 0) continue;
      Result& result = results_.emplace_back();
      result.target = item.outputs[binding.output_index].data;
      result.bytes.resize(ranges_[slot].size);
      DAVIT_RETURN_IF_ERROR(
          device_.Note(plugin_.queue_read(queue_.get(), &ranges_[slot], result.bytes.data())));
    }
    return absl::OkStatus();
  }

  void Deliver() const {
    for (const Result& result : results_)
      std::memcpy(result.target, result.bytes.data(), result.bytes.size());
  }

 private:
  struct Result {
    void* target = nullptr;
    std::vector<std::byte> bytes;
  };

  // Gives the binding a buffer that starts as its input, or as zeros.
  absl::Status Stage(const DavitBinding& binding, const DavitDispatch& item) {
    const bool has_input = TakesInput(binding.role);
    const DavitBufferDesc desc = {.size = sizeof(DavitBufferDesc),
                                  .bytes = has_input ? item.inputs[binding.input_index].size
                                                     : item.outputs[binding.output_index].size};
    DavitBufferRange& range = ranges_.emplace_back();
    if (desc.bytes == 0) return absl::OkStatus();
    Inner<DavitBuffer>& buffer = buffers_.emplace_back(plugin_.buffer_destroy);
    DAVIT_RETURN_IF_ERROR(
        device_.Note(plugin_.buffer_create(device_.inner.get(), &desc, buffer.receive())));
    range = {.buffer = buffer.get(), .offset = 0, .size = desc.bytes};
    if (has_input) {
      return device_.Note(
          plugin_.queue_write(queue_.get(), &range, item.inputs[binding.input_index].data));
    }
    commands_.push_back({.size = sizeof(DavitCommand),
                         .kind = DAVIT_COMMAND_FILL,
                         .pattern_bytes = 1,
                         .target = range});
    return absl::OkStatus();
  }

  absl::Status Launch(const DavitDispatch& item) {
    if (!RunsNothing(*item.launch)) {
      commands_.push_back({.size = sizeof(DavitCommand),
                           .kind = DAVIT_COMMAND_DISPATCH,
                           .pipeline = item.pipeline,
                           .launch = item.launch,
                           .bindings = ranges_.data(),
                           .binding_count = static_cast<uint32_t>(ranges_.size())});
    }
    const DavitSubmission submission = {.size = sizeof(DavitSubmission),
                                        .command_count = static_cast<uint32_t>(commands_.size()),
                                        .command_stride = sizeof(DavitCommand),
                                        .commands = commands_.data()};
    DavitTicket ticket = 0;
    uint32_t complete = 0;
    DAVIT_RETURN_IF_ERROR(device_.Note(plugin_.queue_submit(queue_.get(), &submission, &ticket)));
    return device_.Note(plugin_.queue_wait(queue_.get(), ticket, DAVIT_FOREVER, &complete));
  }

  Device& device_;
  const DavitApi& plugin_;
  Inner<DavitQueue> queue_;
  std::vector<Result> results_;
  // Of the item that is running.
  std::deque<Inner<DavitBuffer>> buffers_;
  std::vector<DavitBufferRange> ranges_;
  std::vector<DavitCommand> commands_;
};

}  // namespace

absl::Status DispatchOnQueue(Device& device, absl::Span<const DavitDispatch> items,
                             absl::Span<const Pipeline* const> pipelines) {
  QueueDispatcher dispatcher(device);
  DAVIT_RETURN_IF_ERROR(dispatcher.Start());
  for (size_t index = 0; index < items.size(); ++index) {
    DAVIT_RETURN_IF_ERROR(dispatcher.Run(items[index], *pipelines[index]));
  }
  dispatcher.Deliver();
  return absl::OkStatus();
}

}  // namespace davit::driver
