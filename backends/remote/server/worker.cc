#include "backends/remote/server/worker.h"

#include <fcntl.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/grpc_transport.h"
#include "backends/remote/protocol/secrets.h"
#include "backends/remote/protocol/terms.h"
#include "backends/remote/server/log.h"
#include "backends/remote/server/streams.h"

namespace davit::remote {
namespace {

using ServerStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

constexpr uint32_t kMostLanes = 256;
constexpr std::chrono::milliseconds kPauseAfterWrongToken(100);
// How long the last status has to reach a client that does not hang up.
constexpr int kLingerAfterEndMs = 100;
constexpr int kLingerAfterFailureMs = 2000;

grpc::Status StatusOf(const Error& error) {
  return {static_cast<grpc::StatusCode>(error.code()), error.what()};
}

wire::Greeting GreetingIn(const grpc::ByteBuffer& message) {
  grpc::Slice whole;
  wire::Greeting greeting;
  if (!message.DumpToSingleSlice(&whole).ok() ||
      !greeting.ParseFromArray(whole.begin(), static_cast<int>(whole.size()))) {
    throw Error(Code::kInvalidArgument, "the message is no Greeting");
  }
  return greeting;
}

grpc::ByteBuffer AsByteBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

class RemoteService final : public grpc::Service {
 public:
  RemoteService(const WorkerSetting& setting, const Accepted& accepted)
      : setting_(setting),
        accepted_(accepted),
        session_(setting.options, setting.backend, setting.programs),
        streams_(session_),
        ended_(eventfd(0, EFD_CLOEXEC)) {
    if (!ended_) ThrowSystemError("cannot make an event");
    AddUnary(kGreetMethod, &RemoteService::Greet);
    AddUnary(kPingMethod, &RemoteService::Ping);
    AddStream(kPostMethod, &RemoteService::Post);
    AddStream(kConverseMethod, &RemoteService::Converse);
  }

  void AwaitEnd(int socket) const {
    std::array<pollfd, 2> events = {pollfd{.fd = socket, .events = POLLRDHUP},
                                    pollfd{.fd = ended_.get(), .events = POLLIN}};
    TEMP_FAILURE_RETRY(poll(events.data(), events.size(), -1));
    poll(events.data(), 1, linger_ms_);
  }

 private:
  using Unary = std::string (RemoteService::*)(grpc::ServerContext&, const grpc::ByteBuffer&);

  template <typename Action>
  static grpc::Status Guarded(Action action) {
    try {
      action();
      return grpc::Status::OK;
    } catch (const Error& error) {
      return StatusOf(error);
    } catch (const std::exception& error) {
      return {grpc::StatusCode::INTERNAL, error.what()};
    }
  }

  // gRPC owns what AddMethod is given.
  void Add(const char* name, grpc::internal::RpcMethod::RpcType type,
           std::unique_ptr<grpc::internal::MethodHandler> handler) {
    AddMethod(std::make_unique<grpc::internal::RpcServiceMethod>(name, type, handler.release())
                  .release());
  }

  void AddUnary(const char* name, Unary serve) {
    using Handler =
        grpc::internal::RpcMethodHandler<RemoteService, grpc::ByteBuffer, grpc::ByteBuffer>;
    const auto run = [serve](RemoteService* service, grpc::ServerContext* context,
                             const grpc::ByteBuffer* request, grpc::ByteBuffer* reply) {
      return Guarded([&] { *reply = AsByteBuffer((service->*serve)(*context, *request)); });
    };
    Add(name, grpc::internal::RpcMethod::NORMAL_RPC, std::make_unique<Handler>(run, this));
  }

  void AddStream(const char* name, void (RemoteService::*serve)(Framer&)) {
    using Handler =
        grpc::internal::BidiStreamingHandler<RemoteService, grpc::ByteBuffer, grpc::ByteBuffer>;
    const auto run = [serve](RemoteService* service, grpc::ServerContext* context,
                             ServerStream* stream) {
      return Guarded([&] {
        service->CheckGreeted(*context);
        GrpcTransport<ServerStream> transport(*stream);
        Framer framer(transport, service->setting_.options.max_message);
        (service->*serve)(framer);
      });
    };
    Add(name, grpc::internal::RpcMethod::BIDI_STREAMING, std::make_unique<Handler>(run, this));
  }

  // Null if the call has the token. The words are for the log too.
  const char* FaultOfToken(const grpc::ServerContext& context) const {
    if (setting_.secrets.token.empty()) return nullptr;
    const auto found = context.client_metadata().find(kTokenKey);
    if (found == context.client_metadata().end()) return "the server needs a token";
    const std::string_view given(found->second.data(), found->second.size());
    const std::string_view prefix = kTokenPrefix;
    const bool matches = given.starts_with(prefix) &&
                         TokensMatch(given.substr(prefix.size()), setting_.secrets.token);
    return matches ? nullptr : "the token is wrong";
  }

  [[noreturn]] static void RefuseToken(const char* fault) {
    throw Error(Code::kUnauthenticated,
                std::string(fault) +
                    "; set DAVIT_REMOTE_TOKEN or DAVIT_REMOTE_TOKEN_FILE to the server's token");
  }

  void CheckGreeted(const grpc::ServerContext& context) const {
    if (!is_admitted_) {
      throw Error(
          setting_.secrets.token.empty() ? Code::kFailedPrecondition : Code::kUnauthenticated,
          "the connection has not been admitted; call Greet first");
    }
    if (const char* fault = FaultOfToken(context)) RefuseToken(fault);
  }

  void LogFirstRefusal(const std::string& reason) {
    if (!std::exchange(has_logged_refusal_, true)) Log(accepted_.name + ": refused, as " + reason);
  }

