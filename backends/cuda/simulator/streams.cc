// The driver's functions for streams and events.

#include <algorithm>
#include <chrono>
#include <memory>

#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/machine.h"
#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

constexpr int kGreatestPriority = -5;

CUstream MakeStream(Machine& machine, unsigned flags, int priority) {
  Require(flags <= CU_STREAM_NON_BLOCKING, "the flags are unknown");
  const auto stream = machine.Add<Stream>(&machine.Current());
  stream->flags = flags;
  stream->priority = std::clamp(priority, kGreatestPriority, 0);
  return stream->As<CUstream>();
}

// Waiting for the default stream also waits for the blocking streams.
Point EndOf(Machine& machine, CUstream handle) {
  const auto stream = FindStream(machine, handle);
  if (stream == stream->context->default_stream) {
    const auto blocks = [&](const Point& end) {
      return end.stream != stream && end.stream->flags == CU_STREAM_DEFAULT;
    };
    if (std::ranges::any_of(PendingEnds(machine, stream->context), blocks)) {
      Enqueue(machine, *stream, Stream::Step{});
    }
  }
  return stream->End();
}

}  // namespace

CUresult CtxGetStreamPriorityRange(int* least, int* greatest) {
  return Call(__func__, Needs::kContext, [&](Machine&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

CUresult StreamCreate(CUstream* stream, unsigned flags) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Out(stream) = MakeStream(machine, flags, 0); });
}

CUresult StreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Out(stream) = MakeStream(machine, flags, priority); });
}

CUresult StreamDestroy(CUstream handle) {
  return Call(__func__, Needs::kContextToFinish, [&](Machine& machine) {
    const auto stream = machine.Find<Stream>(handle);
    Require(stream->kind != nullptr, "it is a default stream", CUDA_ERROR_INVALID_HANDLE);
    machine.Remove(stream->handle);
  });
}

CUresult StreamGetCtx(CUstream stream, CUcontext* context) {
  return Call(__func__, Needs::kInit, [&](Machine& machine) {
    Out(context) = FindStream(machine, stream)->context->As<CUcontext>();
  });
}

CUresult StreamGetFlags(CUstream stream, unsigned* flags) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Out(flags) = FindStream(machine, stream)->flags; });
}

CUresult StreamGetPriority(CUstream stream, int* priority) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Out(priority) = FindStream(machine, stream)->priority; });
}

CUresult StreamQuery(CUstream stream) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { return Poll(machine, EndOf(machine, stream)); });
}

CUresult StreamSynchronize(CUstream stream) {
  return Call(__func__, Needs::kContextToFinish,
              [&](Machine& machine) { return Await(machine, EndOf(machine, stream)); });
}

CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Require(flags == CU_EVENT_WAIT_DEFAULT, "the flags are for stream capture");
    Enqueue(machine, *FindOwnStream(machine, stream),
            Stream::Step{.after = machine.Find<Event>(event)->point});
  });
}

CUresult EventCreate(CUevent* handle, unsigned flags) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Require(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING), "the flags are unknown");
    CUevent& result = Out(handle);
    const auto event = machine.Add<Event>(&machine.Current());
    event->flags = flags;
    result = event->As<CUevent>();
  });
}

CUresult EventDestroy(CUevent event) {
  return Call(__func__, Needs::kContextToFinish,
              [&](Machine& machine) { machine.Remove(machine.Find<Event>(event)->handle); });
}

CUresult EventRecord(CUevent handle, CUstream stream_handle) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto event = machine.Find<Event>(handle);
    const auto stream = FindStream(machine, stream_handle);
    Require(event->context == stream->context, "the event and the stream differ in context",
            CUDA_ERROR_INVALID_HANDLE);
    FailUnless(stream->context->fault == CUDA_SUCCESS, stream->context->fault);
    if ((event->flags & CU_EVENT_DISABLE_TIMING) == 0) {
      event->time = std::make_shared<std::chrono::steady_clock::time_point>();
      Enqueue(machine, *stream,
              Work{.action = [time = event->time] { *time = std::chrono::steady_clock::now(); }});
    }
    event->point = EndOf(machine, stream->As<CUstream>());
  });
}

CUresult EventQuery(CUevent event) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { return Poll(machine, machine.Find<Event>(event)->point); });
}

CUresult EventSynchronize(CUevent event) {
  return Call(__func__, Needs::kContextToFinish, [&](Machine& machine) {
    // Another thread may record it again, or destroy it, while this one is blocked.
    const Point point = machine.Find<Event>(event)->point;
    return Await(machine, point);
  });
}

CUresult EventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto time_of = [&](CUevent handle) {
      const auto event = machine.Find<Event>(handle);
      Require(event->time != nullptr, "an event is untimed or was never recorded",
              CUDA_ERROR_INVALID_HANDLE);
      const CUresult result = Poll(machine, event->point);
      FailUnless(result == CUDA_SUCCESS, result);
      return *event->time;
    };
    const auto started = time_of(start);
    Out(milliseconds) = std::chrono::duration<float, std::milli>(time_of(end) - started).count();
  });
}

}  // namespace davit::cuda::simulator
