// The server refuses what the plugin would never send, and keeps serving.

#include <array>
#include <string>
#include <vector>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/raw_session.h"

namespace davit::remote {
namespace {

using Ids = RawSession::Objects;

constexpr std::array kEveryKind = {&Ids::list,   &Ids::queue,  &Ids::pipeline,
                                   &Ids::buffer, &Ids::device, &Ids::backend};

class Protocol : public RemoteTest {
 protected:
  // Every request that names an object of that kind is refused, with `id` in its place.
  void ExpectRefusedAs(uint64_t Ids::* kind, uint64_t id) {
    Ids spoilt = raw_.objects;
    spoilt.*kind = id;
    Ids marked = raw_.objects;
    marked.*kind = ~id;
    const std::vector<RawSession::Sample> samples = RawSession::SamplesOn(spoilt);
    const std::vector<RawSession::Sample> others = RawSession::SamplesOn(marked);
    for (size_t index = 0; index < samples.size(); ++index) {
      const RawSession::Sample& sample = samples[index];
      if (sample.request.SerializeAsString() == others[index].request.SerializeAsString()) continue;
      EXPECT_TRUE(Fails(Code::kInvalidArgument, [&] { raw_.Ask(sample); })) << sample.name;
    }
  }

  static void ExpectServed(RawSession& session) {
    for (const RawSession::Sample& sample : RawSession::SamplesOn(session.objects)) {
      EXPECT_NO_THROW(session.Ask(sample)) << sample.name;
    }
  }

  TestServer server_{{"--max-message", "64KiB", "--max-memory", "64MiB"}};
  RawSession raw_{server_.port()};
};

TEST_F(Protocol, AForeignHandleIsRefused) {
  RawSession other(server_.port());
  for (const auto kind : kEveryKind) {
    ExpectRefusedAs(kind, other.objects.*kind);
    EXPECT_TRUE(Fails(Code::kInvalidArgument, [&] { raw_.Destroy(other.objects.*kind); }));
  }
  ExpectServed(raw_);
  ExpectServed(other);
}

TEST_F(Protocol, AHandleOfAnotherKindIsRefused) {
  for (const auto kind : kEveryKind) {
    for (const auto other : kEveryKind) {
      if (other != kind) ExpectRefusedAs(kind, raw_.objects.*other);
    }
  }
  ExpectServed(raw_);
}

TEST_F(Protocol, AStaleHandleIsRefusedAndItsIdIsNotReused) {
  const RawSession::Sample create = RawSession::SampleOn(raw_.objects, "create_buffer");
  const uint64_t first = raw_.Ask(create).id();
  raw_.Destroy(first);
  EXPECT_NE(raw_.Ask(create).id(), first);
  for (const auto kind : kEveryKind) {
    raw_.Destroy(raw_.objects.*kind);
    ExpectRefusedAs(kind, raw_.objects.*kind);
    EXPECT_TRUE(Fails(Code::kInvalidArgument, [&] { raw_.Destroy(raw_.objects.*kind); }));
  }
  EXPECT_TRUE(Serves(server_.backend()));
}

TEST_F(Protocol, APostThatIsRefusedFailsItsQueue) {
  Ids spoilt = raw_.objects;
  spoilt.buffer = RawSession(server_.port()).objects.buffer;
  raw_.client.Post(RawSession::SampleOn(spoilt, "submit").request);
  RawSession::Sample wait = RawSession::SampleOn(raw_.objects, "wait");
  wait.request.set_after(1);
  wait.request.mutable_wait()->set_ticket(1);
  wait.request.mutable_wait()->set_timeout_ns(DAVIT_FOREVER);
  EXPECT_TRUE(Fails(Code::kInvalidArgument, [&] { raw_.Ask(wait); }));
}

TEST_F(Protocol, ARangeOutsideItsBufferIsRefused) {
  for (const uint64_t offset : {uint64_t{1}, UINT64_MAX}) {
    RawSession::Sample read = RawSession::SampleOn(raw_.objects, "read");
    RawSession::Sample write = RawSession::SampleOn(raw_.objects, "write");
    read.request.mutable_read()->mutable_range()->set_offset(offset);
    write.request.mutable_write()->mutable_range()->set_offset(offset);
    EXPECT_TRUE(ErrorOf([&] { raw_.Ask(read); }));
    EXPECT_EQ(raw_.client.payload(), "");
    EXPECT_TRUE(ErrorOf([&] { raw_.Ask(write); }));
  }
  ExpectServed(raw_);
}

TEST_F(Protocol, APayloadOfTheWrongSizeIsRefused) {
  for (RawSession::Sample sample : RawSession::SamplesOn(raw_.objects)) {
    if (sample.payload.empty()) continue;
    for (const size_t size : {sample.payload.size() - 4, sample.payload.size() + 4}) {
      sample.payload.resize(size);
      EXPECT_TRUE(Fails(Code::kInvalidArgument, [&] { raw_.Ask(sample); })) << sample.name;
    }
  }
  ExpectServed(raw_);
}

TEST_F(Protocol, ARefusalComesOnlyOnceItsWholeRequestHas) {
  wire::Request write = RawSession::SampleOn(raw_.objects, "write").request;
  write.mutable_write()->set_queue(raw_.objects.buffer);
  wire::Frame first;
  first.set_head_bytes(write.ByteSizeLong());
  first.set_payload_bytes(1);
  first.set_data(write.SerializeAsString());
  raw_.client.SendMessage(first.SerializeAsString());
  wire::Frame rest;
  rest.set_data("too long");
  EXPECT_TRUE(Fails(Code::kInvalidArgument,
                    [&] { raw_.client.AskWithMessage(rest.SerializeAsString()); }, {"more data"}));
  ExpectServed(raw_);
}

TEST_F(Protocol, AnOversizedMessageIsRefused) {
  const auto write_in_one_message = [&](uint64_t bytes) {
    RawSession::Sample create = RawSession::SampleOn(raw_.objects, "create_buffer");
    create.request.mutable_create_buffer()->set_bytes(bytes);
    wire::Request write = RawSession::SampleOn(raw_.objects, "write").request;
    write.mutable_write()->mutable_range()->set_buffer(raw_.Ask(create).id());
    write.mutable_write()->mutable_range()->set_size(bytes);
    wire::Frame frame;
    frame.set_head_bytes(write.ByteSizeLong());
    frame.set_payload_bytes(bytes);
    frame.set_data(write.SerializeAsString() + std::string(bytes, 'x'));
    raw_.client.AskWithMessage(frame.SerializeAsString());
  };
  write_in_one_message(63 << 10);
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { write_in_one_message(64 << 10); }));
  ExpectServed(raw_);
  EXPECT_TRUE(Serves(server_.backend()));
}

