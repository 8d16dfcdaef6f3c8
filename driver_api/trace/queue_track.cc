#include "driver_api/trace/queue_track.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <set>
#include <utility>

#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/per_process.h"
#include "driver_api/trace/file.h"

namespace davit::driver::trace {
namespace {

// Linux gives no thread an id from here on.
std::atomic<int64_t> next_track = int64_t{1} << 22;

// For the work that has ended by the time of exit, on queues that are still alive.
struct LiveTracks {
  static void PollAll() {
    auto& live = PerProcess<LiveTracks>();
    const absl::MutexLock lock(&live.mutex);
    for (QueueTrack* track : live.tracks) track->Poll();
  }

  absl::Mutex mutex;
  std::set<QueueTrack*> tracks ABSL_GUARDED_BY(mutex);
};

}  // namespace

absl::StatusOr<std::unique_ptr<QueueTrack>> QueueTrack::Create(const DavitApi& plugin,
                                                               DavitDevice device, DavitQueue queue,
                                                               DeviceClock& clock,
                                                               absl::string_view name) {
  auto track = std::make_unique<QueueTrack>(plugin, queue, clock);
  const DavitBufferDesc desc = {
      .size = sizeof(DavitBufferDesc), .memory = DAVIT_MEMORY_HOST, .bytes = kStampBytes};
  DAVIT_RETURN_IF_ERROR(TakeError(plugin.buffer_create(device, &desc, &track->buffer_)));
  DavitBufferInfo info = {.size = sizeof(DavitBufferInfo)};
  DAVIT_RETURN_IF_ERROR(TakeError(plugin.buffer_info(track->buffer_, &info)));
  if (info.host_pointer == nullptr) return absl::InternalError("host memory has no host pointer");
  track->stamps_ = info.host_pointer;
  File::OfProcess().NameTrack(name, track->track_);
  // Only now, so that it runs before the exit handlers of the plugin's driver.
  [[maybe_unused]] static const int registered = std::atexit(LiveTracks::PollAll);
  auto& live = PerProcess<LiveTracks>();
  const absl::MutexLock lock(&live.mutex);
  live.tracks.insert(track.get());
  return track;
}

QueueTrack::QueueTrack(const DavitApi& plugin, DavitQueue queue, DeviceClock& clock)
    : plugin_(plugin), queue_(queue), clock_(clock), process_(getpid()), track_(next_track++) {}

QueueTrack::~QueueTrack() {
  {
    auto& live = PerProcess<LiveTracks>();
    const absl::MutexLock lock(&live.mutex);
    live.tracks.erase(this);
  }
  Poll();
  if (buffer_ == nullptr) return;
  if (DavitError* error = plugin_.buffer_destroy(buffer_)) error->destroy(error);
}

DavitError* QueueTrack::Submit(DavitSubmission submission, Slices slices, Details& details,
                               DavitTicket& ticket) {
  if (submission.command_count == 0 || process_ != getpid()) {
    return plugin_.queue_submit(queue_, &submission, &ticket);
  }
  const absl::MutexLock submitting(&submit_mutex_);
  const uint64_t wanted = uint64_t{submission.command_count} + 1;
  const uint64_t room = MakeRoom(wanted);
  if (room < 2) {
    details.Add("device_time", "none: too much of the queue's work is unfinished");
    return plugin_.queue_submit(queue_, &submission, &ticket);
  }
  if (room < wanted) {
    details.Add("device_time", "only of the whole: there is no room to time each command");
    slices.commands = std::vector<Event>();
  }
  // Allocated first: once the plugin has accepted the work, nothing may fail.
  std::list<Pending> added;
  Pending& pending = added.emplace_back();
  pending.first_stamp = next_stamp_;
  pending.last_stamp = next_stamp_ + std::max<uint64_t>(slices.commands.size(), 1);
  pending.slices = std::move(slices);
  const std::vector<DavitCommand> commands = WithStamps(submission, pending);
  submission.commands = commands.data();
  submission.command_count = static_cast<uint32_t>(commands.size());
  submission.command_stride = sizeof(DavitCommand);
  pending.submitting = Now();
  if (DavitError* error = plugin_.queue_submit(queue_, &submission, &ticket)) return error;
  pending.submitted = Now();
  pending.ticket = ticket;
  next_stamp_ = pending.last_stamp + 1;
  const absl::MutexLock lock(&mutex_);
  pending_.splice(pending_.end(), added);
  return nullptr;
}

// A host may never wait on this queue. Polling costs the plugin something, so it is left until the
// ring is half full, or the file is falling behind.
uint64_t QueueTrack::MakeRoom(uint64_t wanted) {
  constexpr int64_t kLongestUnwrittenNs = 100'000'000;
  {
    const absl::MutexLock lock(&mutex_);
    if (pending_.empty()) return kStampCount;
    const uint64_t used = next_stamp_ - pending_.front().first_stamp;
    if (used + wanted <= kStampCount / 2 &&
        Now() - pending_.front().submitted < kLongestUnwrittenNs) {
      return kStampCount - used;
    }
  }
  Poll();
  const absl::MutexLock lock(&mutex_);
  return kStampCount - (pending_.empty() ? 0 : next_stamp_ - pending_.front().first_stamp);
}

std::vector<DavitCommand> QueueTrack::WithStamps(const DavitSubmission& submission,
                                                 const Pending& pending) const {
  std::vector<DavitCommand> commands;
  const auto stamp = [&](uint64_t position) {
    commands.push_back({.size = sizeof(DavitCommand),
                        .kind = DAVIT_COMMAND_TIMESTAMP,
                        .target = {.buffer = buffer_,
                                   .offset = position % kStampCount * sizeof(uint64_t),
                                   .size = sizeof(uint64_t)}});
  };
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    if (pending.first_stamp + index < pending.last_stamp) stamp(pending.first_stamp + index);
    commands.push_back(*ElementAt(submission.commands, submission.command_stride, index));
  }
  stamp(pending.last_stamp);
  return commands;
}

