#include "backends/remote/protocol/framer.h"

#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <cstring>

namespace davit::remote {
namespace {

// A tag is a field's number, then three bits for its form.
enum FieldForm : uint8_t { kVarint = 0, kEightBytes = 1, kDelimited = 2, kFourBytes = 5 };
constexpr uint8_t kHeadBytesTag = 1 << 3 | kVarint;
constexpr uint8_t kPayloadBytesTag = 2 << 3 | kVarint;
constexpr uint8_t kDataTag = 3 << 3 | kDelimited;
constexpr uint8_t kWithdrawnTag = 4 << 3 | kVarint;
constexpr uint8_t kCreditTag = 5 << 3 | kVarint;
constexpr uint64_t kFirstCreditBytes = 2 * kCreditBytes;
constexpr size_t kMostPrefixBytes = 33;  // Three tags, each with a number.

[[noreturn]] void RefuseFrame(const char* reason) {
  throw BrokenStream(Code::kInvalidArgument, std::string("the protocol was broken: ") + reason);
}

// What comes before a frame's data.
class FramePrefix {
 public:
  void Add(uint8_t tag, uint64_t value) {
    bytes_[size_++] = static_cast<char>(tag);
    for (; value >= 0x80; value >>= 7) bytes_[size_++] = static_cast<char>(value | 0x80);
    bytes_[size_++] = static_cast<char>(value);
  }
  std::string_view view() const { return {bytes_, size_}; }

 private:
  char bytes_[kMostPrefixBytes];
  size_t size_ = 0;
};

// Consumes a message that lies in pieces.
class PieceCursor {
 public:
  explicit PieceCursor(std::span<std::string_view> pieces) : pieces_(pieces) {}

  bool AtEnd() {
    while (!pieces_.empty() && pieces_.front().empty()) pieces_ = pieces_.subspan(1);
    return pieces_.empty();
  }

  uint64_t TakeNumber() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(TakeSome(1).front());
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    RefuseFrame("a frame has a number that does not end");
  }

  // With null, the bytes are dropped.
  void Take(uint64_t count, std::vector<std::string_view>* taken) {
    while (count != 0) {
      const std::string_view piece = TakeSome(count);
      if (taken != nullptr) taken->push_back(piece);
      count -= piece.size();
    }
  }

  void SkipField(uint64_t tag) {
    switch (tag & 7) {
      case kVarint:
        TakeNumber();
        return;
      case kEightBytes:
        return Take(8, nullptr);
      case kDelimited:
        return Take(TakeNumber(), nullptr);
      case kFourBytes:
        return Take(4, nullptr);
      default:
        RefuseFrame("a message is no Frame");
    }
  }

 private:
  std::string_view TakeSome(uint64_t most) {
    if (AtEnd()) RefuseFrame("a frame ends within a field");
    const std::string_view piece = pieces_.front().substr(0, most);
    pieces_.front().remove_prefix(piece.size());
    return piece;
  }

  std::span<std::string_view> pieces_;
};

}  // namespace

struct Framer::FrameFields {
  uint64_t head_bytes = 0;
  uint64_t payload_bytes = 0;
  uint64_t data_bytes = 0;
  bool withdrawn = false;
  bool credit = false;
};

Framer::Framer(Transport& transport, uint64_t max_message_bytes)
    : transport_(transport),
      chunk_bytes_(std::min(kChunkBytes, max_message_bytes - 2 * kMostPrefixBytes)) {}

void Framer::Send(const Head& head, std::span<const DavitBytes> payload) {
  uint64_t payload_bytes = 0;
  for (const DavitBytes& part : payload) payload_bytes += part.size;
  SendStart(head, payload_bytes, payload);
}

void Framer::SendStart(const Head& head, uint64_t payload_bytes,
                       std::span<const DavitBytes> start) {
  const size_t head_bytes = head.ByteSizeLong();
  if (head_bytes > kMaxHeadBytes) {
    throw Error(Code::kResourceExhausted, "describing the call takes " +
                                              std::to_string(head_bytes) +
                                              " bytes, past the limit of 256 MiB; split it");
  }
  head_out_.resize(head_bytes);
  head.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(head_out_.data()));
  FramePrefix sizes;
  if (head_bytes != 0) sizes.Add(kHeadBytesTag, head_bytes);
  if (payload_bytes != 0) sizes.Add(kPayloadBytesTag, payload_bytes);
  sendable_ = kFirstCreditBytes;
  SendFrames(sizes.view(), start);
}

void Framer::SendMore(DavitBytes bytes) {
  if (bytes.size != 0) SendFrames({}, {&bytes, 1});
}

// Sends `head_out_` first, and leaves it empty.
void Framer::SendFrames(std::string_view sizes, std::span<const DavitBytes> payload) {
  std::string_view part = head_out_;
  const auto has_more = [&] {
    for (; part.empty() && !payload.empty(); payload = payload.subspan(1)) {
      part = {static_cast<const char*>(payload.front().data), payload.front().size};
    }
    return !part.empty();
  };
  do {
    outgoing_.assign({sizes, {}});
    uint64_t data_bytes = 0;
    while (data_bytes < chunk_bytes_ && has_more()) {
      const size_t count = outgoing_.emplace_back(part.substr(0, chunk_bytes_ - data_bytes)).size();
      part.remove_prefix(count);
      data_bytes += count;
    }
    FramePrefix length;
    length.Add(kDataTag, data_bytes);
    outgoing_[1] = length.view();
    while (data_bytes > sendable_) AwaitCredit();
    sendable_ -= data_bytes;
    transport_.Send(outgoing_);
    sizes = {};
  } while (has_more());
  head_out_.clear();
  if (head_out_.capacity() > kChunkBytes) head_out_.shrink_to_fit();
}

