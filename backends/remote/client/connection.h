// Requests to one server's worker, from any number of threads.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_CONNECTION_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_CONNECTION_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/remote/client/channel.h"
#include "backends/remote/client/settings.h"
#include "backends/remote/protocol/framer.h"
#include "remote.pb.h"

namespace davit::remote::client {

// What some requests have cost. The bytes are those of heads and payloads.
struct Traffic {
  std::atomic<uint64_t> round_trips = 0;
  std::atomic<uint64_t> posts = 0;
  std::atomic<uint64_t> bytes_sent = 0;
  std::atomic<uint64_t> bytes_received = 0;
  std::atomic<uint64_t> programs_sent = 0;
};

class Connection {
 public:
  struct Shared {
    std::shared_ptr<Connection> connection;
    bool is_new;
  };

  // Gives the process's connection for these settings, and makes one unless it has a sound one.
  static Shared Share(const Settings& settings);

  explicit Connection(const Settings& settings) : channel_(settings) {}
  ~Connection();

  // Returns once the request has left. Every later request is served after it.
  void Post(const wire::Request& request, Traffic& traffic);
  // For a reply with no payload. Throws its failure.
  wire::Reply Ask(wire::Request& request, Traffic& traffic,
                  std::span<const DavitBytes> payload = {});

  // Leave to hold a lane for long. At most half of the lanes are held so, which leaves the rest to
  // the calls that such a wait may depend on.
  class LongHold {
   public:
    explicit LongHold(Connection& connection);
    LongHold(const LongHold&) = delete;
    LongHold& operator=(const LongHold&) = delete;
    ~LongHold();

    bool is_granted() const { return is_granted_; }

   private:
    Connection& connection_;
    bool is_granted_ = false;
  };

  void ThrowIfLost() { channel_.ThrowIfLost(); }
  bool is_lost() const { return channel_.is_lost(); }
  // Loses the connection, since nothing that such a server says can be trusted.
  [[noreturn]] void Distrust(const std::string& reason);

 private:
  friend class Exchange;

  struct Lane {
    Lane(Channel& channel, const char* method, uint64_t max_message_bytes)
        : stream(channel, method), framer(stream, max_message_bytes) {}

    Stream stream;
    Framer framer;
  };

  void Open();
  Lane& TakeLane();
  void GiveBack(Lane& lane);
  // Runs `use`, which uses a lane. A failure that leaves the lane out of step loses the connection.
  template <typename Use>
  auto OnLane(Use use);

  Channel channel_;
  // A worker whose device is lost stays so, and a new backend handle should get another.
  std::atomic<bool> is_spoiled_ = false;

  std::mutex open_mutex_;  // Until Open returns, for these two and `posts_`.
  std::optional<Error> refusal_;
  wire::Welcome welcome_;

  std::mutex post_mutex_;
  std::optional<Lane> posts_;
  std::atomic<uint64_t> post_count_ = 0;

  std::mutex lane_mutex_;  // For the rest.
  std::condition_variable lane_freed_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> free_lanes_;
  // Threads get lanes in the order in which they asked.
  uint64_t lanes_asked_ = 0;
  uint64_t lanes_returned_ = 0;
  uint32_t long_holds_ = 0;
};

// A request and its reply. It holds a lane, from which the reply's payload is read.
class Exchange {
 public:
  Exchange(Connection& connection, Traffic& traffic, wire::Request& request,
           std::span<const DavitBytes> payload = {});

  wire::Reply& reply() { return reply_; }
  void ThrowIfFailed() const;

  uint64_t payload_bytes() const { return lane_->framer.payload_left(); }
  // Throws the reply's failure; and loses the connection unless the payload is that long.
  void ExpectPayload(uint64_t bytes);
  // Takes the next part of the payload. Throws the failure for which the server withdrew it.
  void Read(DavitMutableBytes target);

 private:
  struct LaneReturn {
    void operator()(Connection::Lane* lane) const { connection->GiveBack(*lane); }
    Connection* connection;
  };

  void ReceiveReply();

  Connection& connection_;
  Traffic& traffic_;
  const std::unique_ptr<Connection::Lane, LaneReturn> lane_;
  wire::Reply reply_;
};

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_CONNECTION_H_
