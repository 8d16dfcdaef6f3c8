#include "backends/cuda/stream.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

absl::StatusOr<bool> IsReady(Context& context, CUresult query) {
  if (query == CUDA_ERROR_NOT_READY) return false;
  DAVIT_RETURN_IF_ERROR(context.Check(query, "poll for work"));
  return true;
}

}  // namespace

// The driver's priorities count down from zero, and it clamps them to what the GPU has.
absl::StatusOr<std::unique_ptr<Stream>> Stream::Create(Context& context, uint32_t priority) {
  const Driver& driver = context.driver();
  CUstream handle = nullptr;
  const CUresult result = context.WithRoom([&] {
    if (priority == 0) return driver.StreamCreate(&handle, CU_STREAM_NON_BLOCKING);
    return driver.StreamCreateWithPriority(&handle, CU_STREAM_NON_BLOCKING,
                                           -static_cast<int>(priority));
  });
  DAVIT_RETURN_IF_ERROR(context.Check(result, "create a stream"));
  return std::make_unique<Stream>(context, handle, Handle(handle, {&context}), priority);
}

absl::StatusOr<std::unique_ptr<Stream>> Stream::Adopt(Context& context, CUstream handle) {
  if (handle == CU_STREAM_PER_THREAD) {  // NOLINT(performance-no-int-to-ptr)
    return absl::InvalidArgumentError(
        "cuda: the per-thread default stream is another on each thread, so it cannot be a queue. "
        "Create a stream, and import that.");
  }
  const auto check = [&](CUresult result) { return context.Check(result, "import the stream"); };
  CUcontext home = nullptr;
  DAVIT_RETURN_IF_ERROR(check(context.driver().StreamGetCtx(handle, &home)));
  if (home != context.handle()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cuda: the stream is not of the primary context of device ", context.properties().device,
        ". Import it on its own device, or create one there."));
  }
  int priority = 0;
  DAVIT_RETURN_IF_ERROR(check(context.driver().StreamGetPriority(handle, &priority)));
  return std::make_unique<Stream>(context, handle, nullptr, std::max(-priority, 0));
}

Stream::Stream(Context& context, CUstream handle, Handle owned, uint32_t priority)
    : context_(context), handle_(handle), owned_(std::move(owned)), priority_(priority) {
  context_.Watch(log_);
}

Stream::~Stream() { context_.Forget(log_); }

absl::Status Stream::Launch(const KernelCall& call) {
  const Driver& driver = context_.driver();
  const std::array<uint32_t, 3>& grid = call.shape.grid;
  const std::array<uint32_t, 3>& size = call.shape.workgroup_size;
  const uint32_t shared = call.shape.dynamic_shared_bytes;
  // A kernel's first launch may allocate its local memory.
  const CUresult result = context_.WithRoom([&] {
    if (call.cooperative) {
      return driver.LaunchCooperativeKernel(call.function, grid[0], grid[1], grid[2], size[0],
                                            size[1], size[2], shared, handle_, call.arguments);
    }
    return driver.LaunchKernel(call.function, grid[0], grid[1], grid[2], size[0], size[1], size[2],
                               shared, handle_, call.arguments, /*extra=*/nullptr);
  });
  return context_.Check(result, "launch the kernel");
}

absl::Status Stream::LaunchEarly(const KernelCall& call) {
  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  early.value.programmaticStreamSerializationAllowed = 1;
  const auto& [grid, size, shared_bytes] = call.shape;
  const CUlaunchConfig launch = {.gridDimX = grid[0],
                                 .gridDimY = grid[1],
                                 .gridDimZ = grid[2],
                                 .blockDimX = size[0],
                                 .blockDimY = size[1],
                                 .blockDimZ = size[2],
                                 .sharedMemBytes = shared_bytes,
                                 .hStream = handle_,
                                 .attrs = &early,
                                 .numAttrs = 1};
  const CUresult result = context_.WithRoom([&] {
    return context_.driver().LaunchKernelEx(&launch, call.function, call.arguments, nullptr);
  });
  return context_.Check(result, "launch the kernel");
}

absl::Status Stream::Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) {
  return context_.Check(context_.driver().MemcpyAsync(target, source, bytes, handle()),
                        "copy memory");
}

absl::Status Stream::Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                          uint32_t pattern_bytes) {
  const Driver& driver = context_.driver();
  CUresult result = CUDA_SUCCESS;
  if (pattern_bytes == 1) {
    result = driver.MemsetD8Async(target, static_cast<uint8_t>(pattern), bytes, handle());
  } else if (pattern_bytes == 2) {
    result = driver.MemsetD16Async(target, static_cast<uint16_t>(pattern), bytes / 2, handle());
  } else {
    result = driver.MemsetD32Async(target, pattern, bytes / 4, handle());
  }
  return context_.Check(result, "fill memory");
}

absl::Status Stream::Follow(const Event& event) {
  return context_.Check(context_.driver().StreamWaitEvent(handle_, event.handle(), 0),
                        "make one queue wait for another");
}

absl::StatusOr<bool> Stream::IsIdle() {
  return IsReady(context_, context_.driver().StreamQuery(handle()));
}

absl::Status Stream::Synchronize() {
  return context_.Check(context_.driver().StreamSynchronize(handle()), "wait for work");
}

// A wait that fails without losing the device has not shown that the work has ended.
void Stream::Quiesce() {
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts && context_.Health().ok(); ++attempt) {
    if (Synchronize().ok()) return;
  }
}

absl::StatusOr<Event> Stream::BorrowEvent() {
  const absl::MutexLock lock(&mutex_);
  if (spare_events_.empty()) return Event::Create(context_);
  Event event = std::move(spare_events_.back());
  spare_events_.pop_back();
  return event;
}

void Stream::ReturnEvent(Event event) {
  const absl::MutexLock lock(&mutex_);
  spare_events_.push_back(std::move(event));
}

absl::Status Burst::Launch(const KernelCall& call) {
  const bool early = std::exchange(after_early_kernel_, call.may_start_early) &&
                     call.may_start_early && stream_.context().driver().LaunchKernelEx != nullptr;
  return early ? stream_.LaunchEarly(call) : stream_.Launch(call);
}

absl::Status Burst::Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) {
  return Interrupt().Copy(target, source, bytes);
}

absl::Status Burst::Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                         uint32_t pattern_bytes) {
  return Interrupt().Fill(target, bytes, pattern, pattern_bytes);
}

Stream& Burst::Interrupt() {
  after_early_kernel_ = false;
  return stream_;
}

absl::StatusOr<Event> Event::Create(Context& context) {
  CUevent handle = nullptr;
  DAVIT_RETURN_IF_ERROR(context.Check(
      context.driver().EventCreate(&handle, CU_EVENT_DISABLE_TIMING), "create an event"));
  return Event(context, handle);
}

absl::Status Event::Record(Stream& stream) {
  return context().Check(context().driver().EventRecord(handle_.get(), stream.handle()),
                         "record an event");
}

absl::StatusOr<bool> Event::IsReached() const {
  return IsReady(context(), context().driver().EventQuery(handle_.get()));
}

absl::Status Event::Synchronize() const {
  return context().Check(context().driver().EventSynchronize(handle_.get()), "wait for work");
}

}  // namespace davit::cuda
