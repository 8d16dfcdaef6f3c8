#include "backends/remote/tests/raw_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>
#include <string_view>
#include <utility>

#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/framer.h"
#include "backends/remote/protocol/grpc_transport.h"
#include "backends/remote/tests/test_server.h"

namespace davit::remote {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

grpc::ClientContext* Prepared(grpc::ClientContext& context, const std::string& token) {
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(kPatienceSeconds));
  if (!token.empty()) context.AddMetadata(kTokenKey, kTokenPrefix + token);
  return &context;
}

Error ErrorFrom(const grpc::Status& status) {
  return {status.ok() ? Code::kAborted : static_cast<Code>(status.error_code()),
          status.error_message()};
}

}  // namespace

struct RawClient::Channel {
  std::shared_ptr<grpc::Channel> grpc;
};

struct RawClient::Stream {
  using Call = grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>;

  Stream(const Channel& channel, const char* method, const std::string& token)
      : call(grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
            channel.grpc.get(), RpcMethod(method, RpcMethod::BIDI_STREAMING),
            Prepared(context, token))) {}

  grpc::ClientContext context;
  std::unique_ptr<Call> call;
  GrpcTransport<Call> transport{*call};
  Framer framer{transport, 64 << 10};
};

RawClient::RawClient(int port) : channel_(std::make_unique<Channel>()) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel_->grpc = grpc::CreateCustomChannel("ipv4:" + LoopbackAddress(port),
                                             grpc::InsecureChannelCredentials(), arguments);
}

RawClient::~RawClient() = default;

wire::Welcome RawClient::Greet(uint32_t oldest, uint32_t newest) {
  wire::Greeting greeting;
  greeting.set_oldest_version(oldest);
  greeting.set_newest_version(newest);
  const grpc::Slice request(greeting.SerializeAsString());
  grpc::ClientContext context;
  ByteBuffer reply;
  const grpc::Status status = grpc::internal::BlockingUnaryCall<ByteBuffer, ByteBuffer>(
      channel_->grpc.get(), RpcMethod(kGreetMethod, RpcMethod::NORMAL_RPC),
      Prepared(context, token_), ByteBuffer(&request, 1), &reply);
  if (!status.ok()) throw ErrorFrom(status);
  grpc::Slice bytes;
  wire::Welcome welcome;
  if (!reply.DumpToSingleSlice(&bytes).ok() ||
      !welcome.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()))) {
    throw Error(Code::kDataLoss, "the welcome is malformed");
  }
  posts_ = std::make_unique<Stream>(*channel_, kPostMethod, token_);
  return welcome;
}

void RawClient::Post(const wire::Request& request) { posts_->framer.Send(request); }

wire::Reply RawClient::Ask(const wire::Request& request, DavitBytes payload) {
  try {
    Lane().framer.Send(request, {&payload, 1});
  } catch (const BrokenStream&) {  // NOLINT(bugprone-empty-catch): its status says why.
  }
  return ReadReply();
}

void RawClient::SendMessage(const std::string& message) {
  const grpc::Slice bytes(message);
  Lane().call->Write(ByteBuffer(&bytes, 1));
}

wire::Reply RawClient::AskWithMessage(const std::string& message) {
  SendMessage(message);
  return ReadReply();
}

RawClient::Stream& RawClient::Lane() {
  if (!lane_) lane_ = std::make_unique<Stream>(*channel_, kConverseMethod, token_);
  return *lane_;
}

wire::Reply RawClient::ReadReply() {
  wire::Reply reply;
  if (!lane_->framer.Receive(reply)) throw ErrorFrom(std::exchange(lane_, nullptr)->call->Finish());
  payload_.clear();
  for (std::string_view piece; !(piece = lane_->framer.Borrow()).empty();) payload_ += piece;
  if (reply.has_failure()) throw Decode(reply.failure());
  return reply;
}

}  // namespace davit::remote
