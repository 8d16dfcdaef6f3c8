#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/objects.h"

namespace davit::remote::client {
namespace {

// Outputs up to this size arrive whole before the host's memory is touched.
constexpr uint64_t kMostStagedBytes = 16 << 20;

void ReadOutputs(Exchange& exchange, std::span<const DavitMutableBytes> outputs, uint64_t bytes) {
  if (bytes > kMostStagedBytes) {
    for (const DavitMutableBytes& output : outputs) exchange.Read(output);
    return;
  }
  const auto staged = std::make_unique_for_overwrite<std::byte[]>(bytes);
  exchange.Read({staged.get(), bytes});
  const std::byte* next = staged.get();
  for (const DavitMutableBytes& output : outputs) {
    std::copy_n(next, output.size, static_cast<std::byte*>(output.data));
    next += output.size;
  }
}

}  // namespace

void Dispatch(DavitDevice handle, const DavitDispatch* items, uint32_t count, uint32_t stride) {
  Device& device = As<Device>(handle);
  wire::Request request;
  wire::Dispatch& batch = *request.mutable_dispatch();
  batch.set_device(device.id);
  std::vector<DavitBytes> inputs;
  std::vector<DavitMutableBytes> outputs;
  for (uint32_t index = 0; index < count; ++index) {
    const DavitDispatch& item = ElementAt(items, stride, index);
    Encode(item, *batch.add_items(), IdOfHandle);
    inputs.insert(inputs.end(), item.inputs, item.inputs + item.input_count);
    outputs.insert(outputs.end(), item.outputs, item.outputs + item.output_count);
  }
  uint64_t output_bytes = 0;
  for (const DavitMutableBytes& output : outputs) output_bytes += output.size;
  Exchange exchange(device.connection, device.traffic, request, inputs);
  exchange.ExpectPayload(output_bytes);
  ReadOutputs(exchange, outputs, output_bytes);
}

}  // namespace davit::remote::client
