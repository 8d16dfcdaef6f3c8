// What the tests on the simulated driver share. They reach the cuda plugin through libdavit, as a
// host does.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_FIXTURE_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_FIXTURE_H_

#include <gmock/gmock.h>  // IWYU pragma: export
#include <gtest/gtest.h>  // IWYU pragma: export

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/simulator/control.h"    // IWYU pragma: export
#include "backends/cuda/simulator/functions.h"  // IWYU pragma: export
#include "davit/davit.hpp"                      // IWYU pragma: export

namespace davit::cuda::simulator {

using Words = std::vector<uint32_t>;

// first, first + 1, and so on.
Words Rising(size_t count, uint32_t first = 0);

// add.comp sets result[i] to source[i] + amount. While the simulator runs no PTX, the fixture's
// executor does that in its place, for the launch's own grid, rounds and addresses. It also stands
// in for the backend's own kernels. Other kernels do nothing.
const Program& AddProgram();
LaunchPlan Adding(uint32_t amount, uint32_t count);
Pipeline AddPipeline(const Device& device, OutputCache cache = OutputCache::kOff);

// Fails the test if the action does not throw.
Error ErrorOf(const std::function<void()>& action);
void ExpectError(Code code, const std::string& part, const std::function<void()>& action);

// Gives what a callback for the ticket was told.
std::future<std::optional<Error>> OutcomeOf(const Ticket& ticket);

// The calls so far that made memory, a stream, an event, a module or a graph.
uint64_t AllocatingCalls();

// Another user of a device's primary context, such as PyTorch.
class HostContext {
 public:
  explicit HostContext(int device = 0);
  HostContext(const HostContext&) = delete;
  HostContext& operator=(const HostContext&) = delete;
  ~HostContext();

  // With the context current.
  void Do(const std::function<void()>& action) const;
  CUcontext handle() const { return handle_; }

 private:
  const int device_;
  CUcontext handle_ = nullptr;
};

// A test fails if it breaks a rule of the driver or leaks one of its objects.
class Simulated : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // For a scenario that needs a driver that has not been used, or leaves it unfit for others.
  static void InFreshProcess(const std::function<void()>& scenario);
};

// The same, with the first device open.
class SimulatedDevice : public Simulated {
 protected:
  struct Opened {
    Device device = Device::open("cuda");
    Pipeline add = AddPipeline(device);
    Queue queue = device.create_queue();
  };

  void SetUp() override;
  void TearDown() override;

  const Device& device() const { return opened_->device; }
  const Pipeline& add() const { return opened_->add; }
  const Queue& queue() const { return opened_->queue; }
  Buffer BufferOf(const Words& words, Memory memory = Memory::kDevice) const;
  void Close() { opened_.reset(); }

 private:
  std::unique_ptr<Opened> opened_;
};

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_FIXTURE_H_
