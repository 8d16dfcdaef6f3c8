#include "hosts/python/src/call/interop.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "hosts/python/src/interpreter.h"

namespace davit::python {
namespace {

constexpr size_t kMostImports = 4096;

}  // namespace

std::shared_ptr<Lane> Interop::LaneOf(const Device& device, uintptr_t stream, nb::handle owner) {
  const auto found = std::ranges::find(streams_, stream, &Stream::handle);
  if (found != streams_.end()) return found->lane;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const QueueOptions options = {.stream = reinterpret_cast<void*>(stream)};
  auto lane = std::make_shared<Lane>(device, options, owner ? Share(nb::borrow(owner)) : nullptr);
  streams_.push_back({stream, owner.ptr(), lane});
  DropUnusedStreams();
  return lane;
}

// A program may make a stream for each step, and they must not pile up here.
void Interop::DropUnusedStreams() {
  const auto unused = std::partition(streams_.begin(), streams_.end(), [](const Stream& stream) {
    return stream.owner == nullptr || Py_REFCNT(stream.owner) > 1 || stream.lane.use_count() > 1;
  });
  // They end last, since that may run Python code.
  const std::vector<Stream> dropped(std::make_move_iterator(unused),
                                    std::make_move_iterator(streams_.end()));
  streams_.erase(unused, streams_.end());
}

bool Interop::IsForeign(const std::shared_ptr<Lane>& lane) const {
  return std::ranges::find(streams_, lane, &Stream::lane) != streams_.end();
}

std::vector<Mark> Interop::Ends() const {
  const std::vector<Stream> streams = streams_;  // End releases the GIL.
  std::vector<Mark> ends;
  ends.reserve(streams.size());
  for (const Stream& stream : streams) ends.push_back(stream.lane->End());
  return ends;
}

std::shared_ptr<const Buffer> Interop::Import(const Device& device, uint64_t address,
                                              uint64_t bytes) {
  const auto found = imports_.find(address);
  if (found != imports_.end() && found->second->size() >= bytes) return found->second;
  if (imports_.size() >= kMostImports) imports_.clear();
  auto buffer = std::make_shared<const Buffer>(device.import_buffer(address, bytes));
  imports_[address] = buffer;
  return buffer;
}

}  // namespace davit::python
