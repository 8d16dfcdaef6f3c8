// Prepared lists, peers and optional functions, on plugins that no real backend resembles.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using ::testing::ElementsAre;

using Lists = ShimTest;
using OptionalFunctions = ShimTest;
using Peers = ShimTest;

TEST_F(OptionalFunctions, ATableThatEndsBeforeThemIsNotReadPastItsEnd) {
  AcceptLists();
  capabilities.pop_back();
  table.device_trim = [](DavitDevice) { return PluginError(DAVIT_INTERNAL, "past the end"); };
  table.size = offsetof(DavitApi, device_budget);
  const Device device = Open();
  const Queue queue = device.create_queue();
  const Buffer buffer = device.create_buffer(4);
  device.trim();
  EXPECT_EQ(queue.stream(), nullptr);
  EXPECT_FAILURE(kUnimplemented, "\"memory_budget\"", device.budget());
  EXPECT_FAILURE(kUnimplemented, "\"interop\"", device.import_buffer(4096, 4));
  queue.run(device.prepare(CommandList().fill(buffer, 7)));
  EXPECT_THAT(queue.read<int>(buffer), ElementsAre(7));
  capabilities.push_back(DAVIT_CAP_GRAPHS);
  EXPECT_FAILURE(kFailedPrecondition, "lacks list_prepare", Open());
}

TEST_F(OptionalFunctions, ACapabilityWithoutItsFunctionIsRefused) {
  for (const auto& [capability, function] : std::vector<std::pair<const char*, const char*>>{
           {DAVIT_CAP_HOST_MEMORY, "buffer_info"},
           {DAVIT_CAP_MANAGED_MEMORY, "buffer_info"},
           {DAVIT_CAP_INTEROP, "buffer_info"},
           {DAVIT_CAP_MEMORY_BUDGET, "device_budget"},
           {DAVIT_CAP_COOPERATIVE, "pipeline_residency"}}) {
    capabilities = {capability};
    EXPECT_FAILURE(kFailedPrecondition,
                   std::string(capability) + "\", but its table lacks " + function, Open());
  }
  capabilities.clear();
  AcceptLists();
  table.list_destroy = nullptr;
  EXPECT_FAILURE(kFailedPrecondition, "lacks list_destroy", Open());
  table.list_update = nullptr;
  EXPECT_FAILURE(kFailedPrecondition, "lacks list_update", Open());
  capabilities = {DAVIT_CAP_INTEROP};
  table.buffer_info = [](DavitBuffer, DavitBufferInfo*) -> DavitError* { return nullptr; };
  EXPECT_FAILURE(kFailedPrecondition, "lacks queue_info", Open());
}

TEST_F(Lists, TheStandInKeepsItsObjectsAndTakesUpdates) {
  const Device device = Open();
  const Queue queue = device.create_queue();
  const Buffer y = device.create_buffer(8);
  PreparedList list = [&] {
    const Pipeline pipeline = Saxpy(device);
    const Buffer x = device.create_buffer(8);
    return device.prepare(CommandList()
                              .fill(x, 1.0F)
                              .dispatch(pipeline, SaxpyLaunch(0), {x, y})
                              .dispatch(pipeline, SaxpyLaunch(2), {x, y}));
  }();
  queue.run(CommandList().fill(y, 0.0F).replay(list).replay(list));
  EXPECT_THAT(queue.read<float>(y), ElementsAre(4, 4));
  queue.run(list.set_launch(1, {.element_count = 2, .parameters = Parameters::of(10.0F)}));
  EXPECT_THAT(queue.read<float>(y), ElementsAre(16, 16));
  queue.run(list.set_bindings(2, {y.range(0, 4), y.range(4, 4)}));
  EXPECT_THAT(queue.read<float>(y), ElementsAre(26, 78));
}

TEST_F(Lists, OneWrongUpdateUndoesTheOthers) {
  const Device device = Open();
  const Queue queue = device.create_queue();
  const Buffer buffer = device.create_buffer(8);
  queue.run(CommandList().fill(buffer, 0));
  PreparedList list = device.prepare(CommandList().fill(buffer.range(0, 4), 1));
  const ListUpdate right = {.index = 0, .target = buffer.range(4, 4)};
  EXPECT_INVALID("no command 1", list.update({right, {.index = 1}}));
  EXPECT_INVALID("takes no source", list.update({right, {.source = BufferRange(buffer)}}));
  queue.run(list);
  EXPECT_THAT(queue.read<int>(buffer), ElementsAre(1, 0));
}

