#include "backends/remote/server/session.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

namespace davit::remote {
namespace {

constexpr uint64_t kBacklogBytes = 64 << 20;
constexpr uint64_t kMostDevices = 128;  // With backends.
constexpr uint64_t kMostQueues = 1024;
constexpr uint64_t kMostOtherObjects = 1 << 18;

}  // namespace

Session::Session(const ServeOptions& given, std::string backend_name, ProgramStore& store)
    : options(given),
      backend(std::move(backend_name)),
      programs(store),
      memory_(given.max_memory),
      backlog_(std::min(kBacklogBytes, given.max_memory)),
      device_count_(kMostDevices),
      queue_count_(kMostQueues),
      other_count_(kMostOtherObjects) {}

Quota::Share Session::TakeCount(const char* kind) {
  const std::string_view name = kind;
  std::pair<Quota*, const char*> counted(&other_count_, "buffers, pipelines and lists");
  if (name == ServedQueue::kKind) counted = {&queue_count_, "queues"};
  if (name == ServedDevice::kKind || name == ServedBackend::kKind) {
    counted = {&device_count_, "backends and devices"};
  }
  const auto [quota, what] = counted;
  if (std::optional<Quota::Share> share = quota->Take(1)) return *std::move(share);
  PollQueues();
  if (std::optional<Quota::Share> share = quota->Take(1)) return *std::move(share);
  throw Error(Code::kResourceExhausted, "the server's limit for one client is " +
                                            std::to_string(quota->limit()) + " " + what +
                                            "; destroy some");
}

Quota::Share Session::TakeMemory(uint64_t bytes, const char* what) {
  if (std::optional<Quota::Share> share = memory_.Take(bytes)) return *std::move(share);
  PollQueues();
  if (std::optional<Quota::Share> share = memory_.Take(bytes)) return *std::move(share);
  throw Error(
      Code::kResourceExhausted,
      std::string("the server has no memory for ") + what + " of " + std::to_string(bytes) +
          " bytes: this client holds " + std::to_string(memory_.used()) + " of its limit of " +
          std::to_string(memory_.limit()) +
          ". Free some, wait for the work that uses it, or raise davit serve's --max-memory");
}

// Otherwise each of a client's devices could keep a whole quota idle.
Quota::Share Session::TakeMemoryOn(const ServedDevice& device, uint64_t bytes, const char* what) {
  Quota::Share share = TakeMemory(bytes, what);
  const uint64_t taken = taken_since_trim_ += bytes;
  if (taken > memory_.limit()) {
    taken_since_trim_ = bytes;
    for (const std::shared_ptr<ServedDevice>& other : devices.All()) {
      if (other.get() != &device) Disregard(Libdavit().device_trim(other->handle));
    }
  }
  return share;
}

Quota::Share Session::TakeBacklog(uint64_t weight) {
  if (weight > memory_.limit()) {
    throw Error(Code::kResourceExhausted,
                "the submission's commands take about " + std::to_string(weight) +
                    " bytes, past the server's --max-memory; submit fewer at a time");
  }
  // However large it is, it gets in once it is the only large one, and small ones can pass it.
  const uint64_t amount = std::min(weight, backlog_.limit() / 2 + 1);
  for (bool is_first = true;; is_first = false) {
    if (std::optional<Quota::Share> share = backlog_.Take(amount)) return *std::move(share);
    if (!is_first) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    PollQueues();
  }
}

uint64_t Session::AvailableMemory() {
  PollQueues();
  return memory_.limit() - memory_.used();
}

uint64_t Session::max_head_bytes() const {
  return std::clamp<uint64_t>(memory_.limit() / 128, 4 << 20, 64 << 20);
}

void Session::PollQueues() const {
  for (const std::shared_ptr<ServedQueue>& queue : queues.All()) queue->Poll();
}

}  // namespace davit::remote
