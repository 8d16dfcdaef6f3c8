// A server or a network that fails gives DAVIT_ABORTED, and never a hang.

#include <chrono>
#include <csignal>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/relay.h"

namespace davit::remote {
namespace {

using Verdict = std::future<testing::AssertionResult>;

// Well under the default time-out, so that the setting is seen to count.
constexpr std::chrono::seconds kTimeoutAndSlack(7);

// One object of each kind, and every call that needs the server.
struct Session {
  explicit Session(const std::string& backend) : device(Device::open(backend)) {}

  std::map<std::string, Action> Calls() {
    return {
        {"open", [this] { Device::open(device.backend()); }},
        {"counters", [this] { device.counters(); }},
        {"budget", [this] { device.budget(); }},
        {"trim", [this] { device.trim(); }},
        {"create_buffer", [this] { device.create_buffer(4); }},
        {"create_pipeline", [this] { ScalePipeline(device); }},
        {"create_queue", [this] { device.create_queue(); }},
        {"residency", [this] { scale.max_cooperative_workgroups(); }},
        {"run", [this] { queue.run(commands); }},
        {"replay", [this] { queue.run(list); }},
        {"write", [this] { queue.write(buffer, x); }},
        {"read", [this] { queue.read<uint32_t>(buffer); }},
        {"dispatch", [this] { dispatch(scale, launch, {x}); }},
    };
  }

  const Words x = RandomWords(64, 0);
  const LaunchPlan launch = ScaleLaunch(x.size(), 3);
  Device device;
  Pipeline scale = ScalePipeline(device);
  Buffer buffer = device.create_buffer(Bytes(x).size);
  Queue queue = device.create_queue();
  CommandList commands = std::move(CommandList().dispatch(scale, launch, {buffer, buffer}));
  PreparedList list = device.prepare(commands);
};

class LostServer : public RemoteTest {
 protected:
  LostServer() { Set("TIMEOUT", "1"); }

  static Verdict StartDoomed(const Action& call) {
    return std::async(std::launch::async, [call] { return Fails(Code::kAborted, call); });
  }

  static std::map<std::string, Verdict> StartEveryCall(Session& session) {
    std::map<std::string, Verdict> verdicts;
    for (const auto& [name, call] : session.Calls()) verdicts[name] = StartDoomed(call);
    return verdicts;
  }

  static void ExpectLostInTime(std::map<std::string, Verdict> verdicts) {
    const auto end = std::chrono::steady_clock::now() + kTimeoutAndSlack;
    for (auto& [name, verdict] : verdicts) {
      EXPECT_EQ(verdict.wait_until(end), std::future_status::ready) << name;
      EXPECT_TRUE(verdict.get()) << name;
    }
  }

  static bool IsBlocked(const Verdict& verdict) {
    return verdict.wait_for(std::chrono::milliseconds(30)) == std::future_status::timeout;
  }

  pid_t StopWorker() const {
    const pid_t worker = server_.OnlyWorker();
    kill(worker, SIGSTOP);
    EXPECT_TRUE(Eventually([&] { return IsStopped(worker); }));
    return worker;
  }

  void KillWorker() const {
    kill(server_.OnlyWorker(), SIGKILL);
    EXPECT_TRUE(Eventually([&] { return server_.workers().empty(); }));
  }

  // Transfers of each kind, each stalled half-way on a connection of its own.
  struct StalledTransfers {
    std::vector<std::unique_ptr<Relay>> relays;
    std::map<std::string, Verdict> verdicts;
  };

  StalledTransfers StallTransfers() const {
    constexpr uint64_t kBytes = 8 * kMebibyte;
    StalledTransfers all;
    for (const std::string kind : {"write", "read", "inputs", "outputs"}) {
      Relay& relay = *all.relays.emplace_back(std::make_unique<Relay>(server_.port()));
      all.verdicts[kind] = std::async(std::launch::async, [&relay, kind] {
        const Session session(relay.backend());
        const Buffer buffer = session.device.create_buffer(kBytes);
        const Words before(kBytes / sizeof(uint32_t), 7);
        Words words = before;
        const Words& input = kind == "inputs" ? before : session.x;
        relay.StallAfter(kBytes / 2);
        const testing::AssertionResult lost = Fails(Code::kAborted, [&] {
          if (kind == "write") return session.queue.write(buffer, words);
          if (kind == "read") return session.queue.read(buffer, words);
          dispatch_into(session.scale, ScaleLaunch(256, 3), {input}, {words});
        });
        if (kind == "read" || words == before) return lost;
        return testing::AssertionFailure() << "a dispatch that failed touched its output";
      });
    }
    for (const auto& relay : all.relays)
      EXPECT_TRUE(Eventually([&] { return relay->is_stalled(); }));
    return all;
  }

