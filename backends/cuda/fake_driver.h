// A stand-in for the driver in unit tests, for one thread. It runs no kernels. A stream's work
// happens only when something waits for it, so code that omits a wait reads stale bytes.

#ifndef DAVIT_BACKENDS_CUDA_FAKE_DRIVER_H_
#define DAVIT_BACKENDS_CUDA_FAKE_DRIVER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/context.h"
#include "backends/cuda/driver.h"

namespace davit::cuda {

// One exists at a time. A call without its context current, or memory left at its end, fails the
// test.
struct FakeGpu {
  struct Stream {
    void RunTo(size_t position);

    std::vector<std::function<void()>> work;
    size_t done = 0;
  };
  struct Event {
    Stream* stream = nullptr;
    size_t position = 0;
  };

  FakeGpu();
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;
  ~FakeGpu();

  void RunAll();

  Driver driver;
  std::unique_ptr<Context> context;
  std::vector<CUcontext> context_stack;
  std::deque<Stream> streams;
  std::deque<Event> events;
  std::map<uint64_t, std::string> allocations;
  uint64_t free_device_bytes = UINT64_MAX;
  uint64_t event_records = 0;
  CUresult fault = CUDA_SUCCESS;  // What every call in the context returns.
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_FAKE_DRIVER_H_
