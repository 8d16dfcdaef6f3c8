// Requests with one field spoilt are answered, and never end the worker.

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/raw_session.h"

namespace davit::remote {
namespace {

// Of an encoded message: a number, or bytes, which may be a message in turn.
struct WireField {
  bool is_bytes() const { return (tag & 7) == 2; }

  uint32_t tag = 0;
  uint64_t number = 0;
  std::string bytes;
};

// Empty if it is no message of such fields.
std::vector<WireField> FieldsOf(const std::string& message) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  std::vector<WireField> fields;
  while (!input.ExpectAtEnd()) {
    WireField& field = fields.emplace_back(WireField{.tag = input.ReadTag()});
    if (field.tag < 8 || (field.tag & 5) != 0 || !input.ReadVarint64(&field.number)) return {};
    if (!field.is_bytes()) continue;
    if (field.number > message.size()) return {};
    if (!input.ReadString(&field.bytes, static_cast<int>(field.number))) return {};
  }
  return fields;
}

std::string MessageOf(const std::vector<WireField>& fields) {
  std::string message;
  const auto append = [&](uint64_t number) {
    for (; number >= 0x80; number >>= 7) message += static_cast<char>(number | 0x80);
    message += static_cast<char>(number);
  };
  for (const WireField& field : fields) {
    append(field.tag);
    append(field.is_bytes() ? field.bytes.size() : field.number);
    message += field.bytes;
  }
  return message;
}

uint64_t OddNumber(uint64_t old, std::mt19937& random) {
  const std::array<uint64_t, 6> choices = {
      random() % 8, old + 1, old - 1, uint64_t{1} << random() % 64, UINT64_MAX >> random() % 64,
      UINT64_MAX};
  return choices[random() % choices.size()];
}

std::string Mutated(std::string message, std::mt19937& random) {
  std::vector<WireField> fields = FieldsOf(message);
  if (fields.empty()) {
    if (!message.empty()) message[random() % message.size()] = static_cast<char>(random());
    return message;
  }
  const auto field = fields.begin() + static_cast<int>(random() % fields.size());
  const auto other_tag = static_cast<uint32_t>((1 + random() % 15) << 3);
  switch (random() % 16) {
    case 0:
      fields.erase(field);
      break;
    case 1:
      fields.emplace_back(*field);
      break;
    case 2:
      field->tag = other_tag | (field->tag & 7);
      break;
    case 3:
    case 4:
      fields.push_back({.tag = other_tag, .number = OddNumber(0, random)});
      break;
    default:
      field->number = OddNumber(field->number, random);
      field->bytes = Mutated(field->bytes, random);
  }
  return MessageOf(fields);
}

bool IsLong(const wire::LaunchPlan& launch) {
  return launch.element_count() > 1 << 16 || launch.fixpoint_iterations() > 16 ||
         std::ranges::any_of(launch.grid(), [](uint64_t size) { return size > 16; });
}

// Whether it may rightly take long, or take away what later requests need.
bool IsUnfit(const std::string& head) {
  wire::Request request;
  if (!request.ParseFromString(head)) return false;
  const auto has_long = [](const auto& parts) {
    return std::ranges::any_of(parts, [](const auto& part) { return IsLong(part.launch()); });
  };
  return request.after() != 0 || request.has_destroy() || has_long(request.submit().commands()) ||
         has_long(request.dispatch().items()) || has_long(request.update_list().updates());
}

TEST_F(RemoteTest, MutatedRequestsNeverEndTheWorker) {
  const TestServer server({"--max-memory", "16MiB"});
  RawSession raw(server.port());
  const pid_t worker = server.OnlyWorker();
  const std::vector<RawSession::Sample> samples = RawSession::SamplesOn(raw.objects);
  std::mt19937 random(1);
  int served = 0;
  int refused = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const RawSession::Sample& sample = samples[trial % samples.size()];
    const std::string head = Mutated(sample.request.SerializeAsString(), random);
    if (IsUnfit(head)) continue;
    wire::Frame frame;
    frame.set_head_bytes(head.size());
    frame.set_payload_bytes(sample.payload.size());
    frame.set_data(head + sample.payload);
    uint64_t made = 0;
    const std::optional<Error> error =
        ErrorOf([&] { made = raw.client.AskWithMessage(frame.SerializeAsString()).id(); });
    if (made != 0) raw.Destroy(made);
    ++(error ? refused : served);
    const bool is_fault = error && (error->code() == Code::kInternal ||
                                    error->code() == Code::kDeadlineExceeded || !IsAlive(worker));
    ASSERT_FALSE(is_fault) << "trial " << trial << ", of " << sample.name << ": " << error->what();
  }
  EXPECT_GT(served, 100);
  EXPECT_GT(refused, 500);
  raw.Ask(RawSession::SampleOn(raw.objects, "dispatch"));
  const Words expected = Scaled(Words(RawSession::kBufferBytes / 4, 0x78787878), 3);
  EXPECT_TRUE(std::ranges::equal(Bytes(raw.client.payload()).span(), Bytes(expected).span()));
  EXPECT_EQ(server.OnlyWorker(), worker);
}

}  // namespace
}  // namespace davit::remote
