// Streams and events. The context is current for every call but a destructor.

#ifndef DAVIT_BACKENDS_CUDA_STREAM_H_
#define DAVIT_BACKENDS_CUDA_STREAM_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/cuda/context.h"
#include "backends/cuda/launch_log.h"

namespace davit::cuda {

// Is not ordered with the host's default stream. Its destructor does not wait.
class Stream {
 public:
  using Handle = Owned<CUstream, &Driver::StreamDestroy>;

  static absl::StatusOr<std::unique_ptr<Stream>> Create(Context& context);
  Stream(Context& context, Handle handle);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Context& context() const { return context_; }
  CUstream handle() const { return handle_.get(); }
  LaunchLog& log() { return log_; }

  // Addresses are unified: either may be in device memory or in pinned host memory.
  absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes);
  absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern, uint32_t pattern_bytes);

  absl::StatusOr<bool> IsIdle();
  absl::Status Synchronize();

 private:
  Context& context_;
  Handle handle_;
  LaunchLog log_;
};

// A point in a stream. One that was never recorded reads as reached.
class Event {
 public:
  static absl::StatusOr<Event> Create(Context& context);

  absl::Status Record(Stream& stream);
  // The stream's later work waits for the point as it is recorded now.
  absl::Status HoldUp(Stream& stream) const;

  absl::StatusOr<bool> IsReached() const;
  absl::Status Synchronize() const;

 private:
  Event(Context& context, CUevent handle) : handle_(handle, {&context}) {}

  Context& context() const { return *handle_.get_deleter().context; }

  Owned<CUevent, &Driver::EventDestroy> handle_;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_STREAM_H_
