// Requests and replies, with their payloads, as Frame messages on a stream.
//
// Frames are written and read by hand, so a payload goes between the host's memory and the
// transport's without passing through protobuf.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_FRAMER_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_FRAMER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/remote/protocol/terms.h"
#include "davit/abi_base.h"
#include "davit/error.hpp"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace davit::remote {

// The stream has ended too soon, or its peer broke the rules. Nothing more can be read from it.
class BrokenStream : public Error {
 public:
  using Error::Error;
};

// One gRPC stream.
class Transport {
 public:
  virtual ~Transport() = default;

  // Sends the pieces, which are borrowed for the call, as one message. Throws if the stream has
  // ended.
  virtual void Send(std::span<const std::string_view> pieces) = 0;
  // Appends the next message's pieces, which live until the next call of this. False at the end.
  virtual bool Receive(std::vector<std::string_view>& pieces) = 0;
};

// For one thread at a time.
class Framer {
 public:
  using Head = google::protobuf::MessageLite;

  // `max_message_bytes` is the server's limit, and at least kLeastMessageBytes.
  Framer(Transport& transport, uint64_t max_message_bytes);

  // Sends a head with its whole payload.
  void Send(const Head& head, std::span<const DavitBytes> payload = {});
  // The same, where `start` is only the first of `payload_bytes`. SendMore brings the rest, unless
  // Withdraw gives up on it. After that, send the reply that takes its place.
  void SendStart(const Head& head, uint64_t payload_bytes, std::span<const DavitBytes> start);
  void SendMore(DavitBytes bytes);
  void Withdraw();

  // False if the stream has ended. It first skips what is left of the last payload. A head past the
  // limit is skipped with its payload, and throws a kResourceExhausted that is no BrokenStream.
  bool Receive(Head& head, uint64_t max_head_bytes = kMaxHeadBytes);
  // What has not been taken of the payload. It is the peer's word: check it before you allocate.
  uint64_t payload_left() const { return left_; }
  // Up to `most` more bytes of the payload, in the transport's memory, until the next call that
  // receives. Empty at the payload's end, or if it was withdrawn.
  std::string_view Borrow(uint64_t most = UINT64_MAX);
  // False if the payload ended or was withdrawn before `target` was full.
  [[nodiscard]] bool Read(DavitMutableBytes target);
  void Skip();

 private:
  struct FrameFields;

  void SendFrames(std::string_view sizes, std::span<const DavitBytes> payload);
  void SendFlag(uint8_t tag);
  bool NextFrame(FrameFields& fields);
  FrameFields FrameWithinRun();
  void AwaitCredit();
  void GrantCredit();

  Transport& transport_;
  const uint64_t chunk_bytes_;

  std::string head_out_;
  std::vector<std::string_view> outgoing_;
  uint64_t sendable_ = 0;  // Before another credit.

  std::vector<std::string_view> message_;
  std::vector<std::string_view> data_;  // The frame's, from `next_` on.
  size_t next_ = 0;
  uint64_t left_ = 0;        // Of the head and the payload.
  uint64_t uncredited_ = 0;  // The end of those, which the peer may not send yet.
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_FRAMER_H_
