// A Transport over one of gRPC's blocking C++ streams of ByteBuffers.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_GRPC_TRANSPORT_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_GRPC_TRANSPORT_H_

#include <grpcpp/support/byte_buffer.h>

#include <algorithm>
#include <vector>

#include "backends/remote/protocol/framer.h"

namespace davit::remote {

// `Stream` is a grpc::ServerReaderWriter or a grpc::ClientReaderWriter.
template <typename Stream>
class GrpcTransport final : public Transport {
 public:
  explicit GrpcTransport(Stream& stream) : stream_(stream) {}

  // It copies, since gRPC may hold the slices of a write that failed for as long as it likes.
  void Send(std::span<const std::string_view> pieces) override {
    size_t size = 0;
    for (const std::string_view piece : pieces) size += piece.size();
    const grpc::Slice slice(size);
    auto* next = const_cast<uint8_t*>(slice.begin());
    for (const std::string_view piece : pieces) {
      next = std::copy_n(reinterpret_cast<const uint8_t*>(piece.data()), piece.size(), next);
    }
    if (!stream_.Write(grpc::ByteBuffer(&slice, 1))) {
      throw BrokenStream(Code::kAborted, "the stream has ended");
    }
  }

  bool Receive(std::vector<std::string_view>& pieces) override {
    slices_.clear();
    grpc::ByteBuffer message;
    if (!stream_.Read(&message) || !message.Dump(&slices_).ok()) return false;
    for (const grpc::Slice& slice : slices_) {
      pieces.emplace_back(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
    return true;
  }

 private:
  Stream& stream_;
  std::vector<grpc::Slice> slices_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_GRPC_TRANSPORT_H_
