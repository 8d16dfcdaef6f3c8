// Serves a connection's two kinds of stream.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_STREAMS_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_STREAMS_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "backends/remote/protocol/framer.h"
#include "backends/remote/server/session.h"

namespace davit::remote {

class Streams {
 public:
  explicit Streams(Session& session) : session_(session) {}

  // These return when the stream ends. They throw what ends it instead: a broken rule, or on the
  // stream of posts, a failure that no queue can carry.
  void ServeLane(Framer& framer);
  void ServePosts(Framer& framer);

 private:
  // Waits for the posts that come before it, and takes that time from a `wait`'s time-out. False if
  // that ran out before its ticket's submission was served: the empty reply is then the answer.
  bool AwaitTurn(wire::Request& request);

  Session& session_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::atomic<uint64_t> posts_served_ = 0;
  // So that lanes are woken only when one can go.
  std::atomic<uint64_t> least_awaited_ = UINT64_MAX;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_STREAMS_H_
