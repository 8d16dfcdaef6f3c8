#include "backends/cuda/fake_driver.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "backends/cuda/block_pool.h"

namespace davit::cuda {
namespace {

FakeGpu* fake = nullptr;  // The driver's functions take no argument that could carry it.

CUcontext FakeContext() { return reinterpret_cast<CUcontext>(fake); }
FakeGpu::Stream& StateOf(CUstream stream) { return *reinterpret_cast<FakeGpu::Stream*>(stream); }
FakeGpu::Event& StateOf(CUevent event) { return *reinterpret_cast<FakeGpu::Event*>(event); }

CUresult InContext(CUresult result = CUDA_SUCCESS) {
  EXPECT_EQ(fake->context_stack.back(), FakeContext()) << "the context is not current";
  return fake->fault != CUDA_SUCCESS ? fake->fault : result;
}

CUresult Defer(CUstream stream, std::function<void()> work) {
  StateOf(stream).work.push_back(std::move(work));
  return InContext();
}

void Reach(const FakeGpu::Event& event) {
  if (event.stream != nullptr) event.stream->RunTo(event.position);
}

uint64_t AllocateFake(size_t bytes) {
  std::string memory(bytes, '?');
  const auto address = reinterpret_cast<uint64_t>(memory.data());
  fake->allocations[address] = std::move(memory);
  return address;
}

void AddContexts(Driver& driver) {
  driver.GetErrorName = [](CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; };
  driver.DevicePrimaryCtxRetain = [](CUcontext* context, CUdevice) {
    *context = FakeContext();
    return CUDA_SUCCESS;
  };
  driver.DevicePrimaryCtxRelease = [](CUdevice) { return CUDA_SUCCESS; };
  driver.CtxGetCurrent = [](CUcontext* context) {
    *context = fake->context_stack.back();
    return fake->fault == CUDA_ERROR_DEINITIALIZED ? fake->fault : CUDA_SUCCESS;
  };
  driver.CtxPushCurrent = [](CUcontext context) {
    fake->context_stack.push_back(context);
    return CUDA_SUCCESS;
  };
  driver.CtxPopCurrent = [](CUcontext*) {
    fake->context_stack.pop_back();
    return CUDA_SUCCESS;
  };
}

void AddStreams(Driver& driver) {
  driver.StreamCreate = [](CUstream* stream, unsigned) {
    *stream = reinterpret_cast<CUstream>(&fake->streams.emplace_back());
    return InContext();
  };
  driver.StreamDestroy = [](CUstream) { return InContext(); };
  driver.StreamQuery = [](CUstream stream) {
    const bool idle = StateOf(stream).done == StateOf(stream).work.size();
    return InContext(idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
  };
  driver.StreamSynchronize = [](CUstream stream) {
    StateOf(stream).RunTo(StateOf(stream).work.size());
    return InContext();
  };
  driver.StreamWaitEvent = [](CUstream stream, CUevent event, unsigned) {
    return Defer(stream, [point = StateOf(event)] { Reach(point); });
  };
}

void AddEvents(Driver& driver) {
  driver.EventCreate = [](CUevent* event, unsigned) {
    *event = reinterpret_cast<CUevent>(&fake->events.emplace_back());
    return InContext();
  };
  driver.EventDestroy = [](CUevent) { return InContext(); };
  driver.EventRecord = [](CUevent event, CUstream stream) {
    ++fake->event_records;
    StateOf(event) = {.stream = &StateOf(stream), .position = StateOf(stream).work.size()};
    return InContext();
  };
  driver.EventQuery = [](CUevent event) {
    const auto [stream, position] = StateOf(event);
    const bool reached = stream == nullptr || stream->done >= position;
    return InContext(reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
  };
  driver.EventSynchronize = [](CUevent event) {
    Reach(StateOf(event));
    return InContext();
  };
}

void AddMemory(Driver& driver) {
  driver.MemAlloc = [](CUdeviceptr* address, size_t bytes) {
    if (bytes > fake->free_device_bytes) return InContext(CUDA_ERROR_OUT_OF_MEMORY);
    fake->free_device_bytes -= bytes;
    *address = AllocateFake(bytes);
    return InContext();
  };
  driver.MemFree = [](CUdeviceptr address) {
    fake->free_device_bytes += fake->allocations.extract(address).mapped().size();
    return InContext();
  };
  driver.MemHostAlloc = [](void** pointer, size_t bytes, unsigned) {
    *pointer = HostPointer(AllocateFake(bytes));
    return InContext();
  };
  driver.MemFreeHost = [](void* pointer) {
    fake->allocations.erase(reinterpret_cast<uint64_t>(pointer));
    return InContext();
  };
  driver.PointerGetAttributes = [](unsigned, CUpointer_attribute*, void**, CUdeviceptr) {
    return InContext();
  };
  driver.MemcpyAsync = [](CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
    return Defer(stream, [=] { std::memcpy(HostPointer(target), HostPointer(source), bytes); });
  };
  driver.MemsetD8Async = [](CUdeviceptr target, unsigned char byte, size_t bytes, CUstream stream) {
    return Defer(stream, [=] { std::memset(HostPointer(target), byte, bytes); });
  };
}

}  // namespace

void FakeGpu::Stream::RunTo(size_t position) {
  while (done < position) work[done++]();
}

FakeGpu::FakeGpu() : context_stack{nullptr} {
  fake = this;
  setenv("DAVIT_THREADS", "1", /*overwrite=*/1);
  AddContexts(driver);
  AddStreams(driver);
  AddEvents(driver);
  AddMemory(driver);
  context = *Context::Retain(driver, {.name = "Fake GPU", .memory_bytes = 1 << 30});
}

FakeGpu::~FakeGpu() { EXPECT_TRUE(allocations.empty()) << "memory has leaked"; }

void FakeGpu::RunAll() {
  for (Stream& stream : streams) stream.RunTo(stream.work.size());
}

}  // namespace davit::cuda
