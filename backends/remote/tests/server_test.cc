// How the server starts, and what bounds it against a client that asks without end.

#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "backends/remote/tests/certificates.h"
#include "backends/remote/tests/fixture.h"

namespace davit::remote {
namespace {

using Starting = RemoteTest;
using Bounds = RemoteTest;

void ExpectNoStart(Arguments options, int status, const std::string& part,
                   const Arguments& environment = {}) {
  options.insert(options.begin(), TestServer::Path());
  Child server(options, {.environment = environment, .captures_errors = true});
  const std::string said = server.ReadAll();
  EXPECT_EQ(server.Wait(), status) << said;
  EXPECT_NE(said.find(part), std::string::npos) << said;
}

TEST_F(Starting, FailsOnWhatCouldNotServeAClient) {
  const std::string any = "--listen=" + LoopbackAddress(0);
  const TestServer other;
  ExpectNoStart({"--backend=null", "--listen", LoopbackAddress(other.port())}, 1, "in use");
  ExpectNoStart({any, "--backend=absent"}, 1, "\"absent\"");
  ExpectNoStart({any}, 2, "DAVIT_BACKEND", {"DAVIT_BACKEND=" + other.backend()});
  ExpectNoStart({any, "--token-file", WriteFile("blank", "\n")}, 1, "--token-file");
  ExpectNoStart({any, "--token-file", PathOf("absent")}, 1, "cannot read");
  const Authority authority;
  const std::string certificate = WriteFile("cert", authority.Issue("IP:127.0.0.1").certificate);
  const std::string another_key = WriteFile("key", authority.Issue("IP:127.0.0.1").key);
  ExpectNoStart({any, "--tls-cert", certificate, "--tls-key", another_key}, 1, "not the key");
  ExpectNoStart({any, "--tls-cert", certificate, "--tls-key", PathOf("blank")}, 1, "--tls-key");
}

TEST_F(Starting, ChecksNothingUnaskedAndTracesEachConnectionApart) {
  const TestServer server({}, {"DAVIT_CHECK=1", "DAVIT_TRACE=" + PathOf("trace.json")});
  const Device device = Device::open(server.backend());
  const Words x(1);
  Words y(1);
  dispatch_into(ScalePipeline(device), ScaleLaunch(256, 1), {x}, {y});  // Out of bounds.
  EXPECT_EQ(y[0], 1U);
  const std::string own = "trace." + std::to_string(server.OnlyWorker()) + ".json";
  EXPECT_TRUE(std::filesystem::exists(PathOf(own)));
  EXPECT_FALSE(std::filesystem::exists(PathOf("trace.json")));
}

TEST_F(Bounds, DevicesAreCountedWhileTheirChildrenLive) {
  const TestServer server;
  const Backend backend = Backend::open(server.backend());
  std::vector<Buffer> held;
  const auto open_many = [&] {
    while (held.size() < 200) held.push_back(Device::open(backend).create_buffer(1));
  };
  EXPECT_TRUE(Fails(Code::kResourceExhausted, open_many, {"devices"}));
  held.clear();
  EXPECT_TRUE(Computes(Device::open(backend)));
}

TEST_F(Bounds, ASubmissionWaitsWhileTooMuchIsQueued) {
  const TestServer server({"--max-memory", "4MiB"});
  const Device device = Device::open(server.backend());
  const Queue queue = device.create_queue();
  const Buffer gate = device.create_buffer(4);
  const Buffer target = device.create_buffer(4);
  StartSpinning(device, queue, gate);
  CommandList large;  // Over half of what may be queued.
  for (uint32_t value = 1; value <= 6'000; ++value) large.fill(target, value);
  const auto start = std::chrono::steady_clock::now();
  queue.submit(large);
  const auto usual = std::chrono::steady_clock::now() - start;
  auto second = std::async(std::launch::async, [&] { return queue.submit(large); });
  EXPECT_EQ(second.wait_for(usual * 2 + std::chrono::milliseconds(50)),
            std::future_status::timeout);
  device.create_queue().write_value(gate, 1U);
  second.get().wait();
  EXPECT_EQ(queue.read<uint32_t>(target), Words{6'000});
}

TEST_F(Bounds, AWaitKeepsItsTimeoutWhilePostsAreHeldUp) {
  TestServer server({"--max-memory", "1MiB"});
  const Device device = Device::open(server.backend());
  const Queue queue = device.create_queue();
  const Buffer gate = device.create_buffer(4);
  CommandList large;  // Over half of what may be queued.
  while (large.size() < 1'500) large.fill(gate, 0U);
  const PreparedList list = device.prepare(large);
  const Ticket ended = queue.submit(CommandList().fill(gate, 0U));
  queue.read<uint32_t>(gate);
  StartSpinning(device, queue, gate);
  const Ticket queued = queue.submit(list);
  const Ticket held = queue.submit(list);
  auto answers = std::async(std::launch::async, [&] {
    const std::chrono::milliseconds moment(5);
    return std::vector{ended.wait_for(moment), queued.wait_for(moment), held.wait_for(moment)};
  });
  EXPECT_EQ(answers.wait_for(std::chrono::seconds(kPatienceSeconds)), std::future_status::ready);
  server.process().Signal(SIGKILL);  // Nothing else would end the kernel.
  EXPECT_EQ(answers.get(), (std::vector{true, false, false}));
}

TEST_F(Bounds, PrintsAreCutShortWithANote) {
  const TestServer server;
  const Device device = Device::open(server.backend());
  const Pipeline printer = device.create_pipeline(Program::from_source(R"(#version 450
      #extension GL_EXT_debug_printf : require
      layout(local_size_x = 64) in;
      void main() { debugPrintfEXT("%999u", gl_LocalInvocationIndex); })",
                                                                       "flood.comp"));
  testing::internal::CaptureStdout();
  device.create_queue().run(CommandList().dispatch(printer, {.grid = {64}}, {}));
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_LE(printed.size(), 2 * kMebibyte);
  EXPECT_NE(printed.find("more was printed"), std::string::npos);
}

// A native kernel's variables are not within the quota.
TEST_F(Bounds, AWorkerThatOutgrowsItsAllowanceIsEnded) {
  Child server({TestServer::Path(), "--backend=null", "--listen", LoopbackAddress(0),
                "--allow-native", "--max-memory=1MiB"},
               {.captures_errors = true});
  const std::string ready = server.ReadLine();
  const std::string backend =
      "remote:" + LoopbackAddress(std::stoi(ready.substr(ready.find(':') + 1)));
  const Program hoarder = Program::from_source(R"(.version 8.0
      .target sm_90
      .address_size 64
      .visible .global .align 4 .b8 hoard[1100000000];
      .visible .entry k() { ret; })",
                                               "hoard.ptx");
  const auto hoard = [&] {
    const Device device = Device::open(backend);
    const Buffer memory = device.create_pipeline(hoarder).variable("hoard");
    device.create_queue().run(CommandList().fill(memory, 1U));
    Eventually([&] { return ChildrenOf(server.id()).empty(); });
    device.create_buffer(1);
  };
  EXPECT_TRUE(Fails(Code::kAborted, hoard));
  EXPECT_TRUE(server.ReadLine().ends_with("connected"));
  EXPECT_NE(server.ReadLine().find("--max-memory"), std::string::npos);
  EXPECT_TRUE(Serves(backend));
}

}  // namespace
}  // namespace davit::remote
