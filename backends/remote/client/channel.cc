#include "backends/remote/client/channel.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <algorithm>
#include <utility>

#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

// gRPC would gather a message before it checked its size, so this is what bounds the memory that a
// server can make the host hold.
constexpr size_t kMostBufferedBytes = 512 << 20;

grpc_arg IntegerArgument(const char* key, int64_t value) {
  return {GRPC_ARG_INTEGER, const_cast<char*>(key), {.integer = static_cast<int>(value)}};
}

grpc_channel* CreateChannel(const Settings& settings) {
  const Address& address = settings.address;
  const std::string scheme = address.IsIpv4() ? "ipv4:" : address.IsIpv6() ? "ipv6:" : "dns:///";
  const std::string target = scheme + address.ToString();
  grpc_resource_quota* const quota = grpc_resource_quota_create(nullptr);
  grpc_resource_quota_resize(quota, kMostBufferedBytes);
  grpc_arg arguments[] = {
      // Its own socket, which closes with it, straight to the address that was named.
      IntegerArgument(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
      IntegerArgument(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
      IntegerArgument(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
      IntegerArgument(GRPC_ARG_ENABLE_RETRIES, 0),
      IntegerArgument(GRPC_ARG_ENABLE_CHANNELZ, 0),
      IntegerArgument(GRPC_ARG_MINIMAL_STACK, 1),
      IntegerArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
      // Despite its name, this is how long an attempt to connect may take.
      IntegerArgument(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, settings.timeout.count() + 1000),
      {GRPC_ARG_POINTER,
       const_cast<char*>(GRPC_ARG_RESOURCE_QUOTA),
       {.pointer = {quota, grpc_resource_quota_arg_vtable()}}},
  };
  const grpc_channel_args all = {std::size(arguments), arguments};
  grpc_channel_credentials* const credentials =
      settings.roots
          ? grpc_ssl_credentials_create(settings.roots->empty() ? nullptr : settings.roots->c_str(),
                                        nullptr, nullptr, nullptr)
          : grpc_insecure_credentials_create();
  grpc_channel* const channel = grpc_channel_create(target.c_str(), credentials, &all);
  grpc_channel_credentials_release(credentials);
  grpc_resource_quota_unref(quota);
  return channel;
}

std::string InSeconds(std::chrono::milliseconds time) {
  std::string text = std::to_string(time.count() / 1000) + "." +
                     std::to_string(1000 + time.count() % 1000).substr(1);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + " s";
}

// Without the words that gRPC puts before every failure to connect.
std::string CauseIn(std::string text) {
  for (const std::string_view preamble :
       {"failed to connect to all addresses; last error: ", "UNKNOWN: ", "UNAVAILABLE: ",
        "INTERNAL: ", "ipv4:", "ipv6:", "Failed to connect to remote host: "}) {
    if (!text.starts_with(preamble)) continue;
    const size_t space = text.find(' ', preamble.size() - 1);  // An address runs on to one.
    if (space != std::string::npos) text.erase(0, space + 1);
  }
  return text;
}

std::string RemedyForNoConnection(const Settings& settings, std::string_view cause) {
  const auto mentions = [&](std::string_view word) {
    return cause.find(word) != std::string_view::npos;
  };
  if (mentions("DNS")) {
    return "Check the host's name. For one that DNS and /etc/hosts lack, such as NAME.local, set "
           "GRPC_DNS_RESOLVER=native.";
  }
  if (mentions("refused") || mentions("unreachable") || mentions("No route")) {
    return "Start `davit serve` there, and check that its --listen has this address.";
  }
  if (!settings.roots) {
    return "If the server uses TLS, set DAVIT_REMOTE_CA to its certificate. Otherwise it may be "
           "full, or not `davit serve`.";
  }
  return "Check that the server uses TLS, that DAVIT_REMOTE_CA has its certificate or its "
         "authority's, and that the certificate names \"" +
         settings.address.host + "\".";
}

bool IsSuccess(const Error& status) { return status.code() == Code{DAVIT_OK}; }

}  // namespace

Channel::Channel(Settings settings)
    : settings_(std::move(settings)), channel_(CreateChannel(settings_), grpc_channel_destroy) {}

Error Channel::ExplainRefusal(const Error& status) const {
  const std::string name = settings_.Name() + ": ";
  const std::string cause = CauseIn(status.what());
  switch (status.code()) {
    case Code::kUnauthenticated:
      return {status.code(),
              name + (settings_.token.empty() ? "the server needs a token" : "the token is wrong") +
                  ". Set DAVIT_REMOTE_TOKEN or DAVIT_REMOTE_TOKEN_FILE to the server's."};
    case Code::kFailedPrecondition:
    case Code::kPermissionDenied:
    case Code::kResourceExhausted:
      return {status.code(), name + cause};
    case Code::kUnimplemented:
      return {Code::kUnavailable, name + "that gRPC server is not `davit serve`; check the port"};
    default:
      return {Code::kUnavailable,
              name + "cannot connect (" + cause + "). " + RemedyForNoConnection(settings_, cause)};
  }
}

wire::Welcome Channel::Greet() {
  const Clock::time_point deadline = Clock::now() + settings_.timeout;
  wire::Greeting greeting;
  greeting.set_oldest_version(kOldestVersion);
  greeting.set_newest_version(kNewestVersion);
  Call call(channel_.get(), kGreetMethod, settings_.token);
  call.StartUnary(greeting.SerializeAsString());
  if (!call.Await(Call::kReceive, deadline) || !call.Await(Call::kEnd, deadline)) {
    throw Error(Code::kUnavailable,
                settings_.Name() + ": no answer came within " + InSeconds(settings_.timeout) +
                    ". Check that `davit serve` runs there and that no firewall is in the way, or "
                    "raise DAVIT_REMOTE_TIMEOUT.");
  }
  if (!IsSuccess(call.status())) throw ExplainRefusal(call.status());
  std::vector<std::string_view> pieces;
  call.Received(pieces);
  std::string encoded;
  for (const std::string_view piece : pieces) encoded += piece;
  wire::Welcome welcome;
  const bool is_readable = welcome.ParseFromString(encoded);
  if (is_readable && (welcome.version() < kOldestVersion || welcome.version() > kNewestVersion)) {
    throw Error(Code::kFailedPrecondition,
                settings_.Name() + ": the server speaks version " +
                    std::to_string(welcome.version()) + " of the protocol, and this client " +
                    std::to_string(kNewestVersion) + "; install the same Davit on both");
  }
  if (!is_readable || welcome.max_message_bytes() < kLeastMessageBytes ||
      welcome.max_lanes() == 0) {
    throw Error(Code::kUnavailable,
                settings_.Name() + ": the answer is not that of `davit serve`; check the port");
  }
  return welcome;
}

Error Channel::Lose(const std::string& cause) {
  const std::scoped_lock lock(loss_mutex_);
  if (!loss_) {
    loss_.emplace(Code::kAborted, settings_.Name() + ": the device is lost, because " + cause +
                                      ". Open the backend again once the server is back.");
    is_lost_.store(true, std::memory_order_release);
  }
  return *loss_;
}

void Channel::ThrowIfLost() {
  if (is_lost()) throw Lose("");
}

void Channel::Await(Call& call, Call::Operation operation) {
  const Clock::time_point since = Clock::now();
  const auto tick = std::min(settings_.timeout / 25, std::chrono::milliseconds(100));
  for (Clock::time_point now = since; !call.Await(operation, now + tick); now = Clock::now()) {
    ThrowIfLost();
    if (IsSilent(since)) {
      throw Lose("the server has not answered within " + InSeconds(settings_.timeout) +
                 " (raise DAVIT_REMOTE_TIMEOUT for a slow link)");
    }
  }
}

// gRPC's own keep-alive would not do: its ping, and the clock with it, waits behind a stuck write.
// Silence is timed from a ping, so that a host which was suspended does not blame the server.
bool Channel::IsSilent(Clock::time_point waiting_since) {
  const std::scoped_lock lock(ping_mutex_);
  const Clock::time_point now = Clock::now();
  if (ping_ && ping_->Await(Call::kEnd, now)) {
    const Error status = ping_->status();
    ping_.reset();
    if (IsSuccess(status) || status.code() == Code::kResourceExhausted) {
      answered_ = now;
      asked_.reset();
    }
  }
  if (!ping_ && now - std::max(waiting_since, answered_) >= settings_.timeout / 10) {
    ping_.emplace(channel_.get(), kPingMethod, settings_.token).StartUnary("");
    asked_ = asked_.value_or(now);
  }
  return asked_ && now - std::max(waiting_since, *asked_) >= settings_.timeout * 3 / 4;
}

Stream::Stream(Channel& channel, const char* method)
    : channel_(channel), call_(channel.channel_.get(), method, channel.settings_.token) {}

void Stream::Send(std::span<const std::string_view> pieces) {
  call_.Stage(pieces);
  Flush();
  call_.StartSend();
}

void Stream::Flush() {
  channel_.ThrowIfLost();
  channel_.Await(call_, Call::kSend);
  if (call_.send_failed()) ThrowEnd();
}

bool Stream::Receive(std::vector<std::string_view>& pieces) {
  channel_.ThrowIfLost();
  call_.StartReceive();
  channel_.Await(call_, Call::kReceive);
  if (!call_.Received(pieces)) ThrowEnd();
  return true;
}

void Stream::Close() {
  if (channel_.is_lost() || !call_.Await(Call::kSend, {})) return;
  call_.StartClose();
  call_.Await(Call::kEnd, Clock::now() + channel_.settings_.timeout / 10);
}

void Stream::ThrowEnd() {
  const bool has_status = call_.Await(Call::kEnd, Clock::now() + channel_.settings_.timeout / 10);
  const std::string cause = has_status ? CauseIn(call_.status().what()) : "";
  throw channel_.Lose("the connection has ended" + (cause.empty() ? "" : " (" + cause + ")"));
}

}  // namespace davit::remote::client
