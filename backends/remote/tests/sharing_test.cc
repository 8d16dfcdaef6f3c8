// Clients and threads that use one server at once, and what they need not send.

#include <chrono>
#include <csignal>
#include <deque>
#include <future>
#include <string>
#include <vector>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/relay.h"

namespace davit::remote {
namespace {

class Sharing : public RemoteTest {
 protected:
  TestServer server_;
};

TEST_F(Sharing, EightClientsAtOnceGetRightResults) {
  std::deque<Child> clients;
  for (int seed = 0; seed < 8; ++seed) {
    clients.emplace_back(ClientCommand("compute", server_.backend(), seed));
  }
  for (const Child& client : clients) {
    ASSERT_TRUE(Eventually([&] { return IsStopped(client.id()); }));
  }
  EXPECT_EQ(server_.workers().size(), 8U);
  for (const Child& client : clients) client.Signal(SIGCONT);
  for (Child& client : clients) {
    EXPECT_EQ(client.ReadLine(), "right");
    EXPECT_EQ(client.Wait(), 0);
  }
}

TEST_F(Sharing, EightThreadsOnOneConnectionGetRightResults) {
  const Device device = Device::open(server_.backend());
  const Pipeline scale = ScalePipeline(device);
  const Queue queue = device.create_queue();
  const auto work = [&](uint32_t seed) {
    Words expected = RandomWords(1 + seed * 1000, seed);
    const LaunchPlan launch = ScaleLaunch(expected.size(), 2 * seed + 1);
    const Buffer buffer = device.create_buffer(Bytes(expected).size);
    queue.write(buffer, expected);
    for (int round = 0; round < 20; ++round) {
      queue.submit(CommandList().dispatch(scale, launch, {buffer, buffer}));
      Words dispatched(expected.size());
      dispatch_into(scale, launch, {expected}, {dispatched});
      expected = Scaled(expected, 2 * seed + 1);
      if (dispatched != expected || queue.read<uint32_t>(buffer) != expected) return false;
    }
    return true;
  };
  std::vector<std::future<bool>> results(8);
  for (uint32_t seed = 0; seed < results.size(); ++seed) {
    results[seed] = std::async(std::launch::async, work, seed);
  }
  for (std::future<bool>& result : results) EXPECT_TRUE(result.get());
  EXPECT_EQ(server_.workers().size(), 1U);
}

TEST_F(Sharing, OneClientsWaitBlocksNoOther) {
  Child waiter(ClientCommand("wait", server_.backend(), 4));
  ASSERT_EQ(waiter.ReadLine(), "ready");
  EXPECT_TRUE(Serves(server_.backend()));
  EXPECT_TRUE(IsAlive(waiter.id()));
}

TEST_F(Sharing, OneThreadsWaitBlocksNoOther) {
  const Device device = Device::open(server_.backend());
  const Buffer gate = device.create_buffer(4);
  const Queue busy = device.create_queue();
  const Ticket ticket = StartSpinning(device, busy, gate);
  auto wait = std::async(std::launch::async, [&] { ticket.wait(); });
  auto read = std::async(std::launch::async, [&] { return busy.read_value<uint32_t>(gate); });
  EXPECT_EQ(wait.wait_for(std::chrono::milliseconds(30)), std::future_status::timeout);
  EXPECT_TRUE(Computes(device));
  device.create_queue().run(CommandList().fill(gate, 5U));
  wait.get();
  EXPECT_EQ(read.get(), 5U);
}

TEST_F(Sharing, AThousandQueuedDispatchesTakeOneRoundTrip) {
  const Device device = Device::open(server_.backend());
  const Pipeline scale = ScalePipeline(device);
  const Queue queue = device.create_queue();
  Words expected = RandomWords(16, 0);
  const Buffer buffer = device.create_buffer(Bytes(expected).size);
  queue.write(buffer, expected);
  const auto round_trips = [&] { return device.counters().at("remote_round_trips"); };
  const uint64_t first = round_trips();
  const uint64_t before = round_trips();
  Ticket last;
  for (uint32_t factor = 1; factor < 2000; factor += 2) {
    last = queue.submit(CommandList().dispatch(scale, ScaleLaunch(16, factor), {buffer, buffer}));
    expected = Scaled(expected, factor);
  }
  last.wait();
  const uint64_t cost_of_asking = before - first;
  EXPECT_EQ(round_trips() - before - cost_of_asking, 1U);
  EXPECT_EQ(queue.read<uint32_t>(buffer), expected);
}

TEST_F(Sharing, ASubmissionNeedsNoAnswer) {
  Relay relay(server_.port());
  const Device device = Device::open(relay.backend());
  const Queue queue = device.create_queue();
  const Buffer buffer = device.create_buffer(4);
  relay.StallAfter(0);
  for (uint32_t value = 1; value <= 100; ++value) queue.submit(CommandList().fill(buffer, value));
  relay.StallAfter(kMebibyte);
  EXPECT_EQ(queue.read_value<uint32_t>(buffer), 100U);
}

TEST_F(Sharing, AProgramIsSentOnce) {
  const Relay relay(server_.port());
  const Device device = Device::open(relay.backend());
  const auto bytes_to_create = [&](const PipelineOptions& options) {
    const uint64_t before = relay.bytes_to_server();
    device.create_pipeline(ScaleProgram(), options);
    return relay.bytes_to_server() - before;
  };
  const uint64_t code_bytes = ScaleProgram().code().size;
  EXPECT_GT(bytes_to_create({}), code_bytes);
  EXPECT_LT(bytes_to_create({.fast_math = true}), code_bytes);
  EXPECT_EQ(device.counters().at("remote_programs_sent"), 1U);
}

TEST_F(Sharing, ALaterProcessDoesNotSendTheProgramAgain) {
  EXPECT_EQ(Child(ClientCommand("programs", server_.backend())).ReadLine(), "1");
  EXPECT_EQ(Child(ClientCommand("programs", server_.backend())).ReadLine(), "0");
}

}  // namespace
}  // namespace davit::remote
