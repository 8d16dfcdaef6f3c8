#include "backends/cuda/stream.h"

#include <utility>

#include "base/status.h"

namespace davit::cuda {
namespace {

absl::StatusOr<bool> IsReady(Context& context, CUresult query) {
  if (query == CUDA_ERROR_NOT_READY) return false;
  DAVIT_RETURN_IF_ERROR(context.Check(query, "poll for work"));
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> Stream::Create(Context& context) {
  CUstream handle = nullptr;
  DAVIT_RETURN_IF_ERROR(context.Check(
      context.driver().StreamCreate(&handle, CU_STREAM_NON_BLOCKING), "create a stream"));
  return std::make_unique<Stream>(context, Handle(handle, {&context}));
}

Stream::Stream(Context& context, Handle handle) : context_(context), handle_(std::move(handle)) {
  context_.Watch(log_);
}

Stream::~Stream() { context_.Forget(log_); }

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

absl::StatusOr<bool> Stream::IsIdle() {
  return IsReady(context_, context_.driver().StreamQuery(handle()));
}

absl::Status Stream::Synchronize() {
  return context_.Check(context_.driver().StreamSynchronize(handle()), "wait for work");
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

absl::Status Event::HoldUp(Stream& stream) const {
  return context().Check(context().driver().StreamWaitEvent(stream.handle(), handle_.get(), 0),
                         "make one queue wait for another");
}

absl::StatusOr<bool> Event::IsReached() const {
  return IsReady(context(), context().driver().EventQuery(handle_.get()));
}

absl::Status Event::Synchronize() const {
  return context().Check(context().driver().EventSynchronize(handle_.get()), "wait for work");
}

}  // namespace davit::cuda
