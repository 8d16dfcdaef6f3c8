#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <string>
#include <vector>

#include "backends/remote/protocol/address.h"
#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/framer.h"
#include "backends/remote/protocol/secrets.h"

namespace davit::remote {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Address, TakesNamesAndBothKindsOfNumber) {
  for (const char* text : {"gpu-box.lab:7341", "10.0.0.5:0", "[2001:db8::1]:65535"}) {
    EXPECT_EQ(Address::Parse(text).ToString(), text);
    EXPECT_FALSE(Address::Parse(text).IsLoopback()) << text;
  }
  for (const char* text : {"localhost:1", "127.9.0.1:1", "[::1]:1"}) {
    EXPECT_TRUE(Address::Parse(text).IsLoopback()) << text;
  }
  EXPECT_FALSE(Address::Parse("127.0.0.1.example.org:1").IsLoopback());
}

TEST(Address, RefusesAllElse) {
  for (const char* text : {"", "box", "box:", ":1", "box:65536", "box:-1", "box:1x", "::1:1",
                           "[::1]", "[box]:1", "unix:/tmp/socket:1", "a/b:1", "a,b:1", "a b:1"}) {
    EXPECT_THAT([&] { Address::Parse(text); }, ThrowsMessage<Error>(HasSubstr("HOST:PORT")))
        << text;
  }
}

TEST(Secrets, TheHashIsSha256) {
  EXPECT_EQ(Sha256({"abc", 3}).substr(0, 8), "\xba\x78\x16\xbf\x8f\x01\xcf\xea");
}

TEST(Secrets, ATokenIsOneVisibleWord) {
  EXPECT_EQ(CheckToken(" s3cret\n", "file"), "s3cret");
  for (const char* text : {"", "\n", "two words", "caf\xc3\xa9"}) {
    EXPECT_THROW(CheckToken(text, "file"), Error) << text;
  }
  EXPECT_TRUE(TokensMatch("s3cret", "s3cret"));
  EXPECT_FALSE(TokensMatch("s3cre", "s3cret"));
}

// Gives each message back in pieces of seven bytes.
class Loop : public Transport {
 public:
  void Send(std::span<const std::string_view> pieces) override {
    messages.emplace_back();
    for (const std::string_view piece : pieces) messages.back() += piece;
  }

  bool Receive(std::vector<std::string_view>& pieces) override {
    if (messages.empty()) return false;
    current_ = messages.front();
    messages.pop_front();
    for (size_t start = 0; start < current_.size(); start += 7) {
      pieces.push_back(std::string_view(current_).substr(start, 7));
    }
    return true;
  }

  std::deque<std::string> messages;

 private:
  std::string current_;
};

class Framing : public testing::Test {
 protected:
  static std::string Noise(size_t size, uint32_t seed) {
    std::mt19937 random(seed);
    std::string text(size, '\0');
    for (char& letter : text) letter = static_cast<char>(random());
    return text;
  }

  static wire::Reply Printing(const std::string& text) {
    wire::Reply reply;
    reply.set_printed(text);
    return reply;
  }

  void AddFrame(uint64_t head_bytes, uint64_t payload_bytes, const std::string& data) {
    wire::Frame frame;
    frame.set_head_bytes(head_bytes);
    frame.set_payload_bytes(payload_bytes);
    frame.set_data(data);
    loop_.messages.push_back(frame.SerializeAsString());
  }

  Loop loop_;
  Framer framer_{loop_, kLeastMessageBytes};
  wire::Reply head_;
};

// Only counts what is sent to it.
class Tap final : public Loop {
 public:
  void Send(std::span<const std::string_view> /*pieces*/) override { ++sent; }

  void Add(const wire::Frame& frame) { messages.push_back(frame.SerializeAsString()); }

  uint64_t sent = 0;
};

TEST(Credit, ASenderStopsTwoCreditsAheadAndEachTakesItOneFurther) {
  const std::string payload(4 * kCreditBytes, 'x');
  const DavitBytes part = {payload.data(), payload.size()};
  wire::Frame credit;
  credit.set_credit(true);
  for (const uint64_t credits : {0, 1}) {
    Tap tap;
    if (credits != 0) tap.Add(credit);
    EXPECT_THROW(Framer(tap, kDefaultMessageBytes).Send(wire::Reply(), {&part, 1}), BrokenStream);
    EXPECT_EQ(tap.sent * kChunkBytes, (2 + credits) * kCreditBytes);
  }
}

TEST(Credit, AReceiverGivesJustThoseThatTheRunNeedsAndPassesOverStrayOnes) {
  for (const uint64_t extra : {0, 1}) {
    Tap tap;
    wire::Frame frame;
    frame.set_credit(true);
    tap.Add(frame);
    frame.Clear();
    frame.set_payload_bytes(2 * kCreditBytes + extra);
    tap.Add(frame);
    frame.Clear();
    frame.mutable_data()->assign(kCreditBytes, 'x');
    tap.Add(frame);
    Framer framer(tap, kDefaultMessageBytes);
    wire::Reply head;
    ASSERT_TRUE(framer.Receive(head));
    EXPECT_THROW(framer.Skip(), BrokenStream);
    EXPECT_EQ(tap.sent, extra);
  }
}