TEST_F(Lists, AnUpdateThatThePluginRefusesChangesNothing) {
  static uint64_t bound_bytes;
  AcceptLists();
  table.list_update = [](DavitList, const DavitListUpdate* update, uint32_t, uint32_t) {
    bound_bytes = update->bindings[0].size;
    return bound_bytes == 4 ? PluginError(DAVIT_RESOURCE_EXHAUSTED, "shim: no room") : nullptr;
  };
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  const Buffer buffer = device.create_buffer(8);
  PreparedList list =
      device.prepare(CommandList().dispatch(pipeline, SaxpyLaunch(1), {buffer, buffer}));
  EXPECT_FAILURE(kResourceExhausted, "no room", list.set_bindings(0, {buffer.range(4), buffer}));
  list.set_launch(0, SaxpyLaunch(2));
  EXPECT_EQ(bound_bytes, 8U);
}

TEST_F(Lists, AnUpdateCannotNameADestroyedBufferThoughTheListHoldsIt) {
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  std::optional<Buffer> buffer = device.create_buffer(8);
  const BufferRange low = buffer->range(0, 4);
  const BufferRange high = buffer->range(4, 4);
  PreparedList list =
      device.prepare(CommandList().dispatch(pipeline, SaxpyLaunch(1), {low, high}).copy(low, high));
  buffer.reset();
  EXPECT_INVALID("stale", list.set_bindings(0, {high, low}));
  EXPECT_INVALID("stale", list.update({{.index = 1, .source = low}}));
  EXPECT_INVALID("stale", list.update({{.index = 1, .target = high}}));
  EXPECT_NO_THROW(list.set_launch(0, SaxpyLaunch(2)));
}

TEST_F(Lists, AStaleOrForeignListIsAnError) {
  const Device device = Open();
  const Queue queue = device.create_queue();
  EXPECT_INVALID("another device", queue.submit(Open().prepare({})));
  CommandList replay;
  replay.replay(device.prepare({}));
  DavitList stale = replay.raw()[0].list;
  const PreparedList reuses_its_slot = device.prepare({});
  EXPECT_INVALID("list handle is stale", queue.submit(replay));
  EXPECT_INVALID("list handle is stale", check(davit_api()->list_update(stale, nullptr, 0, 0)));
  EXPECT_INVALID("list handle is stale", check(davit_api()->list_destroy(stale)));
}

// Under ASan, this also shows that the thread keeps none of the list's storage.
TEST_F(Lists, AThreadThatDoesNothingElseCanDestroyAListAndItsBuffers) {
  static int destroyed;
  destroyed = 0;
  table.buffer_destroy = [](DavitBuffer buffer) {
    ++destroyed;
    return example.buffer_destroy(buffer);
  };
  const Device device = Open();
  std::optional<PreparedList> list = device.prepare(CommandList().fill(device.create_buffer(4), 1));
  EXPECT_EQ(destroyed, 0);
  std::thread([&] { list.reset(); }).join();
  EXPECT_EQ(destroyed, 1);
}

TEST_F(Peers, ALostPeerDoesNotLoseThisDevice) {
  capabilities.push_back(DAVIT_CAP_PEERS);
  table.device_trim = [](DavitDevice) { return PluginError(DAVIT_ABORTED, "shim: fell off"); };
  const Backend backend = Backend::open(kShimPlugin);
  const Device device = Device::open(backend);
  const Device peer = Device::open(backend);
  const Queue queue = device.create_queue();
  const Queue peers_queue = peer.create_queue();
  const Buffer ours = device.create_buffer(4);
  const Buffer theirs = peer.create_buffer(4);
  const Ticket filled = peers_queue.submit(CommandList().fill(theirs, 3));
  queue.submit(CommandList().copy(theirs, ours), {filled}).wait();
  EXPECT_FAILURE(kAborted, "fell off", peer.trim());
  EXPECT_FAILURE(kFailedPrecondition, "lost device: shim: fell off",
                 queue.submit(CommandList().copy(theirs, ours)));
  EXPECT_FAILURE(kFailedPrecondition, "lost device", queue.submit(CommandList(), {filled}));
  EXPECT_THAT(queue.read<int>(ours), ElementsAre(3));
}

}  // namespace
}  // namespace davit::test
