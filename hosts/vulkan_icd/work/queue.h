// A device's one queue, and all waiting on it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_QUEUE_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_QUEUE_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "davit/device.hpp"
#include "hosts/vulkan_icd/object.h"
#include "hosts/vulkan_icd/work/command_stream.h"
#include "hosts/vulkan_icd/work/gauge.h"
#include "hosts/vulkan_icd/work/operation.h"
#include "hosts/vulkan_icd/work/runner.h"

namespace davit::icd {

// Davit's queues wait only for work that has been submitted, so work that waits for the host is
// held back here. It needs no thread: with one queue in order, only a call of the host can release
// it.
//
// Once work has failed, whatever depends on the device throws VK_ERROR_DEVICE_LOST.
class Queue : public Dispatchable<Queue, VkQueue> {
 public:
  enum class Until : uint8_t { kAll, kAny };

  Queue(const davit::Device& device, bool checks) : runner_(device, checks) {}

  void Submit(std::span<const Operation> operations);
  // Whether the goals were met in time. They need not have been submitted yet.
  bool Wait(std::span<const Goal> goals, Until until, uint64_t timeout_ns);
  void WaitIdle();

  uint64_t Read(Gauge& gauge);
  // These submit the work that was waiting for it. `Raise` is for a timeline.
  void Set(Gauge& gauge, uint64_t value);
  void Raise(Gauge& gauge, uint64_t value);

  // To call before a buffer or a pipeline is destroyed.
  template <typename Handle>
  void Forget(Handle handle) {
    const std::lock_guard lock(mutex_);
    runner_.replays().Forget(handle);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // All of these need the mutex.
  void Release();
  void Advance();
  bool Perform(const RunCommands& operation);
  bool Perform(const AwaitGoal& operation);
  bool Perform(const SetGauge& operation);
  bool Perform(const CopyQuery& operation);
  void Flush();
  bool WaitForTicket(Lock& lock, DavitTicket ticket, uint64_t timeout_ns);
  void CheckNotLost() const;
  [[noreturn]] void Lose(const std::exception& cause);

  std::mutex mutex_;
  std::condition_variable changed_;  // A gauge has been set or scheduled, or the device lost.
  Runner runner_;
  std::deque<Operation> held_;
  CommandStream batch_;            // For the next submission.
  std::vector<Gauge*> unstamped_;  // Those that change with it.
  DavitTicket submitted_ = 0;
  DavitTicket completed_ = 0;
  Gauge idle_marks_;
  uint64_t idle_mark_count_ = 0;
  bool lost_ = false;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_QUEUE_H_
