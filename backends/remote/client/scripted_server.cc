#include "backends/remote/client/scripted_server.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>

#include <chrono>
#include <utility>

#include "backends/remote/protocol/grpc_transport.h"
#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

using ServedStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

wire::Reply UsualReply(const wire::Request& request) {
  wire::Reply reply;
  reply.set_id(1);
  reply.set_value(1);
  if (!request.has_open_backend()) return reply;
  wire::DeviceInfo& device = *reply.mutable_backend()->add_devices();
  device.set_name("scripted");
  device.add_capabilities(DAVIT_CAP_BUILTIN_KERNELS);
  device.set_max_buffer_bytes(1 << 30);
  device.set_max_bindings(1);
  device.set_max_workgroup_invocations(1);
  device.mutable_max_workgroup_size()->Resize(3, 1);
  device.mutable_max_grid()->Resize(3, 1);
  return reply;
}

void AnswerOnce(ServedStream& stream, const std::string& answer) {
  grpc::ByteBuffer request;
  const grpc::Slice slice(answer);
  if (stream.Read(&request)) stream.Write(grpc::ByteBuffer(&slice, 1));
}

void Converse(ServedStream& stream, const ScriptedServer::Script& script) {
  GrpcTransport transport(stream);
  Framer framer(transport, kDefaultMessageBytes);
  try {
    for (wire::Request request; framer.Receive(request);) {
      framer.Skip();
      wire::Reply reply = UsualReply(request);
      if (script(request, reply, framer)) framer.Send(reply);
    }
  } catch (const BrokenStream&) {
    return;  // The client has given up, or the script has.
  }
}

}  // namespace

class ScriptedServer::Service : public grpc::Service {
 public:
  void Add(const char* name, const std::function<void(ServedStream&)>& serve) {
    using Handler =
        grpc::internal::BidiStreamingHandler<Service, grpc::ByteBuffer, grpc::ByteBuffer>;
    const auto handle = [serve](Service*, grpc::ServerContext*, ServedStream* stream) {
      serve(*stream);
      return grpc::Status::OK;
    };
    AddMethod(std::make_unique<grpc::internal::RpcServiceMethod>(
                  name, grpc::internal::RpcMethod::BIDI_STREAMING,
                  std::make_unique<Handler>(handle, this).release())
                  .release());
  }

  std::unique_ptr<grpc::Server> server;
};

wire::Welcome ScriptedServer::UsualWelcome() {
  wire::Welcome welcome;
  welcome.set_version(kNewestVersion);
  welcome.set_max_message_bytes(kDefaultMessageBytes);
  welcome.set_max_lanes(8);
  return welcome;
}

ScriptedServer::ScriptedServer(Script script, const wire::Welcome& welcome)
    : service_(std::make_unique<Service>()) {
  service_->Add(kGreetMethod, [answer = welcome.SerializeAsString()](ServedStream& stream) {
    AnswerOnce(stream, answer);
  });
  service_->Add(kPingMethod, [](ServedStream& stream) { AnswerOnce(stream, ""); });
  service_->Add(kPostMethod, [](ServedStream& stream) {
    for (grpc::ByteBuffer message; stream.Read(&message);) message.Clear();
  });
  service_->Add(kConverseMethod,
                [kept = std::move(script)](ServedStream& stream) { Converse(stream, kept); });
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.SetMaxReceiveMessageSize(static_cast<int>(welcome.max_message_bytes()));
  service_->server = builder.RegisterService(service_.get()).BuildAndStart();
  backend_ = "remote:127.0.0.1:" + std::to_string(port);
}

ScriptedServer::~ScriptedServer() { service_->server->Shutdown(std::chrono::system_clock::now()); }

}  // namespace davit::remote::client
