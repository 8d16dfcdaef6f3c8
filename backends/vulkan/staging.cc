#include "backends/vulkan/staging.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include "absl/time/time.h"
#include "base/checked.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

constexpr uint64_t kPieceBytes = 8 << 20;

// One transfer to or from `range`, in pieces that are numbered from zero.
class Relay {
 public:
  Relay(Queue& queue, Memory& memory, const backend::BufferRange& range)
      : queue_(queue), memory_(memory), range_(range) {}

  uint64_t pieces() const { return DivideRoundingUp(range_.size, kPieceBytes); }

  // The piece's host memory, once the last copy that used it has ended.
  absl::StatusOr<backend::BufferRange> Await(uint64_t piece) {
    Hand& hand = hands_.at(piece % 2);
    if (hand.buffer == nullptr) {
      DAVIT_ASSIGN_OR_RETURN(hand.buffer, memory_.Allocate(DAVIT_MEMORY_HOST, SizeOf(piece)));
    } else {
      DAVIT_RETURN_IF_ERROR(queue_.Wait(hand.ticket, absl::InfiniteDuration()).status());
    }
    return backend::BufferRange{.buffer = hand.buffer.get(), .size = SizeOf(piece)};
  }

  // Follows Await for the same piece.
  absl::Status Start(uint64_t piece, bool to_device) {
    Hand& hand = hands_.at(piece % 2);
    const backend::BufferRange near = {.buffer = hand.buffer.get(), .size = SizeOf(piece)};
    const backend::BufferRange far = {range_.buffer, range_.offset + (piece * kPieceBytes),
                                      near.size};
    const backend::Command copy =
        to_device ? backend::CopyCommand{near, far} : backend::CopyCommand{far, near};
    DAVIT_ASSIGN_OR_RETURN(hand.ticket, queue_.Submit({.commands = {&copy, 1}}));
    return absl::OkStatus();
  }

 private:
  struct Hand {
    std::shared_ptr<Buffer> buffer;
    DavitTicket ticket = 0;
  };

  uint64_t SizeOf(uint64_t piece) const {
    return std::min(kPieceBytes, range_.size - (piece * kPieceBytes));
  }

  Queue& queue_;
  Memory& memory_;
  const backend::BufferRange range_;
  std::array<Hand, 2> hands_;
};

bool NeedsRelay(const backend::BufferRange& range) {
  return range.size != 0 && range.buffer->memory() == DAVIT_MEMORY_DEVICE;
}

}  // namespace

absl::Status WriteThrough(Queue& queue, Memory& memory, const backend::BufferRange& target,
                          const std::byte* source) {
  // Earlier work may still be writing `source`, if that lies in a host buffer.
  DAVIT_RETURN_IF_ERROR(queue.Finish());
  if (!NeedsRelay(target)) {
    if (target.size != 0) std::memmove(HostBytesOf(target), source, target.size);
    return absl::OkStatus();
  }
  Relay relay(queue, memory, target);
  for (uint64_t piece = 0; piece < relay.pieces(); ++piece) {
    DAVIT_ASSIGN_OR_RETURN(const backend::BufferRange near, relay.Await(piece));
    std::memcpy(HostBytesOf(near), source + (piece * kPieceBytes), near.size);
    DAVIT_RETURN_IF_ERROR(relay.Start(piece, /*to_device=*/true));
  }
  return queue.Finish();
}

absl::Status ReadThrough(Queue& queue, Memory& memory, const backend::BufferRange& source,
                         std::byte* target) {
  if (!NeedsRelay(source)) {
    DAVIT_RETURN_IF_ERROR(queue.Finish());
    if (source.size != 0) std::memmove(target, HostBytesOf(source), source.size);
    return absl::OkStatus();
  }
  Relay relay(queue, memory, source);
  for (uint64_t piece = 0; piece <= relay.pieces(); ++piece) {
    if (piece < relay.pieces()) {
      DAVIT_RETURN_IF_ERROR(relay.Await(piece).status());
      DAVIT_RETURN_IF_ERROR(relay.Start(piece, /*to_device=*/false));
    }
    if (piece == 0) continue;
    DAVIT_ASSIGN_OR_RETURN(const backend::BufferRange near, relay.Await(piece - 1));
    std::memcpy(target + ((piece - 1) * kPieceBytes), HostBytesOf(near), near.size);
  }
  return absl::OkStatus();
}

}  // namespace davit::vulkan
