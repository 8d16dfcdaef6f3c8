// The limits on connections and on each client's memory.

#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/raw_session.h"
#include "backends/remote/tests/relay.h"

namespace davit::remote {
namespace {

using ConnectionLimit = RemoteTest;

TEST_F(ConnectionLimit, OneTooManyIsRefusedUntilAnotherLeaves) {
  const TestServer server({"--max-connections", "2"});
  const RawSession first(server.port());
  std::optional<RawSession> second(std::in_place, server.port());
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { Device::open(server.backend()); },
                    {"--max-connections"}));
  second.reset();
  EXPECT_TRUE(Serves(server.backend()));
}

TEST_F(ConnectionLimit, PeersThatNeverLogInTakeNoPlaceAndAreDropped) {
  const TestServer server({"--max-connections", "1", "--timeout", "1"});
  const int silent = ConnectToLoopback(server.port());
  const int confused = ConnectToLoopback(server.port());
  const std::string words = "GET / HTTP/1.1\r\n\r\n";
  EXPECT_GT(write(confused, words.data(), words.size()), 0);
  EXPECT_TRUE(Serves(server.backend()));
  EXPECT_TRUE(Eventually([&] { return server.workers().empty(); }));
  close(silent);
  close(confused);
}

class MemoryLimit : public RemoteTest {
 protected:
  static constexpr uint64_t kLimit = 16 * kMebibyte;
  static constexpr uint64_t kOverHalf = 10 * kMebibyte;

  static testing::AssertionResult IsTooMuch(const Action& action) {
    return Fails(Code::kResourceExhausted, action, {"--max-memory"});
  }
  void AllocateOverHalf() const { device_.create_buffer(kOverHalf); }

  TestServer server_{{"--max-memory", std::to_string(kLimit)}};
  Device device_ = Device::open(server_.backend());
};

TEST_F(MemoryLimit, IsReported) {
  EXPECT_LE(device_.info().max_buffer_bytes, kLimit);
  const Buffer held = device_.create_buffer(kOverHalf);
  EXPECT_LE(device_.budget().available_bytes, kLimit - kOverHalf);
}

TEST_F(MemoryLimit, CoversAllOfAClientsDevicesAndNoOtherClient) {
  const Buffer held = device_.create_buffer(kOverHalf);
  EXPECT_TRUE(IsTooMuch([&] { AllocateOverHalf(); }));
  EXPECT_TRUE(IsTooMuch([&] { Device::open(server_.backend()).create_buffer(kOverHalf); }));
  EXPECT_EQ(Child(ClientCommand("idle", server_.backend(), kOverHalf)).ReadLine(), "ready");
  EXPECT_TRUE(Computes(device_));
}

TEST_F(MemoryLimit, FreedMemoryComesBack) {
  const Queue queue = device_.create_queue();
  for (int round = 0; round < 4; ++round) {
    const Buffer buffer = device_.create_buffer(kOverHalf);
    queue.run(CommandList().fill(buffer, 1U));
  }
  EXPECT_GT(device_.budget().available_bytes, kLimit - kMebibyte);
}

TEST_F(MemoryLimit, CountsABufferUntilItsWorkHasEnded) {
  const Queue busy = device_.create_queue();
  const Buffer gate = device_.create_buffer(4);
  StartSpinning(device_, busy, gate);
  const Ticket fill = busy.submit(CommandList().fill(device_.create_buffer(kOverHalf), 1U));
  EXPECT_TRUE(IsTooMuch([&] { AllocateOverHalf(); }));
  device_.create_queue().write_value(gate, 1U);
  fill.wait();
  AllocateOverHalf();
}

TEST_F(MemoryLimit, CountsABufferWhileAListHoldsIt) {
  std::optional list = device_.prepare(CommandList().fill(device_.create_buffer(kOverHalf), 1U));
  EXPECT_TRUE(IsTooMuch([&] { AllocateOverHalf(); }));
  list.reset();
  AllocateOverHalf();
}

TEST_F(MemoryLimit, CountsADispatchsInputsAndOutputs) {
  const Pipeline scale = ScalePipeline(device_);
  Words words(kOverHalf / sizeof(uint32_t));
  EXPECT_TRUE(IsTooMuch([&] { dispatch_into(scale, ScaleLaunch(1, 1), {words}, {words}); }));
  EXPECT_EQ(words[0], 0U);
  AllocateOverHalf();
  EXPECT_TRUE(Computes(device_));
}

}  // namespace
}  // namespace davit::remote
