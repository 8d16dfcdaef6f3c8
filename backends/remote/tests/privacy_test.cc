// A client sees neither freed memory nor the server's files.

#include <string>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/raw_session.h"

namespace davit::remote {
namespace {

constexpr uint32_t kSecret = 0x5EC2E7ED;

class Privacy : public RemoteTest {
 protected:
  // In a buffer, and in a dispatch's input and output.
  static void LeaveSecrets(const Device& device, uint64_t count) {
    Words secrets(count, kSecret);
    device.create_queue().write(device.create_buffer(Bytes(secrets).size), secrets);
    dispatch_into(ScalePipeline(device), ScaleLaunch(count, 1), {secrets}, {secrets});
  }

  static void ExpectZeros(const Device& device, uint64_t count) {
    const Words zeros(count);
    const Buffer buffer = device.create_buffer(Bytes(zeros).size);
    EXPECT_TRUE(device.create_queue().read<uint32_t>(buffer) == zeros) << count;
    Words output(count, 1);
    dispatch_into(ScalePipeline(device), ScaleLaunch(0, 0), {zeros}, {output});
    EXPECT_TRUE(output == zeros) << count;
  }

  TestServer server_;
};

TEST_F(Privacy, FreedMemoryShowsInNoNewBufferOrOutput) {
  const Device stays = Device::open(server_.backend());
  // Another spelling of the address is another connection.
  const std::string apart = "remote:localhost:" + std::to_string(server_.port());
  for (const uint64_t count : {1, 25, 1000, 20'000, 600'000}) {
    LeaveSecrets(Device::open(apart), count);
    ExpectZeros(stays, count);
    LeaveSecrets(stays, count);
    ExpectZeros(stays, count);
  }
}

TEST_F(Privacy, FreedMemoryShowsInNoBufferOfADeviceThatChecks) {
  const Device device = Device::open(server_.backend(), {.check = CheckOptions()});
  for (const uint64_t count : {256, 20'480}) {
    LeaveSecrets(device, count);
    const Buffer buffer = device.create_buffer(count * sizeof(uint32_t));
    EXPECT_TRUE(device.create_queue().read<uint32_t>(buffer) == Words(count)) << count;
  }
}

TEST_F(Privacy, TheServersHeapShowsInNoWorkgroupMemory) {
  const Device device = Device::open(server_.backend());
  const Pipeline peek = device.create_pipeline(Program::from_source(R"(#version 450
      layout(local_size_x = 256) in;
      layout(binding = 0) writeonly buffer Seen { uint seen[]; };
      shared uint scratch[1024];
      void main() {
        for (uint i = gl_LocalInvocationID.x; i < 1024; i += 256) seen[i] = scratch[i];
        barrier();
        scratch[gl_LocalInvocationID.x] = 0;
      })"));
  LeaveSecrets(device, 1024);
  Words seen(1024, 1);
  dispatch_into(peek, {.grid = {1}}, {}, {seen});
  EXPECT_EQ(seen, Words(1024));
}

TEST_F(Privacy, LineInformationCannotMakeTheServerQuoteItsFiles) {
  const std::string path = WriteFile("private.txt", "not for clients\n");
  const Program program = Program::from_source(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %index
      OpExecutionMode %main LocalSize 2 1 1
      %file = OpString ")" + path + R"("
      OpDecorate %index BuiltIn LocalInvocationIndex
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %input = OpTypePointer Input %uint
      %workgroup = OpTypePointer Workgroup %uint
      %index = OpVariable %input Input
      %word = OpVariable %workgroup Workgroup
      %main = OpFunction %void None %signature
      %start = OpLabel
      OpLine %file 1 0
      %own = OpLoad %uint %index
      OpStore %word %own
      OpReturn
      OpFunctionEnd)",
                                               "race.spvasm");

  RawSession raw(server_.port(), /*checks=*/true);
  RawSession::Objects objects = raw.objects;
  objects.pipeline = raw.client.Ask(raw.PipelineRequest(program), program.code()).id();
  wire::Request request = RawSession::SampleOn(objects, "dispatch").request;
  wire::DispatchItem& item = *request.mutable_dispatch()->mutable_items(0);
  item.clear_input_bytes();
  item.clear_output_bytes();
  item.mutable_launch()->clear_parameters();
  const std::optional<Error> error = ErrorOf([&] { raw.client.Ask(request); });
  ASSERT_TRUE(error);
  request.set_findings(objects.device);
  const std::string told = error->what() + raw.client.Ask(request).SerializeAsString();
  EXPECT_NE(told.find(path + ":1"), std::string::npos) << told;
  EXPECT_EQ(told.find("not for clients"), std::string::npos) << told;

  // The plugin sends its own copy, which is quoted.
  const Device device = Device::open(server_.backend(), {.check = CheckOptions()});
  EXPECT_TRUE(Fails(Code::kFailedPrecondition,
                    [&] { dispatch(device.create_pipeline(program), {.grid = {1}}); },
                    {"not for clients"}));
}

}  // namespace
}  // namespace davit::remote
