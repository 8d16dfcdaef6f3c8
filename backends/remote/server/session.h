// All that one connection's client has, and how much it may have.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SESSION_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SESSION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "backends/remote/server/objects.h"
#include "backends/remote/server/options.h"
#include "backends/remote/server/print_capture.h"
#include "backends/remote/server/program_store.h"
#include "backends/remote/server/quota.h"
#include "backends/remote/server/served_device.h"
#include "backends/remote/server/served_queue.h"

namespace davit::remote {

// It lasts until its process ends, which is what frees the objects that are left.
class Session {
 public:
  Session(const ServeOptions& given, std::string backend_name, ProgramStore& store);

  // Each of these throws kResourceExhausted, naming the limit.
  template <typename Kind>
  std::shared_ptr<Kind> Make(std::shared_ptr<Served> parent) {
    auto object = std::make_shared<Kind>();
    object->parent = std::move(parent);
    object->count = TakeCount(Kind::kKind);
    return object;
  }
  Quota::Share TakeMemory(uint64_t bytes, const char* what);
  // The same, for memory that the backend may keep for reuse once it is freed.
  Quota::Share TakeMemoryOn(const ServedDevice& device, uint64_t bytes, const char* what);
  // For a submission of about that many bytes. Waits while too much work is queued.
  Quota::Share TakeBacklog(uint64_t weight);

  uint64_t AvailableMemory();
  // Of an encoded request, which takes many times that once it is decoded.
  uint64_t max_head_bytes() const;

  const ServeOptions& options;
  const std::string backend;
  ProgramStore& programs;
  PrintCapture prints;

 private:
  Quota::Share TakeCount(const char* kind);
  void PollQueues() const;

  // They come before the objects that hold shares of them.
  Quota memory_;
  Quota backlog_;
  Quota device_count_;
  Quota queue_count_;
  Quota other_count_;
  std::atomic<uint64_t> taken_since_trim_ = 0;

 public:
  ObjectTable objects;
  Roster<ServedDevice> devices;
  Roster<ServedQueue> queues;
  // So that a replay holds the very objects that it runs with.
  std::mutex lists_mutex;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SESSION_H_