TEST_F(Framing, AnyHeadAndPayloadGoAsFramesWithinTheLimit) {
  for (const size_t head_size : {0, 10, 4027, 20'000}) {
    for (const size_t payload_size : {0, 1, 4030, 8060, 30'000}) {
      const wire::Reply sent = Printing(Noise(head_size, 1));
      const std::string payload = Noise(payload_size, 2);
      const size_t cut = payload_size / 3;
      const DavitBytes parts[] = {{payload.data(), cut}, {}, {&payload[cut], payload_size - cut}};
      framer_.Send(sent, parts);
      std::string data;
      for (const std::string& message : loop_.messages) {
        EXPECT_LE(message.size(), kLeastMessageBytes);
        wire::Frame frame;
        ASSERT_TRUE(frame.ParseFromString(message));
        EXPECT_EQ(frame.head_bytes(), data.empty() ? sent.ByteSizeLong() : 0);
        EXPECT_EQ(frame.payload_bytes(), data.empty() ? payload_size : 0);
        data += frame.data();
      }
      EXPECT_TRUE(data == sent.SerializeAsString() + payload);

      ASSERT_TRUE(framer_.Receive(head_));
      std::string received(framer_.payload_left(), '\0');
      ASSERT_TRUE(framer_.Read({received.data(), received.size()}));
      EXPECT_TRUE(head_.printed() == sent.printed() && received == payload);
      EXPECT_FALSE(framer_.Receive(head_));
    }
  }
}

TEST_F(Framing, AWithdrawnPayloadGivesWayToAnotherReply) {
  framer_.SendStart(Printing("first"), 100, {});
  framer_.SendMore({"abc", 3});
  framer_.Withdraw();
  framer_.Send(Printing("second"));
  ASSERT_TRUE(framer_.Receive(head_));
  char target[100];
  EXPECT_FALSE(framer_.Read({target, sizeof(target)}));
  ASSERT_TRUE(framer_.Receive(head_));
  EXPECT_EQ(head_.printed(), "second");
}

TEST_F(Framing, AHeadPastTheLimitIsSkippedAndTheStreamGoesOn) {
  framer_.Send(Printing(Noise(9000, 1)));
  framer_.Send(Printing("next"));
  EXPECT_THAT([&] { framer_.Receive(head_, 8000); }, ThrowsMessage<Error>(HasSubstr("8000")));
  ASSERT_TRUE(framer_.Receive(head_));
  EXPECT_EQ(head_.printed(), "next");
}

TEST_F(Framing, SizesThatLieBreakTheStream) {
  const auto expect_broken = [&] {
    Framer fresh(loop_, kLeastMessageBytes);
    EXPECT_THROW(while (fresh.Receive(head_)) fresh.Skip(), BrokenStream);
    loop_.messages.clear();
  };
  AddFrame(0, 2, "abc");
  expect_broken();
  AddFrame(0, 4, "abc");
  expect_broken();
  AddFrame(0, 4, "abc");
  AddFrame(0, 0, "de");
  expect_broken();
  AddFrame(0, 4, "abc");
  AddFrame(0, 1, "d");
  expect_broken();
  AddFrame(2, UINT64_MAX, "a");
  expect_broken();
  AddFrame(1, 0, "\xff");
  expect_broken();
}

TEST_F(Framing, DamagedFramesAreReadOrRefused) {
  std::mt19937 random(1);
  int refusals = 0;
  for (int round = 0; round < 2000; ++round) {
    Loop loop;
    Framer framer(loop, kLeastMessageBytes);
    const DavitBytes payload = {"payload", 7};
    framer.Send(Printing("head"), {&payload, 1});
    std::string& message = loop.messages.front();
    message[random() % message.size()] = static_cast<char>(random());
    try {
      ASSERT_TRUE(framer.Receive(head_));
      EXPECT_LE(framer.Borrow().size(), 7U);
    } catch (const Error&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 200);
}

class NoObjects final : public Resolver {
  DavitBuffer FindBuffer(uint64_t /*id*/) override { return nullptr; }
  DavitPipeline FindPipeline(uint64_t /*id*/) override { return nullptr; }
  DavitList FindList(uint64_t /*id*/) override { return nullptr; }
  DavitWait FindTicket(uint64_t /*queue*/, uint64_t /*ticket*/) override { return {}; }
};

TEST(Decoding, RefusesWhatWouldOverrun) {
  Arena arena;
  wire::LaunchPlan launch;
  launch.mutable_grid()->Resize(4, 1);
  EXPECT_THROW(Decode(launch, arena), Error);

  NoObjects resolver;
  wire::Dispatch batch;
  batch.add_items()->add_output_bytes(2);
  batch.add_items()->add_output_bytes(UINT64_MAX);
  EXPECT_THROW(Decode(batch, resolver, arena), Error);

  wire::PipelineDesc pipeline;
  pipeline.mutable_code()->mutable_program()->set_sha256("hash");
  pipeline.mutable_code()->mutable_program()->set_bytes(5);
  EXPECT_THROW(Decode(pipeline, {}, arena), Error);
  EXPECT_THROW(Decode(pipeline, {{"hash", {"abc", 3}}}, arena), Error);
}

TEST(Decoding, AFailureIsNeverASuccess) {
  wire::Failure failure;
  for (const uint32_t code : {0U, 17U, UINT32_MAX}) {
    failure.set_code(code);
    EXPECT_EQ(Decode(failure).code(), Code::kUnknown);
  }
}

}  // namespace
}  // namespace davit::remote
