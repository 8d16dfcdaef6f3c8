// The calls that carry a client's data: writes, reads and dispatches.

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "backends/remote/server/call.h"

namespace davit::remote {
namespace {

// A write's pieces are gathered up to this size, since a copy to a GPU has a fixed cost too.
constexpr size_t kLeastDirectWrite = 32 << 10;
constexpr uint64_t kPayloadAlignment = alignof(std::max_align_t);

// Goes through a transfer's range in order, once the whole of it is known to be in its buffer.
class RangeCursor {
 public:
  RangeCursor(Call& call, const wire::Transfer& message)
      : queue_(call.session.objects.Find<ServedQueue>(message.queue())),
        rest_{.offset = message.range().offset(), .size = message.range().size()} {
    if (message.range().buffer() != 0) {
      buffer_ = call.session.objects.Find<ServedBuffer>(message.range().buffer());
      rest_.buffer = buffer_->handle;
    }
    const uint64_t bytes = buffer_ == nullptr ? 0 : buffer_->bytes;
    if (rest_.offset > bytes || rest_.size > bytes - rest_.offset) {
      throw Error(Code::kInvalidArgument, "a range of " + std::to_string(rest_.size) +
                                              " bytes at offset " + std::to_string(rest_.offset) +
                                              " does not fit its buffer of " +
                                              std::to_string(bytes) + " bytes");
    }
  }

  uint64_t left() const { return rest_.size; }

  void Write(std::string_view bytes) { Copy(Libdavit().queue_write, bytes.data(), bytes.size()); }
  void Read(char* target, uint64_t size) { Copy(Libdavit().queue_read, target, size); }

 private:
  template <typename Function, typename Memory>
  void Copy(Function function, Memory* memory, uint64_t size) {
    queue_->CheckUsable();
    const DavitBufferRange part = {rest_.buffer, rest_.offset, size};
    check(function(queue_->handle, &part, memory));
    rest_.offset += size;
    rest_.size -= size;
  }

  const std::shared_ptr<ServedQueue> queue_;
  std::shared_ptr<ServedBuffer> buffer_;
  DavitBufferRange rest_;
};

uint64_t PaddedForPayload(uint64_t bytes) {
  return (bytes + kPayloadAlignment - 1) / kPayloadAlignment * kPayloadAlignment;
}

}  // namespace

void ServeWrite(Call& call) {
  RangeCursor cursor(call, call.request.write());
  call.ExpectPayload(cursor.left());
  if (cursor.left() == 0) return cursor.Write({});
  std::string gathered;
  const auto flush = [&] {
    if (!gathered.empty()) cursor.Write(gathered);
    gathered.clear();
  };
  while (cursor.left() != 0) {
    const std::string_view piece = call.BorrowPayload();
    const uint64_t enough = std::min<uint64_t>(kLeastDirectWrite, cursor.left());
    if (piece.size() >= enough) {
      flush();
      cursor.Write(piece);
    } else if (gathered.append(piece).size() >= enough) {
      flush();
    }
  }
}

void ServeRead(Call& call) {
  RangeCursor cursor(call, call.request.read());
  const uint64_t total = cursor.left();
  const auto staged = std::make_unique_for_overwrite<char[]>(std::min(total, kChunkBytes));
  const auto read_next = [&] {
    const DavitBytes chunk = {staged.get(), std::min(cursor.left(), kChunkBytes)};
    cursor.Read(staged.get(), chunk.size);
    return chunk;
  };
  const DavitBytes first = read_next();
  call.SendReply(total, {&first, 1});
  while (cursor.left() != 0) call.framer.SendMore(read_next());
}

void ServeDispatch(Call& call) {
  const wire::Dispatch& message = call.request.dispatch();
  const auto device = call.session.objects.Find<ServedDevice>(message.device());
  const DecodedBatch batch = Decode(message, call, call.arena);
  call.ExpectPayload(batch.input_bytes);
  const uint64_t bytes = batch.input_bytes + batch.output_bytes;
  const Quota::Share share = call.session.TakeMemoryOn(*device, bytes, "a dispatch");
  // Zeros, whatever a backend leaves unwritten. Large blocks take no memory until they are touched.
  const uint64_t room =
      bytes + (batch.inputs.size() + batch.outputs.size() + 1) * kPayloadAlignment;
  const std::unique_ptr<char, void (*)(void*)> memory(static_cast<char*>(std::calloc(1, room)),
                                                      std::free);
  if (memory == nullptr) throw std::bad_alloc();
  char* next = memory.get();
  for (DavitBytes& input : batch.inputs) {
    call.ReadPayload({next, input.size});
    input.data = next;
    next += PaddedForPayload(input.size);
  }
  const std::span results(call.arena.Array<DavitBytes>(batch.outputs.size()), batch.outputs.size());
  for (size_t index = 0; index < results.size(); ++index) {
    batch.outputs[index].data = next;
    results[index] = {next, batch.outputs[index].size};
    next += PaddedForPayload(results[index].size);
  }
  check(Libdavit().dispatch(device->handle, batch.items.data(),
                            static_cast<uint32_t>(batch.items.size()), sizeof(DavitDispatch)));
  call.SendReply(batch.output_bytes, results);
}

}  // namespace davit::remote