  uint32_t AgreeOnVersion(const wire::Greeting& greeting) {
    const uint32_t version = std::min(greeting.newest_version(), kNewestVersion);
    if (version >= std::max(greeting.oldest_version(), kOldestVersion)) return version;
    const std::string reason =
        "the client speaks versions " + std::to_string(greeting.oldest_version()) + " to " +
        std::to_string(greeting.newest_version()) + " of the protocol, and the server " +
        std::to_string(kOldestVersion) + " to " + std::to_string(kNewestVersion);
    LogFirstRefusal(reason);
    throw Error(Code::kFailedPrecondition, reason + "; update the older Davit");
  }

  std::string Greet(grpc::ServerContext& context, const grpc::ByteBuffer& request) {
    const std::lock_guard lock(greeting_);
    if (const char* fault = FaultOfToken(context)) {
      LogFirstRefusal(fault);
      std::this_thread::sleep_for(kPauseAfterWrongToken);
      RefuseToken(fault);
    }
    const ServeOptions& options = setting_.options;
    wire::Welcome welcome;
    welcome.set_version(AgreeOnVersion(GreetingIn(request)));
    if (!std::exchange(has_asked_for_place_, true)) is_admitted_ = accepted_.TakePlace();
    if (!is_admitted_) {
      throw Error(Code::kResourceExhausted,
                  "the server is at its limit of " + std::to_string(options.max_connections) +
                      (options.max_connections == 1 ? " connection" : " connections") +
                      "; try again later, or raise davit serve's --max-connections");
    }
    welcome.set_davit_version(davit_version());
    welcome.set_max_message_bytes(options.max_message);
    welcome.set_max_memory_bytes(options.max_memory);
    welcome.set_max_lanes(kMostLanes);
    welcome.set_allows_native(options.allow_native);
    return welcome.SerializeAsString();
  }

  std::string Ping(grpc::ServerContext& context, const grpc::ByteBuffer& /*request*/) {
    CheckGreeted(context);
    return "";
  }

  void Post(Framer& framer) {
    if (has_posts_.exchange(true)) {
      throw Error(Code::kFailedPrecondition, "a connection has only one Post call");
    }
    try {
      streams_.ServePosts(framer);
    } catch (const std::exception&) {
      Log(accepted_.name + ": its stream of posts failed, which ends the connection");
      linger_ms_ = kLingerAfterFailureMs;
      eventfd_write(ended_.get(), 1);
      throw;
    }
    eventfd_write(ended_.get(), 1);
  }

  void Converse(Framer& framer) {
    const std::optional<Quota::Share> lane = lanes_.Take(1);
    if (!lane) {
      throw Error(Code::kResourceExhausted, "a connection has " + std::to_string(kMostLanes) +
                                                " lanes at most; wait for one to be free");
    }
    streams_.ServeLane(framer);
  }

  const WorkerSetting& setting_;
  const Accepted& accepted_;
  Session session_;
  Streams streams_;
  Quota lanes_{kMostLanes};

  std::mutex greeting_;  // For the next two.
  bool has_logged_refusal_ = false;
  bool has_asked_for_place_ = false;
  std::atomic<bool> is_admitted_ = false;
  std::atomic<bool> has_posts_ = false;

  FileDescriptor ended_;
  std::atomic<int> linger_ms_ = kLingerAfterEndMs;
};

// By TCP rather than by gRPC's pings, which a client that is idle or in a debugger does not answer.
void WatchForDeadPeer(int socket, std::chrono::milliseconds timeout) {
  const auto set = [socket](int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof(value));
  };
  const int milliseconds = static_cast<int>(timeout.count());
  const int interval = std::clamp(milliseconds / 3000, 1, 3600);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, interval);
  set(IPPROTO_TCP, TCP_KEEPINTVL, interval);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds);
}

// gRPC allocates anew for all that it sends and receives. By default the C library gives that back
// to the system each time, and every page of a transfer then costs a fault. Each arena keeps
// that much, so there are few.
void KeepFreedChunks() {
  mallopt(M_MMAP_THRESHOLD, 4 * kChunkBytes);
  mallopt(M_TRIM_THRESHOLD, 32 * kChunkBytes);
  mallopt(M_ARENA_MAX, 2);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const Secrets& secrets) {
  if (secrets.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({secrets.key, secrets.certificate});
  return grpc::SslServerCredentials(tls);
}

void ConfigureServer(grpc::ServerBuilder& builder, const ServeOptions& options) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(options.max_message));
  // A compressed message could grow past every limit.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // Each lane's thread may be pinging too.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             static_cast<int>(2 * kMostLanes + 16));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // A chunk then arrives in a few large pieces, which a write need not gather.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, static_cast<int>(2 * kChunkBytes));
}

}  // namespace

void ServeConnection(const WorkerSetting& setting, Accepted accepted) {
  KeepFreedChunks();
  WatchForDeadPeer(accepted.socket.get(), setting.options.timeout);
  // gRPC closes its own, and shuts the socket down first, which this one then shows.
  const FileDescriptor watched(fcntl(accepted.socket.get(), F_DUPFD_CLOEXEC, 0));
  if (!watched) ThrowSystemError("cannot watch the connection");
  RemoteService service(setting, accepted);
  grpc::ServerBuilder builder;
  ConfigureServer(builder, setting.options);
  builder.RegisterService(&service);
  const auto acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      CredentialsOf(setting.secrets));
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) throw std::runtime_error("gRPC did not start");
  grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
  connection.fd = accepted.socket.Release();
  acceptor->HandleNewConnection(&connection);
  service.AwaitEnd(watched.get());
  _exit(0);
}

}  // namespace davit::remote
