// The plugin, through libdavit, against a server that misbehaves.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "backends/remote/client/scripted_server.h"
#include "davit/davit.hpp"

namespace davit::remote::client {
namespace {

using Words = std::vector<uint32_t>;

bool AsUsual(const wire::Request& /*request*/, wire::Reply& /*reply*/, Framer& /*framer*/) {
  return true;
}

testing::AssertionResult FailsWith(Code code, const std::string& words,
                                   const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

// Dispatches a kernel whose one output is `output`.
void DispatchInto(const Device& device, Words& output) {
  const DavitBinding binding = {.size = sizeof(DavitBinding),
                                .role = DAVIT_ROLE_OUTPUT,
                                .input_index = DAVIT_NONE,
                                .element_size = 4};
  const DavitBindingPlan plan = {.size = sizeof(DavitBindingPlan),
                                 .bindings = &binding,
                                 .binding_count = 1,
                                 .binding_stride = sizeof(DavitBinding),
                                 .workgroup_size = {1, 1, 1}};
  const DavitKernel kernel = {
      .size = sizeof(DavitKernel), .format = DAVIT_FORMAT_BUILTIN, .entry_point = "any"};
  const DavitPipelineDesc desc = {
      .size = sizeof(DavitPipelineDesc), .kernel = &kernel, .plan = &plan};
  const DavitLaunchPlan launch = {
      .size = sizeof(DavitLaunchPlan), .grid = {1, 1, 1}, .fixpoint_iterations = 1};
  const DavitMutableBytes bytes = {output.data(), 4 * output.size()};
  DavitDispatch item = {
      .size = sizeof(DavitDispatch), .output_count = 1, .launch = &launch, .outputs = &bytes};
  const DavitApi& api = *davit_api();
  check(api.pipeline_create(device.handle(), &desc, &item.pipeline));
  DavitError* const error = api.dispatch(nullptr, &item, 1, sizeof(item));
  check(api.pipeline_destroy(item.pipeline));
  check(error);
}

TEST(RemoteSettings, AWrongOneIsNamedWhenTheBackendOpens) {
  const std::pair<const char*, const char*> wrong[] = {
      {"DAVIT_REMOTE_TIMEOUT", "soon"}, {"DAVIT_REMOTE_TIMEOUT", "0"},
      {"DAVIT_REMOTE_TIMEOUT", "nan"},  {"DAVIT_REMOTE_TOKEN", "two words"},
      {"DAVIT_REMOTE_INSECURE", "yes"}, {"DAVIT_REMOTE_CA", "/dev/null"},
      {"DAVIT_REMOTE_TOKEN_FILE", "/"}};
  for (const auto& [name, value] : wrong) {
    setenv(name, value, 1);
    EXPECT_TRUE(
        FailsWith(Code::kInvalidArgument, name, [] { Backend::open("remote:127.0.0.1:1"); }));
    unsetenv(name);
  }
  EXPECT_TRUE(FailsWith(Code::kInvalidArgument, "no port", [] { Backend::open("remote:box"); }));
  EXPECT_TRUE(FailsWith(Code::kUnavailable, "remote:HOST:PORT", [] { Device::open("remote"); }));
}

TEST(HostileServer, AWelcomeThatCannotBeUsedIsRefused) {
  wire::Welcome newer = ScriptedServer::UsualWelcome();
  newer.set_version(99);
  EXPECT_TRUE(FailsWith(Code::kFailedPrecondition, "version 99",
                        [&] { Device::open(ScriptedServer(AsUsual, newer).backend()); }));
  wire::Welcome tiny = ScriptedServer::UsualWelcome();
  tiny.set_max_message_bytes(16);
  EXPECT_TRUE(FailsWith(Code::kUnavailable, "not that of `davit serve`",
                        [&] { Device::open(ScriptedServer(AsUsual, tiny).backend()); }));
}

TEST(HostileServer, CannotOfferPointersButMayNameWhatItWithholds) {
  const ScriptedServer server([](const wire::Request& request, wire::Reply& reply, Framer&) {
    if (!request.has_open_backend()) return true;
    wire::DeviceInfo& device = *reply.mutable_backend()->mutable_devices(0);
    device.add_capabilities(DAVIT_CAP_HOST_MEMORY);
    device.add_withheld(DAVIT_CAP_PTX);
    return true;
  });
  const Device device = Device::open(server.backend());
  EXPECT_TRUE(FailsWith(Code::kUnimplemented, "does not cross a network",
                        [&] { device.create_buffer(4, Memory::kHost); }));
  const Program ptx = Program::from_source(
      ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry k() { ret; }\n", "k.ptx");
  EXPECT_TRUE(
      FailsWith(Code::kUnimplemented, "--allow-native", [&] { device.create_pipeline(ptx); }));
}

TEST(HostileServer, APayloadOfAnotherSizeTouchesNothingAndLosesTheDevice) {
  for (const uint64_t size : {15, 17, 4096}) {
    const ScriptedServer server(
        [&](const wire::Request& request, wire::Reply& reply, Framer& framer) {
          if (!request.has_read()) return true;
          const std::string bytes(size, 'x');
          const DavitBytes payload = {bytes.data(), size};
          framer.Send(reply, {&payload, 1});
          return false;
        });
    const Device device = Device::open(server.backend());
    Words target(4);
    EXPECT_TRUE(FailsWith(Code::kAborted, "broke the protocol",
                          [&] { device.create_queue().read(device.create_buffer(16), target); }));
    EXPECT_EQ(target, Words(4));
    EXPECT_TRUE(FailsWith(Code::kAborted, "broke the protocol", [&] { device.create_buffer(4); }));
  }
}

TEST(HostileServer, OutputsThatStopHalfWayAreNotWritten) {
  for (const bool withdraws : {false, true}) {
    const ScriptedServer server(
        [&](const wire::Request& request, wire::Reply& reply, Framer& framer) {
          if (!request.has_dispatch()) return true;
          framer.SendStart(reply, 16, {});
          framer.SendMore({"12345678", 8});
          if (!withdraws) throw BrokenStream(Code::kAborted, "");
          framer.Withdraw();
          reply.mutable_failure()->set_code(DAVIT_DATA_LOSS);
          reply.mutable_failure()->set_message("its own words");
          return true;
        });
    const Device device = Device::open(server.backend());
    Words output(4, 7);
    EXPECT_TRUE(FailsWith(withdraws ? Code::kDataLoss : Code::kAborted,
                          withdraws ? "its own words" : "connection has ended",
                          [&] { DispatchInto(device, output); }));
    EXPECT_EQ(output, Words(4, 7));
  }
}

TEST(HostileServer, CannotAskForProgramsForEver) {
  const ScriptedServer server([](const wire::Request& request, wire::Reply& reply, Framer&) {
    if (request.has_create_pipeline()) reply.add_missing()->set_sha256("none of yours");
    return true;
  });
  Words output(1);
  EXPECT_TRUE(FailsWith(Code::kAborted, "broke the protocol",
                        [&] { DispatchInto(Device::open(server.backend()), output); }));
}

TEST(RemoteClient, TheServersDefaultDeviceIsTheFirst) {
  std::atomic<uint32_t> opened = 9;
  const ScriptedServer server([&](const wire::Request& request, wire::Reply& reply, Framer&) {
    if (request.has_open_device()) opened = request.open_device().ordinal();
    if (!request.has_open_backend()) return true;
    reply.mutable_backend()->add_devices()->set_name("chosen");
    reply.mutable_backend()->set_default_device(1);
    return true;
  });
  EXPECT_EQ(Device::open(server.backend()).info().name, "chosen");
  EXPECT_EQ(opened, 1U);
  EXPECT_EQ(Device::open(server.backend(), {.ordinal = 1}).info().name, "scripted");
  EXPECT_EQ(opened, 0U);
}

TEST(RemoteClient, ASubmissionLargerThanAMessageGoesWhole) {
  std::atomic<int> commands = 0;
  wire::Welcome welcome = ScriptedServer::UsualWelcome();
  welcome.set_max_message_bytes(kLeastMessageBytes);
  const ScriptedServer server(
      [&](const wire::Request& request, wire::Reply&, Framer&) {
        commands += request.submit().commands_size();
        return true;
      },
      welcome);
  const Device device = Device::open(server.backend());
  const Buffer buffer = device.create_buffer(4);
  CommandList list;
  for (uint32_t index = 0; index < 10'000; ++index) list.fill(buffer, index);
  device.create_queue().run(list);
  EXPECT_EQ(commands, 10'000);
}

TEST(RemoteClient, MoreWaitersThanLanesKeepNoOtherCallOut) {
  std::atomic<int> waits = 0;
  std::atomic<int> endless_waits = 0;
  std::atomic<bool> has_ended = false;
  wire::Welcome welcome = ScriptedServer::UsualWelcome();
  welcome.set_max_lanes(4);
  const ScriptedServer server(
      [&](const wire::Request& request, wire::Reply& reply, Framer&) {
        if (request.has_trim()) has_ended = true;
        if (!request.has_wait()) return true;
        const bool is_endless = request.wait().timeout_ns() == DAVIT_FOREVER && !has_ended;
        if (is_endless) ++endless_waits;
        ++waits;
        while (is_endless && !has_ended) usleep(1000);
        reply.set_value(has_ended ? 1 : 0);
        return true;
      },
      welcome);
  const Device device = Device::open(server.backend());
  const Queue queue = device.create_queue();
  const Ticket ticket = queue.submit(CommandList());
  std::vector<std::jthread> waiters(12);
  for (std::jthread& waiter : waiters) waiter = std::jthread([&] { ticket.wait(); });
  while (waits < 24 || endless_waits < 2) usleep(1000);
  device.trim();
  EXPECT_TRUE(has_ended);
  EXPECT_EQ(endless_waits, 2);
}

TEST(RemoteClient, AForkedChildGetsAnErrorAndLeavesItsParentAlone) {
  const ScriptedServer server(AsUsual);
  std::optional<Device> device = Device::open(server.backend());
  std::optional<Buffer> buffer = device->create_buffer(4);
  const pid_t child = fork();
  if (child == 0) {
    const bool is_refused =
        FailsWith(Code::kFailedPrecondition, "forked", [&] { device->create_buffer(4); }) &&
        FailsWith(Code::kFailedPrecondition, "forked", [&] { Device::open(server.backend()); });
    buffer.reset();
    device.reset();
    _exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(device->create_buffer(8).size(), 8U);
}

}  // namespace
}  // namespace davit::remote::client
