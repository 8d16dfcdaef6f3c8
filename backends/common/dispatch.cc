#include "backends/common/dispatch.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "backends/common/batch_lookups.h"
#include "backends/common/host_copy.h"
#include "backends/common/recording.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::backend {
namespace {

class HostBatch {
 public:
  HostBatch(size_t items, size_t slots) : lookups_(items) {
    items_.reserve(items);     // The lookups point into it.
    bindings_.reserve(slots);  // Items point into it.
  }

  void Add(const DavitDispatch& request) {
    DavitPipelineObject& pipeline = *request.pipeline;
    Item& item = items_.emplace_back(Item{.pipeline = &pipeline,
                                          .outputs = request.outputs,
                                          .dispatch = {.pipeline = pipeline.pipeline.get(),
                                                       .launch = ReadDescriptor(request.launch),
                                                       .bindings = Bind(request)}});
    if (RunsNothing(item.dispatch.launch)) {
      PassInputsThrough(item.dispatch.bindings);
      return;
    }
    if (pipeline.shelf) {
      const auto& lookup = lookups_.Find(*pipeline.shelf, item.dispatch, !pipeline.verifies);
      item.same_as = lookup.hit != nullptr ? &lookup.hit->dispatch() : lookup.twin;
    }
    if (item.same_as == nullptr || pipeline.verifies) to_run_.push_back(item.dispatch);
  }

  absl::Span<const HostDispatch> to_run() const { return to_run_; }

  // Every result is known.
  absl::Status Deliver(ThreadPool* threads) {
    for (const Item& item : items_) DAVIT_RETURN_IF_ERROR(UseEarlierResults(item));
    if (!MayHaveChangedAnInput()) lookups_.StoreMisses();
    HostCopies copies(threads);
    for (const Item& item : items_) WriteOutputs(item, copies);
    copies.Finish();
    return absl::OkStatus();
  }

 private:
  struct Item {
    DavitPipelineObject* pipeline = nullptr;
    const DavitMutableBytes* outputs = nullptr;
    HostDispatch dispatch;
    const HostDispatch* same_as = nullptr;  // An entry of the cache, or an earlier item.
  };

  absl::Span<HostBinding> Bind(const DavitDispatch& request) {
    const size_t first = bindings_.size();
    const DavitBufferRange* persistent = request.persistent;
    for (const DavitPipelineObject::Slot& slot : request.pipeline->slots) {
      HostBinding binding = {.kind = slot.kind};
      if (binding.has_input()) {
        binding.input = request.inputs[slot.input_index].data;
        binding.size = request.inputs[slot.input_index].size;
      } else if (binding.has_result()) {
        binding.size = request.outputs[slot.output_index].size;
      } else {
        binding.persistent = Resolve(*persistent++);
        binding.size = binding.persistent.size;
      }
      bindings_.push_back(binding);
    }
    return absl::MakeSpan(bindings_).subspan(first);
  }

  // The inputs are copied, since any output may be the same memory as one of them.
  void PassInputsThrough(absl::Span<HostBinding> bindings) {
    for (HostBinding& binding : bindings) {
      if (binding.kind != HostBinding::Kind::kInputOutput || binding.size == 0) continue;
      const char* input = static_cast<const char*>(binding.input);
      binding.result = copies_.emplace_front(input, binding.size).data();
    }
  }

  // An input may lie in a host or managed buffer that an item has as a persistent binding. An entry
  // would then pair the input as it is now with the results of what it was.
  bool MayHaveChangedAnInput() const {
    const Buffer* last = nullptr;
    for (const HostBinding& kept : bindings_) {
      const Buffer* buffer = kept.persistent.buffer;
      if (buffer == nullptr || buffer == last || buffer->memory() == DAVIT_MEMORY_DEVICE) continue;
      last = buffer;
      const auto reads_it = [buffer](const HostBinding& binding) {
        const auto start = reinterpret_cast<uintptr_t>(binding.input);
        const auto mapped = reinterpret_cast<uintptr_t>(buffer->host_pointer());
        return binding.has_input() && start < mapped + buffer->size() &&
               mapped < start + binding.size;
      };
      if (std::ranges::any_of(bindings_, reads_it)) return true;
    }
    return false;
  }

  static absl::Status UseEarlierResults(const Item& item) {
    if (item.same_as == nullptr) return absl::OkStatus();
    if (!item.pipeline->verifies) {
      ShareResults(*item.same_as, item.dispatch);
      return absl::OkStatus();
    }
    const std::optional<Place> difference = FirstResultDifference(*item.same_as, item.dispatch);
    if (!difference) return absl::OkStatus();
    return absl::DataLossError(absl::StrFormat(
        "%s: output %d differs at byte %d from an earlier run on the same inputs. Look for a data "
        "race or a read of uninitialised memory in the kernel, or turn its output cache off.",
        item.dispatch.pipeline->name(), item.pipeline->slots[difference->slot].output_index,
        difference->offset));
  }

  static void WriteOutputs(const Item& item, HostCopies& copies) {
    for (size_t slot = 0; slot < item.dispatch.bindings.size(); ++slot) {
      const HostBinding& binding = item.dispatch.bindings[slot];
      if (!binding.has_result() || binding.size == 0) continue;
      void* output = item.outputs[item.pipeline->slots[slot].output_index].data;
      copies.Add(output, binding.result, binding.size);  // Null, and so zeros, if nothing ran.
    }
  }

  BatchLookups lookups_;
  absl::InlinedVector<Item, 4> items_;
  absl::InlinedVector<HostDispatch, 4> to_run_;
  absl::InlinedVector<HostBinding, 32> bindings_;
  std::forward_list<std::string> copies_;
};

}  // namespace

absl::Status Dispatch(DavitDeviceObject& device, const DavitDispatch* items, uint32_t count,
                      uint32_t stride) {
  DAVIT_RETURN_IF_ERROR(device.device->Health());
  size_t slots = 0;
  for (uint32_t index = 0; index < count; ++index) {
    slots += ElementAt(items, stride, index)->pipeline->slots.size();
  }
  HostBatch batch(count, slots);
  for (uint32_t index = 0; index < count; ++index) batch.Add(*ElementAt(items, stride, index));
  device.host_dispatches.Add(count);
  if (batch.to_run().empty()) return batch.Deliver(device.device->threads());
  return device.device->Dispatch(batch.to_run(), [&] {
    device.kernel_launches.Add(batch.to_run().size());
    return batch.Deliver(device.device->threads());
  });
}

}  // namespace davit::backend
