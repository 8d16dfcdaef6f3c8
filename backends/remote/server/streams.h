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
  void AwaitPosts(uint64_t count);

  Session& session_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::atomic<uint64_t> posts_served_ = 0;
  std::atomic<uint64_t> least_awaited_ =
      UINT64_MAX;  // So that lanes are woken only when one can go.
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_STREAMS_H_
