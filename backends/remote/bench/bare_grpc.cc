#include "backends/remote/bench/bare_grpc.h"

#include <grpcpp/grpcpp.h>
#include <malloc.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "backends/remote/tests/test_server.h"
#include "bare.grpc.pb.h"

namespace davit::remote {
namespace {

using bare::Nothing;
using bare::Piece;

constexpr int kLargestMessage = 16 << 20;

void RequireSuccess(bool succeeded) {
  if (!succeeded) throw std::runtime_error("a bare gRPC call failed");
}

template <typename Stream>
void SendChunks(Stream& stream, const bare::Order& order, std::span<const char> bytes,
                Piece& piece) {
  for (uint64_t offset = 0; offset < bytes.size(); offset += order.chunk_bytes()) {
    const uint64_t size = std::min(order.chunk_bytes(), bytes.size() - offset);
    if (order.delivers() || offset == 0) piece.mutable_chunk()->assign(&bytes[offset], size);
    RequireSuccess(stream.Write(piece));
  }
}

template <typename Stream>
void ReceiveChunks(Stream& stream, const bare::Order& order, std::span<char> bytes, Piece& piece) {
  for (uint64_t offset = 0; offset < bytes.size(); offset += piece.chunk().size()) {
    RequireSuccess(stream.Read(&piece));
    if (order.delivers()) piece.chunk().copy(&bytes[offset], bytes.size() - offset);
  }
}

class BlockingCalls final : public bare::Calls::Service {
  grpc::Status Call(grpc::ServerContext*, const Nothing*, Nothing*) override { return {}; }
};

class BlockingStreams final : public bare::Streams::Service {
  grpc::Status Echo(grpc::ServerContext*,
                    grpc::ServerReaderWriter<Nothing, Nothing>* stream) override {
    for (Nothing nothing; stream->Read(&nothing);) stream->Write(nothing);
    return {};
  }

  grpc::Status Move(grpc::ServerContext*, grpc::ServerReaderWriter<Piece, Piece>* stream) override {
    std::vector<char> array;
    Piece piece;
    for (Piece request; stream->Read(&request);) {
      const bare::Order& order = request.order();
      array.resize(order.bytes());
      if (order.uploads()) {
        ReceiveChunks(*stream, order, array, piece);
        stream->Write(Piece());
      } else {
        SendChunks(*stream, order, array, piece);
      }
    }
    return {};
  }
};

struct PendingCall {
  PendingCall(bare::Calls::AsyncService& service, grpc::ServerCompletionQueue& queue) {
    service.RequestCall(&context, &nothing, &writer, &queue, &queue, this);
  }

  grpc::ServerContext context;
  grpc::ServerAsyncResponseWriter<Nothing> writer{&context};
  Nothing nothing;
  bool is_answered = false;
};

// A second call is always posted, so none waits for the last one's end.
void AnswerCalls(bare::Calls::AsyncService& service, grpc::ServerCompletionQueue& queue) {
  std::vector<std::unique_ptr<PendingCall>> calls;
  while (calls.size() < 2) calls.push_back(std::make_unique<PendingCall>(service, queue));
  void* tag = nullptr;
  for (bool succeeded = false; queue.Next(&tag, &succeeded);) {
    std::unique_ptr<PendingCall>& call = calls[calls[0].get() == tag ? 0 : 1];
    if (call->is_answered) {
      call = std::make_unique<PendingCall>(service, queue);
    } else {
      call->is_answered = true;
      call->writer.Finish(call->nothing, grpc::Status::OK, tag);
    }
  }
}

std::shared_ptr<grpc::Channel> BareChannel(int port) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  return grpc::CreateCustomChannel("ipv4:" + LoopbackAddress(port),
                                   grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

void ServeBareGrpc(Threading threading) {
  // As in davit-serve, freed chunks are kept for reuse.
  mallopt(M_MMAP_THRESHOLD, kLargestMessage / 2);
  mallopt(M_TRIM_THRESHOLD, kLargestMessage);
  BlockingCalls calls;
  BlockingStreams streams;
  bare::Calls::AsyncService queued_calls;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(LoopbackAddress(0), grpc::InsecureServerCredentials(), &port);
  builder.SetMaxReceiveMessageSize(kLargestMessage);
  builder.AddChannelArgument(GRPC_ARG_MINIMAL_STACK, 1);
  if (threading == Threading::kBlocking) {
    builder.RegisterService(&calls).RegisterService(&streams);
  } else {
    queue = builder.RegisterService(&queued_calls).AddCompletionQueue();
  }
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  RequireSuccess(server != nullptr);
  std::cout << port << std::endl;
  if (queue) AnswerCalls(queued_calls, *queue);
  server->Wait();
}

struct BareClient::State {
  explicit State(const std::shared_ptr<grpc::Channel>& channel)
      : calls(channel), streams(channel) {}

  bare::Calls::Stub calls;
  bare::Streams::Stub streams;
  grpc::ClientContext echo_context;
  grpc::ClientContext move_context;
  std::unique_ptr<grpc::ClientReaderWriter<Nothing, Nothing>> echo;
  std::unique_ptr<grpc::ClientReaderWriter<Piece, Piece>> move;
  Piece piece;
};

BareClient::BareClient(int port) : state_(std::make_unique<State>(BareChannel(port))) {}
BareClient::~BareClient() = default;

void BareClient::Call() {
  grpc::ClientContext context;
  Nothing nothing;
  RequireSuccess(state_->calls.Call(&context, nothing, &nothing).ok());
}

void BareClient::Echo() {
  if (!state_->echo) state_->echo = state_->streams.Echo(&state_->echo_context);
  Nothing nothing;
  RequireSuccess(state_->echo->Write(nothing) && state_->echo->Read(&nothing));
}

void BareClient::Move(const BareTransfer& transfer, std::span<char> bytes) {
  if (!state_->move) state_->move = state_->streams.Move(&state_->move_context);
  auto& stream = *state_->move;
  Piece request;
  bare::Order& order = *request.mutable_order();
  order.set_uploads(transfer.uploads);
  order.set_delivers(transfer.delivers);
  order.set_bytes(bytes.size());
  order.set_chunk_bytes(transfer.chunk_bytes);
  RequireSuccess(stream.Write(request));
  if (!transfer.uploads) return ReceiveChunks(stream, order, bytes, state_->piece);
  SendChunks(stream, order, bytes, state_->piece);
  RequireSuccess(stream.Read(&request));
}

}  // namespace davit::remote