  TestServer server_;
};

TEST_F(LostServer, EveryCallInFlightFailsWhenTheServerIsKilled) {
  Session session(server_.backend());
  StopWorker();
  std::map<std::string, Verdict> verdicts = StartEveryCall(session);
  EXPECT_TRUE(IsBlocked(verdicts.at("write")));
  server_.process().Signal(SIGKILL);
  ExpectLostInTime(std::move(verdicts));
}

TEST_F(LostServer, EveryCallInFlightFailsWhenTheServerFallsSilent) {
  Session session(server_.backend());
  const Queue busy = session.device.create_queue();
  const Buffer gate = session.device.create_buffer(4);
  const Ticket endless = StartSpinning(session.device, busy, gate);
  Verdict wait = StartDoomed([&] { endless.wait(); });
  EXPECT_TRUE(IsBlocked(wait));
  StopWorker();
  std::map<std::string, Verdict> verdicts = StartEveryCall(session);
  verdicts["wait"] = std::move(wait);
  // More than the network holds, so that a submission itself must block.
  verdicts["submit"] = StartDoomed([&] {
    CommandList many;
    while (many.size() < 100) many.fill(session.buffer, 0U);
    while (true) session.queue.submit(many);
  });
  ExpectLostInTime(std::move(verdicts));
}

TEST_F(LostServer, AnyCallMayBeTheFirstToFindItGone) {
  for (const auto& [name, unused] : Session("null").Calls()) {
    Session session(server_.backend());
    KillWorker();
    EXPECT_TRUE(Fails(Code::kAborted, session.Calls().at(name), {LoopbackAddress(server_.port())}))
        << name;
  }
}

TEST_F(LostServer, AWaitAndACallbackEndWhenTheServerIsKilled) {
  const Session session(server_.backend());
  const Buffer gate = session.device.create_buffer(4);
  const Ticket endless = StartSpinning(session.device, session.queue, gate);
  const auto heard = std::make_shared<std::promise<bool>>();
  endless.then([heard](const Error* error) { heard->set_value(error != nullptr); });
  std::map<std::string, Verdict> verdicts;
  verdicts["wait"] = StartDoomed([&] { endless.wait(); });
  EXPECT_TRUE(IsBlocked(verdicts["wait"]));
  server_.process().Signal(SIGKILL);
  ExpectLostInTime(std::move(verdicts));
  EXPECT_TRUE(heard->get_future().get());
}

TEST_F(LostServer, TransfersFailWhenTheConnectionIsCut) {
  StalledTransfers transfers = StallTransfers();
  for (const auto& relay : transfers.relays) relay->Cut();
  ExpectLostInTime(std::move(transfers.verdicts));
  EXPECT_TRUE(Eventually([&] { return server_.workers().empty(); }));
}

TEST_F(LostServer, TransfersFailWhenTheNetworkFallsSilent) {
  StalledTransfers transfers = StallTransfers();
  ExpectLostInTime(std::move(transfers.verdicts));
}

TEST_F(LostServer, LaterCallsFailAndDestructorsAreQuiet) {
  Relay relay(server_.port());
  testing::internal::CaptureStderr();
  {
    Session session(relay.backend());
    session.queue.submit(session.commands);
    relay.Cut();
    for (const auto& [name, call] : session.Calls()) {
      EXPECT_TRUE(Fails(Code::kAborted, call)) << name;
    }
    EXPECT_TRUE(Fails(Code::kAborted, [&] { session.queue.submit(session.commands); }));
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_FALSE(relay.has_caller()) << "it tried to reconnect";
}

TEST_F(LostServer, ANewBackendConnectsAnewWhileTheLostOneStaysLost) {
  const Session lost(server_.backend());
  KillWorker();
  EXPECT_TRUE(Fails(Code::kAborted, [&] { lost.device.budget(); }));
  EXPECT_TRUE(Serves(server_.backend()));
  EXPECT_TRUE(Fails(Code::kAborted, [&] { lost.device.budget(); }));
}

TEST_F(LostServer, ANewBackendConnectsAnewThoughNoCallHasSeenTheLoss) {
  const Session unaware(server_.backend());
  KillWorker();
  EXPECT_TRUE(Serves(server_.backend()));
  EXPECT_TRUE(Fails(Code::kAborted, [&] { unaware.device.budget(); }));
}

TEST_F(LostServer, AServerThatNeverAnswersIsUnavailable) {
  Relay relay(server_.port());
  relay.StallAfter(0);
  EXPECT_TRUE(Fails(Code::kUnavailable, [&] { Device::open(relay.backend()); }));
}

TEST_F(LostServer, WorkThatOutlastsTheTimeoutIsNoLoss) {
  const TestServer strict({"--timeout", "1"});
  const Session idle(strict.backend());
  const Session busy(server_.backend());
  const Buffer gate = busy.device.create_buffer(4);
  const Queue spinning = busy.device.create_queue();
  const Ticket ticket = StartSpinning(busy.device, spinning, gate);
  EXPECT_FALSE(ticket.wait_for(std::chrono::seconds(2)));
  busy.queue.write_value(gate, 1U);
  ticket.wait();
  EXPECT_TRUE(Computes(idle.device));
}

}  // namespace
}  // namespace davit::remote
