// Several devices, what tells them apart, and work between them.

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Devices = Contract;

TEST_F(Devices, NoTwoShareAnIdentityAndEachKeepsItsAttributes) {
  const Backend& backend = device_.backend();
  const Backend again = Backend::open(BackendUnderTest());
  std::set<std::string> uuids;
  for (uint32_t ordinal = 0; ordinal < backend.device_count(); ++ordinal) {
    const DeviceInfo info = backend.device_info(ordinal);
    EXPECT_TRUE(info.uuid.empty() || uuids.insert(info.uuid).second) << info.uuid;
    EXPECT_FALSE(info.attributes.contains(""));
    EXPECT_EQ(again.device_info(ordinal).uuid, info.uuid);
    EXPECT_EQ(again.device_info(ordinal).pci_address, info.pci_address);
    EXPECT_EQ(again.device_info(ordinal).attributes, info.attributes);
  }
}

TEST_F(Devices, QueuesOfEveryPriorityWorkTogether) {
  const uint32_t highest = device_.info().max_queue_priority;
  const Buffer words = Upload(Words(highest + 2, 6));
  std::vector<Queue> queues;
  Ticket last = queue_.submit(CommandList().fill(words.range(0, 4), 7U));
  for (uint32_t priority = 0; priority <= highest; ++priority) {
    queues.push_back(device_.create_queue({.priority = priority, .label = "relay"}));
    EXPECT_EQ(queues.back().priority(), priority);
    const uint64_t from = uint64_t{4} * priority;
    last = queues.back().submit(CommandList().copy(words.range(from, 4), words.range(from + 4, 4)),
                                {last});
  }
  last.wait();
  EXPECT_EQ(Download(words), Words(highest + 2, 7));
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { device_.create_queue({.priority = highest + 1}); },
                    {std::to_string(highest)}));
}

// The parameter says whether the peer has another ordinal, or is the same device opened again.
class Peers : public Contract, public testing::WithParamInterface<bool> {
 protected:
  Device OpenPeer() const {
    Need(DAVIT_CAP_PEERS);
    const Backend& backend = device_.backend();
    if (GetParam() && backend.device_count() == 1) Skip("needs a second device");
    const uint32_t ordinal = device_.info().ordinal + (GetParam() ? 1 : 0);
    return Device::open(backend, {.ordinal = ordinal % backend.device_count()});
  }
};

TEST_P(Peers, EitherQueueCopiesEitherWayBetweenAnyKindsOfMemory) {
  const Device peer = OpenPeer();
  const Queue peer_queue = peer.create_queue();
  uint32_t seed = 0;
  for (const Memory here : MemoryKinds()) {
    for (const Memory there : MemoryKinds()) {
      for (const Queue* queue : {&std::as_const(queue_), &peer_queue}) {
        const Words words = RandomWords(3001, ++seed);
        const Buffer source = Upload(words, here);
        const Buffer away = peer.create_buffer(source.size() + 3, there);
        const Buffer back = device_.create_buffer(source.size(), here);
        queue->run(CommandList().copy(source, away.range(3)).copy(away.range(3), back));
        EXPECT_TRUE(Same(peer_queue.read<uint32_t>(away.range(3)), words)) << seed;
        EXPECT_TRUE(Same(Download(back), words)) << seed;
      }
    }
  }
}

TEST_P(Peers, WaitsOrderKernelsAcrossDevices) {
  const Device peer = OpenPeer();
  const Queue peer_queue = peer.create_queue();
  const Pipeline slow = Build("slow");
  const Pipeline step = peer.create_pipeline(KernelNamed("step"));
  const Buffer here = Upload(Words{3});
  const Buffer there = peer.create_buffer(4);
  Ticket last;
  uint32_t expected = 3;
  for (uint32_t turn = 0; turn < 3; ++turn) {
    last = queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {here}), {last});
    last = peer_queue.submit(CommandList()
                                 .copy(here, there)
                                 .dispatch(step, StepLaunch(1, turn), {there})
                                 .copy(there, here),
                             {last});
    expected = (Slow(expected) * 3) + turn;
  }
  last.wait();
  EXPECT_EQ(Download(here), Words{expected});
}

TEST_P(Peers, ACopyKeepsTheBufferOfADeviceThatHasBeenClosed) {
  const Words words = RandomWords(100'000);
  const Buffer delay = device_.create_buffer(16 << 20);
  const Buffer target = device_.create_buffer(4 * words.size());
  {
    const Device peer = OpenPeer();
    const Queue peer_queue = peer.create_queue();
    const Buffer source = peer.create_buffer(target.size());
    peer_queue.write(source, words);
    queue_.submit(CommandList().fill(delay, 0U).fill(delay, 1U).copy(source, target),
                  {peer_queue.submit(CommandList())});
  }
  EXPECT_TRUE(Same(Download(target), words));
}

TEST_P(Peers, OnlyCopiesAndWaitsReachAnotherDevice) {
  const Device peer = OpenPeer();
  const Buffer there = peer.create_buffer(4);
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(there, 1U)); }, {"another device"}));
  EXPECT_TRUE(Refused([&] { queue_.write(there, Words{1}); }, {"another device"}));
  const Pipeline step = Build("step");
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().dispatch(step, StepLaunch(1, 1), {there})); },
                      {"another device"}));
}

INSTANTIATE_TEST_SUITE_P(, Peers, testing::Bool(), [](const testing::TestParamInfo<bool>& peer) {
  return peer.param ? "second_device" : "same_device";
});

}  // namespace
}  // namespace davit::conformance
