// Streams and events. The context is current for every call but a destructor.

#ifndef DAVIT_BACKENDS_CUDA_STREAM_H_
#define DAVIT_BACKENDS_CUDA_STREAM_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/cuda/context.h"
#include "backends/cuda/launch_log.h"
#include "backends/cuda/sink.h"

namespace davit::cuda {

class Stream;

// A point in a stream. One that was never recorded reads as reached.
class Event {
 public:
  static absl::StatusOr<Event> Create(Context& context);

  absl::Status Record(Stream& stream);
  CUevent handle() const { return handle_.get(); }

  absl::StatusOr<bool> IsReached() const;
  absl::Status Synchronize() const;

 private:
  Event(Context& context, CUevent handle) : handle_(handle, {&context}) {}

  Context& context() const { return *handle_.get_deleter().context; }

  Owned<CUevent, &Driver::EventDestroy> handle_;
};

// Its destructor does not wait.
class Stream final : public Sink {
 public:
  using Handle = Owned<CUstream, &Driver::StreamDestroy>;

  // One that is not ordered with the host's default stream.
  static absl::StatusOr<std::unique_ptr<Stream>> Create(Context& context, uint32_t priority = 0);
  // One of the host's, which it does not own.
  static absl::StatusOr<std::unique_ptr<Stream>> Adopt(Context& context, CUstream handle);

  // `owned` is `handle`, or null.
  Stream(Context& context, CUstream handle, Handle owned, uint32_t priority);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override;

  Context& context() const { return context_; }
  CUstream handle() const { return handle_; }
  bool is_adopted() const { return owned_ == nullptr; }
  uint32_t priority() const { return priority_; }
  LaunchLog& log() { return log_; }

  absl::Status Launch(const KernelCall& call) override;
  // For a call that may start early, on a driver that has LaunchKernelEx.
  absl::Status LaunchEarly(const KernelCall& call);
  absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) override;
  absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                    uint32_t pattern_bytes) override;
  // Later work waits for the event as it is recorded now. It may be of another context.
  absl::Status Follow(const Event& event);

  absl::StatusOr<bool> IsIdle();
  absl::Status Synchronize();
  // Returns once no work can still be running, for a caller that is about to free its memory and
  // has nobody to report to.
  void Quiesce();

  // Events for a transfer, which gives them back for the next. They may have been recorded before.
  absl::StatusOr<Event> BorrowEvent();
  void ReturnEvent(Event event);

 private:
  Context& context_;
  CUstream handle_;
  const Handle owned_;
  const uint32_t priority_;
  LaunchLog log_;
  absl::Mutex mutex_;
  std::vector<Event> spare_events_ ABSL_GUARDED_BY(mutex_);
};

// Work for a stream with nothing in between, so that a kernel may start as the one before it ends.
class Burst final : public Sink {
 public:
  explicit Burst(Stream& stream) : stream_(stream) {}

  absl::Status Launch(const KernelCall& call) override;
  absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) override;
  absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                    uint32_t pattern_bytes) override;
  // For work that is to come between.
  Stream& Interrupt();

 private:
  Stream& stream_;
  bool after_early_kernel_ = false;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_STREAM_H_