uint64_t QueueTrack::ReadStamp(uint64_t position) const {
  uint64_t ticks = 0;
  std::memcpy(&ticks,
              static_cast<const std::byte*>(stamps_) + position % kStampCount * sizeof(ticks),
              sizeof(ticks));
  return ticks;
}

// A failure is the host's to find, by its own calls.
bool QueueTrack::HasEnded(DavitTicket ticket) const {
  uint32_t complete = 0;
  DavitError* error = plugin_.queue_wait(queue_, ticket, /*timeout_ns=*/0, &complete);
  if (error == nullptr) return complete != 0;
  error->destroy(error);
  return false;
}

void QueueTrack::NoteEnded(DavitTicket ticket) noexcept {
  if (process_ != getpid()) return;
  const absl::MutexLock lock(&mutex_);
  WriteUpTo(ticket);
}

void QueueTrack::Poll() noexcept {
  if (process_ != getpid()) return;
  const absl::MutexLock lock(&mutex_);
  if (pending_.empty()) return;
  // The newest first: an idle queue answers that at once, and for all of them.
  if (HasEnded(pending_.back().ticket)) return WriteUpTo(pending_.back().ticket);
  DavitTicket ended = 0;
  for (const Pending& pending : pending_) {
    if (!HasEnded(pending.ticket)) break;
    ended = pending.ticket;
  }
  WriteUpTo(ended);
}

void QueueTrack::WriteUpTo(DavitTicket ticket) noexcept {
  std::list<Pending> ended;
  ended.splice(ended.end(), pending_, pending_.begin(),
               std::ranges::find_if(
                   pending_, [ticket](const Pending& pending) { return pending.ticket > ticket; }));
  if (ended.empty()) return;
  const int64_t now = Now();
  DeviceClock::Alignment alignment = {};
  for (const Pending& each : ended) {
    alignment = clock_.Observe({.submitting = each.submitting,
                                .submitted = each.submitted,
                                .seen_ended = now,
                                .first_tick = ReadStamp(each.first_stamp),
                                .last_tick = ReadStamp(each.last_stamp)});
  }
  try {
    std::vector<Event> events;
    for (Pending& each : ended) Place(each, alignment, events);
    File::OfProcess().Write(events, track_);
  } catch (const std::bad_alloc&) {
    Warn("out of host memory, so some of a queue's work is left out.");
  }
}

void QueueTrack::Place(Pending& ended, DeviceClock::Alignment alignment,
                       std::vector<Event>& events) {
  // Slices on one track may not overlap, though the alignment has moved back since the last.
  const int64_t aligned = alignment.ToHost(ReadStamp(ended.first_stamp));
  const int64_t start = std::max({aligned, busy_until_, ended.submitting});
  alignment.host += start - aligned;
  auto time_of = [&, time = start](uint64_t stamp) mutable {
    return time = std::max(time, alignment.ToHost(ReadStamp(stamp)));
  };
  const size_t whole = events.size();
  events.push_back(std::move(ended.slices.whole));
  uint64_t position = ended.first_stamp;
  for (Event& command : ended.slices.commands) {
    command.start = time_of(position);
    command.end = time_of(++position);
    events.push_back(std::move(command));
  }
  busy_until_ = time_of(ended.last_stamp);
  events[whole].start = start;
  events[whole].end = busy_until_;
  events[whole].details.Add("ticket", ended.ticket);
}

}  // namespace davit::driver::trace
