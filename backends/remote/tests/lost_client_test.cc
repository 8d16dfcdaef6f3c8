// Whatever a client was doing, its end leaves the server as it was.

#include <csignal>
#include <string>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/relay.h"

namespace davit::remote {
namespace {

constexpr uint64_t kHeldBytes = 16 * kMebibyte;

class LostClient : public RemoteTest {
 protected:
  // The supervisor's first connection touches pages of its code.
  void SetUp() override {
    ASSERT_TRUE(Serves(server_.backend()));
    ASSERT_TRUE(Eventually([&] { return server_.workers().empty(); }));
    resident_bytes_ = ResidentBytesOf(server_.process().id());
  }

  void ExpectAsItWas() {
    const pid_t supervisor = server_.process().id();
    EXPECT_TRUE(Eventually([&] { return server_.workers().empty(); }));
    EXPECT_TRUE(Eventually([&] { return DescriptorsOf(supervisor) == descriptors_; }));
    EXPECT_LT(ResidentBytesOf(supervisor), resident_bytes_ + kMebibyte);
    EXPECT_TRUE(Serves(server_.backend()));
  }

  void KillClientInRole(const std::string& role) {
    Child client(ClientCommand(role, server_.backend(), kHeldBytes));
    ASSERT_EQ(client.ReadLine(), "ready");
    EXPECT_GT(ResidentBytesOf(server_.OnlyWorker()), kHeldBytes);
    client.Signal(SIGKILL);
    ASSERT_EQ(client.Wait(), -SIGKILL);
  }

  // Its time-out is longer than the tests' patience, so that the closed socket alone frees a place.
  TestServer server_{{"--max-connections", "1", "--timeout", "600"}};
  uint64_t descriptors_ = DescriptorsOf(server_.process().id());
  uint64_t resident_bytes_ = 0;
};

TEST_F(LostClient, KilledWhileIdle) {
  KillClientInRole("idle");
  ExpectAsItWas();
}

TEST_F(LostClient, KilledInATransfer) {
  KillClientInRole("transfer");
  ExpectAsItWas();
}

TEST_F(LostClient, KilledWhileItsEndlessKernelRuns) {
  KillClientInRole("wait");
  ExpectAsItWas();
}

using Departures = RemoteTest;

TEST_F(Departures, AClientThatVanishesIsDroppedAfterTheServersTimeout) {
  const TestServer server({"--timeout", "1"});
  Relay relay(server.port());
  Child client(ClientCommand("wait", relay.backend(), 4));
  ASSERT_EQ(client.ReadLine(), "ready");
  if (!relay.Vanish()) GTEST_SKIP() << "this system has no filters for sockets";
  EXPECT_TRUE(Eventually([&] { return server.workers().empty(); }));
}

TEST_F(Departures, AnotherClientsEndDisturbsNoOne) {
  const TestServer server;
  const Device device = Device::open(server.backend());
  const Words words = RandomWords(1000, 0);
  const Buffer buffer = device.create_buffer(Bytes(words).size);
  const Queue queue = device.create_queue();
  queue.write(buffer, words);
  ASSERT_EQ(Child(ClientCommand("wait", server.backend(), 4)).ReadLine(), "ready");
  server.OnlyWorker();
  EXPECT_EQ(queue.read<uint32_t>(buffer), words);
}

TEST_F(Departures, ASignalEndsTheServerAndItsWorkers) {
  for (const int signal : {SIGTERM, SIGINT, SIGKILL}) {
    TestServer server;
    Child client(ClientCommand("wait", server.backend(), 4));
    ASSERT_EQ(client.ReadLine(), "ready");
    const pid_t worker = server.OnlyWorker();
    server.process().Signal(signal);
    EXPECT_EQ(server.process().Wait(), signal == SIGKILL ? -SIGKILL : 0);
    EXPECT_TRUE(Eventually([&] { return !IsAlive(worker); }));
    EXPECT_EQ(client.Wait(), 1);
  }
}

}  // namespace
}  // namespace davit::remote