void Framer::Withdraw() { SendFlag(kWithdrawnTag); }

void Framer::SendFlag(uint8_t tag) {
  FramePrefix frame;
  frame.Add(tag, 1);
  const std::string_view piece = frame.view();
  transport_.Send({&piece, 1});
}

Framer::FrameFields Framer::FrameWithinRun() {
  FrameFields fields;
  if (!NextFrame(fields)) {
    throw BrokenStream(Code::kAborted, "the stream ended within a request or a reply");
  }
  return fields;
}

void Framer::AwaitCredit() {
  if (!FrameWithinRun().credit) RefuseFrame("a frame came where a credit was due");
  sendable_ += kCreditBytes;
}

void Framer::GrantCredit() {
  while (uncredited_ != 0 && left_ - std::min(left_, uncredited_) <= kCreditBytes) {
    uncredited_ -= std::min(uncredited_, kCreditBytes);
    SendFlag(kCreditTag);
  }
}

bool Framer::NextFrame(FrameFields& fields) {
  message_.clear();
  data_.clear();
  next_ = 0;
  if (!transport_.Receive(message_)) return false;
  for (PieceCursor cursor(message_); !cursor.AtEnd();) {
    const uint64_t tag = cursor.TakeNumber();
    if (tag == kHeadBytesTag) {
      fields.head_bytes = cursor.TakeNumber();
    } else if (tag == kPayloadBytesTag) {
      fields.payload_bytes = cursor.TakeNumber();
    } else if (tag == kWithdrawnTag) {
      fields.withdrawn = cursor.TakeNumber() != 0;
    } else if (tag == kCreditTag) {
      fields.credit = cursor.TakeNumber() != 0;
    } else if (tag == kDataTag) {
      data_.clear();
      fields.data_bytes = cursor.TakeNumber();
      cursor.Take(fields.data_bytes, &data_);
    } else {
      cursor.SkipField(tag);
    }
  }
  if (fields.credit &&
      (fields.withdrawn || (fields.head_bytes | fields.payload_bytes | fields.data_bytes) != 0)) {
    RefuseFrame("a credit is not alone in its frame");
  }
  return true;
}

bool Framer::Receive(Head& head, uint64_t max_head_bytes) {
  Skip();
  FrameFields first;
  do {  // A run that was withdrawn may leave credits behind.
    first = {};
    if (!NextFrame(first)) return false;
  } while (first.credit);
  if (first.withdrawn) RefuseFrame("a frame withdraws nothing");
  if (first.payload_bytes > UINT64_MAX - first.head_bytes) RefuseFrame("a frame's sizes overflow");
  left_ = first.head_bytes + first.payload_bytes;
  uncredited_ = left_ - std::min(left_, kFirstCreditBytes);
  if (first.data_bytes > left_) RefuseFrame("a frame has more data than was announced");
  max_head_bytes = std::min(max_head_bytes, kMaxHeadBytes);
  if (first.head_bytes > max_head_bytes) {
    Skip();
    throw Error(Code::kResourceExhausted,
                "describing the call takes " + std::to_string(first.head_bytes) +
                    " bytes, past the limit of " + std::to_string(max_head_bytes) + "; split it");
  }
  std::string_view encoded = Borrow(first.head_bytes);
  std::string gathered;
  if (encoded.size() < first.head_bytes) {
    for (gathered = encoded; gathered.size() < first.head_bytes; gathered += encoded) {
      encoded = Borrow(first.head_bytes - gathered.size());
      if (encoded.empty()) RefuseFrame("a head was withdrawn");
    }
    encoded = gathered;
  }
  if (!head.ParseFromArray(encoded.data(), static_cast<int>(encoded.size()))) {
    RefuseFrame("a head cannot be decoded");
  }
  return true;
}

std::string_view Framer::Borrow(uint64_t most) {
  if (left_ == 0 || most == 0) return {};
  if (next_ == data_.size()) {
    GrantCredit();
    const FrameFields fields = FrameWithinRun();
    if (fields.withdrawn) {
      left_ = 0;
      return {};
    }
    if (fields.head_bytes != 0 || fields.payload_bytes != 0 || fields.data_bytes == 0) {
      RefuseFrame("a payload is shorter than was announced");
    }
    if (fields.data_bytes > left_) RefuseFrame("a frame has more data than was announced");
  }
  const std::string_view piece = data_[next_].substr(0, most);
  data_[next_].remove_prefix(piece.size());
  if (data_[next_].empty()) ++next_;
  left_ -= piece.size();
  return piece;
}

bool Framer::Read(DavitMutableBytes target) {
  for (uint64_t filled = 0; filled < target.size;) {
    const std::string_view piece = Borrow(target.size - filled);
    if (piece.empty()) return false;
    std::memcpy(static_cast<char*>(target.data) + filled, piece.data(), piece.size());
    filled += piece.size();
  }
  return true;
}

void Framer::Skip() {
  while (left_ != 0) Borrow();
}

}  // namespace davit::remote
