// The socket to one server: the greeting, its streams, and whether the server is still there.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_CHANNEL_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_CHANNEL_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backends/remote/client/call.h"
#include "backends/remote/client/settings.h"
#include "backends/remote/protocol/framer.h"
#include "davit/error.hpp"
#include "remote.pb.h"

namespace davit::remote::client {

class Channel {
 public:
  // Connects to nothing yet.
  explicit Channel(Settings settings);

  const Settings& settings() const { return settings_; }

  // Connects within the time-out, or throws why not.
  wire::Welcome Greet();

  // Gives the channel up for good, unless it is lost already. Returns the error of the first loss.
  Error Lose(const std::string& cause);
  bool is_lost() const { return is_lost_.load(std::memory_order_acquire); }
  void ThrowIfLost();

 private:
  friend class Stream;

  // Waits as long as the server answers pings; else throws the loss.
  void Await(Call& call, Call::Operation operation);
  bool IsSilent(Clock::time_point waiting_since);
  Error ExplainRefusal(const Error& status) const;

  const Settings settings_;
  const std::unique_ptr<grpc_channel, void (*)(grpc_channel*)> channel_;

  std::mutex loss_mutex_;
  std::optional<Error> loss_;
  std::atomic<bool> is_lost_ = false;

  std::mutex ping_mutex_;  // For the rest.
  std::optional<Call> ping_;
  std::optional<Clock::time_point> asked_;  // When the first ping that has had no answer left.
  Clock::time_point answered_;
};

// Any failure loses the channel, and throws that.
class Stream final : public Transport {
 public:
  Stream(Channel& channel, const char* method);

  // The message may still be on its way afterwards, until a call of Receive or Flush.
  void Send(std::span<const std::string_view> pieces) override;
  bool Receive(std::vector<std::string_view>& pieces) override;
  void Flush();
  // Says that no more will be sent, and gives the server a moment to end the call.
  void Close();

 private:
  [[noreturn]] void ThrowEnd();

  Channel& channel_;
  Call call_;
};

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_CHANNEL_H_
