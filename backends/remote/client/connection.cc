#include "backends/remote/client/connection.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <new>

#include "backends/remote/client/process.h"
#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

constexpr uint64_t kMostReplyBytes = 16 << 20;
// A server may allow more, but each holds buffers.
constexpr uint32_t kMostLanes = 256;

}  // namespace

Connection::Shared Connection::Share(const Settings& settings) {
  struct Registry {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<Connection>> connections;
  };
  StartNetworking();
  static Registry* const registry = std::make_unique<Registry>().release();
  std::shared_ptr<Connection> known;  // Its end may take time, so it outlives the lock.
  std::shared_ptr<Connection> connection;
  {
    const std::scoped_lock lock(registry->mutex);
    std::erase_if(registry->connections, [](const auto& each) { return each.second.expired(); });
    std::weak_ptr<Connection>& entry = registry->connections[settings.Key()];
    known = entry.lock();
    const bool is_sound = known != nullptr && !known->is_lost() && !known->is_spoiled_;
    connection = is_sound ? known : std::make_shared<Connection>(settings);
    entry = connection;
  }
  connection->Open();
  return {.connection = connection, .is_new = connection != known};
}

void Connection::Open() {
  const std::scoped_lock lock(open_mutex_);
  if (refusal_) throw Error(*refusal_);
  if (posts_) return;
  try {
    welcome_ = channel_.Greet();
  } catch (const Error& error) {
    is_spoiled_ = true;
    refusal_ = error;
    throw;
  }
  welcome_.set_max_lanes(std::min(welcome_.max_lanes(), kMostLanes));
  lanes_.reserve(welcome_.max_lanes());
  free_lanes_.reserve(welcome_.max_lanes());
  posts_.emplace(channel_, kPostMethod, welcome_.max_message_bytes());
}

Connection::~Connection() {
  lanes_.clear();
  if (posts_) posts_->stream.Close();
}

void Connection::Distrust(const std::string& reason) {
  throw channel_.Lose("the server broke the protocol: " + reason);
}

template <typename Use>
auto Connection::OnLane(Use use) {
  try {
    return use();
  } catch (const BrokenStream& error) {
    throw channel_.Lose(error.what());
  } catch (const std::bad_alloc&) {
    throw channel_.Lose("the host ran out of memory within a request");
  }
}

void Connection::Post(const wire::Request& request, Traffic& traffic) {
  const std::scoped_lock lock(post_mutex_);
  OnLane([&] {
    posts_->framer.Send(request);
    posts_->stream.Flush();
  });
  ++post_count_;
  ++traffic.posts;
  traffic.bytes_sent += request.GetCachedSize();
}

wire::Reply Connection::Ask(wire::Request& request, Traffic& traffic,
                            std::span<const DavitBytes> payload) {
  Exchange exchange(*this, traffic, request, payload);
  exchange.ExpectPayload(0);
  return std::move(exchange.reply());
}

Connection::LongHold::LongHold(Connection& connection) : connection_(connection) {
  const std::scoped_lock lock(connection.lane_mutex_);
  is_granted_ = connection.long_holds_ < connection.welcome_.max_lanes() / 2;
  if (is_granted_) ++connection.long_holds_;
}

Connection::LongHold::~LongHold() {
  const std::scoped_lock lock(connection_.lane_mutex_);
  if (is_granted_) --connection_.long_holds_;
}

// Whoever holds a lane finds a loss within the time-out, so this wait needs none of its own.
Connection::Lane& Connection::TakeLane() {
  ThrowIfLost();
  std::unique_lock lock(lane_mutex_);
  const uint64_t turn = lanes_asked_++;
  lane_freed_.wait(lock, [&] { return turn < lanes_returned_ + welcome_.max_lanes(); });
  if (!free_lanes_.empty()) {
    Lane& lane = *free_lanes_.back();
    free_lanes_.pop_back();
    return lane;
  }
  try {
    return *lanes_.emplace_back(
        std::make_unique<Lane>(channel_, kConverseMethod, welcome_.max_message_bytes()));
  } catch (const std::bad_alloc&) {
    ++lanes_returned_;
    lane_freed_.notify_all();
    throw;
  }
}

void Connection::GiveBack(Lane& lane) {
  const std::scoped_lock lock(lane_mutex_);
  free_lanes_.push_back(&lane);
  ++lanes_returned_;
  lane_freed_.notify_all();
}

Exchange::Exchange(Connection& connection, Traffic& traffic, wire::Request& request,
                   std::span<const DavitBytes> payload)
    : connection_(connection), traffic_(traffic), lane_(&connection.TakeLane(), {&connection}) {
  request.set_after(connection.post_count_);
  connection.OnLane([&] {
    lane_->framer.Skip();  // What an exchange that failed has left.
    lane_->framer.Send(request, payload);
  });
  uint64_t bytes = request.GetCachedSize();
  for (const DavitBytes& part : payload) bytes += part.size;
  traffic.bytes_sent += bytes;
  ++traffic.round_trips;
  ReceiveReply();
}

void Exchange::ReceiveReply() {
  connection_.OnLane([&] { lane_->framer.Receive(reply_, kMostReplyBytes); });
  traffic_.bytes_received += reply_.ByteSizeLong();
  if (!reply_.printed().empty()) {
    std::fwrite(reply_.printed().data(), 1, reply_.printed().size(), stdout);
    std::fflush(stdout);
  }
  if (reply_.failure().code() == DAVIT_ABORTED) connection_.is_spoiled_ = true;
}

void Exchange::ThrowIfFailed() const {
  if (reply_.has_failure()) throw Decode(reply_.failure());
}

void Exchange::ExpectPayload(uint64_t bytes) {
  ThrowIfFailed();
  if (payload_bytes() == bytes) return;
  connection_.Distrust("a reply has " + std::to_string(payload_bytes()) + " bytes, not " +
                       std::to_string(bytes));
}

void Exchange::Read(DavitMutableBytes target) {
  if (connection_.OnLane([&] { return lane_->framer.Read(target); })) {
    traffic_.bytes_received += target.size;
    return;
  }
  ReceiveReply();
  ThrowIfFailed();
  connection_.Distrust("a reply was withdrawn for no failure");
}

}  // namespace davit::remote::client
