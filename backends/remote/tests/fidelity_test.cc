// What a host sees through the server is what it would see on the server's own backend.

#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/remote/tests/fixture.h"

namespace davit::remote {
namespace {

// `body` is line 5.
Program ProgramWith(const std::string& body) {
  return Program::from_source(R"(#version 450
      #extension GL_EXT_debug_printf : require
      layout(local_size_x = 4) in; layout(binding = 0) buffer Y { uint y[]; };
      void main() { const uint i = gl_LocalInvocationID.x;
      )" + body + "\n}",
                              "body.comp");
}

void RunOnFourWords(const Device& device, const Program& program) {
  Words y = {1, 2, 3, 4};
  dispatch_into(device.create_pipeline(program), {.grid = {1}}, {y}, {y});
}

class Fidelity : public RemoteTest {
 protected:
  TestServer server_{{"--allow-native"}};
};

TEST_F(Fidelity, ADeviceKeepsItsFactsAndLosesWhatCannotCrossANetwork) {
  const DeviceInfo local = Backend::open("null").device_info();
  const DeviceInfo remote = Backend::open(server_.backend()).device_info();
  EXPECT_NE(remote.name.find(local.name), std::string::npos);
  EXPECT_EQ(remote.architecture, local.architecture);
  EXPECT_EQ(remote.max_grid, local.max_grid);
  EXPECT_EQ(remote.matrix_shapes, local.matrix_shapes);
  for (const auto& [name, value] : local.attributes) EXPECT_EQ(remote.attributes.at(name), value);
  for (const std::string& name : local.capabilities) {
    const bool is_local = name == DAVIT_CAP_HOST_MEMORY || name == DAVIT_CAP_MANAGED_MEMORY ||
                          name == DAVIT_CAP_INTEROP || name == DAVIT_CAP_DISK_CACHE;
    EXPECT_EQ(remote.has(name), !is_local) << name;
  }
}

// Each of these passes libdavit, and is refused by the backend.
TEST_F(Fidelity, ErrorsKeepTheirCodeAndMessage) {
  const Program stray = ProgramWith("y[i + 1] += 7;");
  const Program misprint = ProgramWith(R"(debugPrintfEXT("%u %u", y[i]++);)");
  const Program trap = Program::from_source(
      ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry stop() { trap; }", "t.ptx");
  const std::map<std::string, std::function<void(const std::string&)>> calls = {
      {"open", [](auto& on) { Device::open(on, {.check = CheckOptions{.ignored = {"typo"}}}); }},
      {"pipeline", [&](auto& on) { Device::open(on).create_pipeline(misprint); }},
      {"dispatch",
       [&](auto& on) { RunOnFourWords(Device::open(on, {.check = CheckOptions()}), stray); }},
      {"queue",
       [&](auto& on) {
         const Device device = Device::open(on);
         const Pipeline pipeline = device.create_pipeline(trap);
         const LaunchPlan launch = {.grid = {1}, .workgroup_size = {1}};
         device.create_queue().run(CommandList().dispatch(pipeline, launch, {}));
       }},
  };
  for (const auto& [name, call] : calls) {
    const std::optional<Error> local = ErrorOf(std::bind_front(call, "null"));
    const std::optional<Error> remote = ErrorOf(std::bind_front(call, server_.backend()));
    ASSERT_TRUE(local && remote) << name;
    EXPECT_EQ(remote->code(), local->code()) << name;
    EXPECT_STREQ(remote->what(), local->what()) << name;
  }
}

TEST_F(Fidelity, PrintsArriveOnTheClientsOutputAlone) {
  const Device device = Device::open(server_.backend());
  const Program print = ProgramWith(R"(if (y[i]++ == 3) debugPrintfEXT("at %u", i);)");
  const Buffer buffer = device.create_buffer(4);
  const Pipeline pipeline = device.create_pipeline(print);
  testing::internal::CaptureStdout();
  RunOnFourWords(device, print);
  device.create_queue().run(
      CommandList().fill(buffer, 3U).dispatch(pipeline, {.grid = {1}}, {buffer}));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "at 2\nat 0\n");
  server_.process().Signal(SIGTERM);
  EXPECT_EQ(server_.process().ReadAll().find("at 2"), std::string::npos);
}

TEST_F(Fidelity, FindingsArriveWhole) {
  const auto finding_on = [](const std::string& backend, const std::string& body) {
    const Device device = Device::open(backend, {.check = CheckOptions()});
    EXPECT_TRUE(
        Fails(Code::kFailedPrecondition, [&] { RunOnFourWords(device, ProgramWith(body)); }));
    return device.take_findings().at(0).json;
  };
  for (const std::string body : {"y[i + 1] += 7;", "y[0] += i;"}) {
    const std::string remote = finding_on(server_.backend(), body);
    EXPECT_EQ(remote, finding_on("null", body));
    EXPECT_NE(remote.find(body), std::string::npos) << remote;
  }
}

// The server clears new buffers, which must not hide the fault.
TEST_F(Fidelity, ANewBufferIsUninitialisedToTheChecker) {
  const Device device = Device::open(server_.backend(), {.check = CheckOptions()});
  const Pipeline pipeline = device.create_pipeline(ProgramWith("if (y[i] == 1) y[i] = 2;"));
  const Buffer buffer = device.create_buffer(16);
  EXPECT_TRUE(Fails(Code::kFailedPrecondition, [&] {
    device.create_queue().run(CommandList().dispatch(pipeline, {.grid = {1}}, {buffer}));
  }));
  EXPECT_EQ(device.take_findings().at(0).kind, DAVIT_CHECK_UNINITIALIZED);
}

}  // namespace
}  // namespace davit::remote
