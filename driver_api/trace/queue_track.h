// A queue's track in the trace file: the device's own time for each command. The timestamps go into
// the host's submissions, so tickets do not change, and are read once those are known to have
// ended, so nothing waits for them.

#ifndef DAVIT_DRIVER_API_TRACE_QUEUE_TRACK_H_
#define DAVIT_DRIVER_API_TRACE_QUEUE_TRACK_H_

#include <sys/types.h>

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "davit/abi.h"
#include "driver_api/trace/device_clock.h"
#include "driver_api/trace/event.h"

namespace davit::driver::trace {

// All the handles here are the plugin's. In a forked child it passes submissions on, and no more.
class QueueTrack {
 public:
  // The device has "timestamps" and "host_memory". The queue and `clock` outlive the track.
  static absl::StatusOr<std::unique_ptr<QueueTrack>> Create(const DavitApi& plugin,
                                                            DavitDevice device, DavitQueue queue,
                                                            DeviceClock& clock,
                                                            absl::string_view name);
  QueueTrack(const DavitApi& plugin, DavitQueue queue, DeviceClock& clock);
  ~QueueTrack();

  // What to call a submission and each of its commands.
  struct Slices {
    Event whole;
    std::vector<Event> commands;
  };

  // As queue_submit. If there is no room for every command's time, it says so in `details`.
  DavitError* Submit(DavitSubmission submission, Slices slices, Details& details,
                     DavitTicket& ticket);

  // Writes the work up to `ticket`, which has ended.
  void NoteEnded(DavitTicket ticket) noexcept;
  // Asks the plugin what has ended, and writes that.
  void Poll() noexcept;

  // The memory for timestamps that are yet to be read.
  static constexpr uint64_t kStampCount = 16384;
  static constexpr uint64_t kStampBytes = kStampCount * sizeof(uint64_t);

 private:
  struct Pending {
    Slices slices;
    uint64_t first_stamp = 0;
    uint64_t last_stamp = 0;
    int64_t submitting = 0;
    int64_t submitted = 0;
    DavitTicket ticket = 0;
  };

  uint64_t MakeRoom(uint64_t wanted) ABSL_EXCLUSIVE_LOCKS_REQUIRED(submit_mutex_);
  std::vector<DavitCommand> WithStamps(const DavitSubmission& submission,
                                       const Pending& pending) const;
  uint64_t ReadStamp(uint64_t position) const;
  bool HasEnded(DavitTicket ticket) const;
  void WriteUpTo(DavitTicket ticket) noexcept ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Place(Pending& ended, DeviceClock::Alignment alignment, std::vector<Event>& events)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const DavitApi& plugin_;
  const DavitQueue queue_;
  DeviceClock& clock_;
  const pid_t process_;
  const int64_t track_;
  DavitBuffer buffer_ = nullptr;  // A ring of timestamps.
  const void* stamps_ = nullptr;

  // Keeps the ring in the tickets' order. A plugin may block under it, so waits do not take it.
  absl::Mutex submit_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  uint64_t next_stamp_ ABSL_GUARDED_BY(submit_mutex_) = 0;
  absl::Mutex mutex_;
  std::list<Pending> pending_ ABSL_GUARDED_BY(mutex_);
  int64_t busy_until_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_QUEUE_TRACK_H_