TEST_F(Protocol, ThePluginKeepsItsMessagesWithinTheLimit) {
  const Device device = Device::open(server_.backend());
  const Words words = RandomWords(100'000, 0);
  const Buffer buffer = device.create_buffer(Bytes(words).size);
  const Queue queue = device.create_queue();
  CommandList many;
  for (uint32_t index = 0; index < 5000; ++index) {
    many.fill(buffer.range(index * sizeof(uint32_t), 4), words[index]);
  }
  queue.write(buffer, words);
  queue.submit(many);
  EXPECT_EQ(queue.read<uint32_t>(buffer), words);
}

TEST_F(Protocol, NativeKernelsNeedTheServersConsent) {
  const Program ptx = Program::from_source(
      ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry idle() { ret; }", "k.ptx");
  const Program addresses = Program::from_source(R"(#version 450
      #extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Target { uint word; };
      layout(push_constant) uniform Parameters { Target target; };
      void main() { target.word = 1; })");
  const TestServer trusting({"--allow-native"});
  RawSession trusted(trusting.port());
  const Device device = Device::open(server_.backend());
  for (const Program& program : {ptx, addresses, ScaleProgram()}) {
    const bool unchecked = program.raw() == ScaleProgram().raw();
    const auto create_in = [&](RawSession& session) {
      const uint32_t flags = unchecked ? DAVIT_PIPELINE_UNCHECKED : 0;
      session.client.Ask(session.PipelineRequest(program, flags), program.code());
    };
    EXPECT_TRUE(Fails(Code::kPermissionDenied, [&] { create_in(raw_); }, {"--allow-native"}));
    EXPECT_NO_THROW(create_in(trusted));
    EXPECT_TRUE(ErrorOf([&] { device.create_pipeline(program, {.unchecked = unchecked}); }));
  }
  for (const char* name : kNativeCapabilities) EXPECT_FALSE(device.has(name)) << name;
  EXPECT_EQ(raw_.Ask(RawSession::SampleOn(raw_.objects, "create_buffer")).address(), 0U);

  // NVRTC would read the server's files.
  wire::Request cuda = trusted.PipelineRequest(ptx);
  cuda.mutable_create_pipeline()->mutable_pipeline()->mutable_code()->set_format(DAVIT_FORMAT_CUDA);
  EXPECT_TRUE(ErrorOf([&] { trusted.client.Ask(cuda, ptx.code()); }));
}

TEST_F(Protocol, AProgramThatIsNotWhatItsHashSaysIsRefusedAndNotKept) {
  wire::Request request = raw_.PipelineRequest(SpinProgram());
  std::string other(static_cast<const char*>(SpinProgram().code().data), SpinProgram().code().size);
  other[8] ^= 1;  // In the generator's number, so that it stays valid.
  EXPECT_TRUE(ErrorOf([&] { raw_.client.Ask(request, Bytes(other)); }));
  request.mutable_create_pipeline()->mutable_pipeline()->clear_attached();
  EXPECT_EQ(raw_.client.Ask(request).missing_size(), 1);
}

TEST_F(Protocol, AVersionThatTheServerLacksIsRefused) {
  const uint32_t next = kNewestVersion + 1;
  EXPECT_TRUE(Fails(Code::kFailedPrecondition,
                    [&] { RawClient(server_.port()).Greet(next, next + 1); },
                    {"version", std::to_string(kNewestVersion), std::to_string(next)}));
  EXPECT_EQ(RawClient(server_.port()).Greet(kOldestVersion, next).version(), kNewestVersion);
}

}  // namespace
}  // namespace davit::remote
