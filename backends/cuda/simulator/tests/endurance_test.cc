// Many threads and many dispatches, on the simulated driver and on null.

#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"
#include "backends/cuda/simulator/tests/workload.h"

// A sanitizer's allocator has this, and leaves mallinfo2 empty.
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace davit::cuda::simulator {
namespace {

bool IsSanitized() { return &__sanitizer_get_current_allocated_bytes != nullptr; }

size_t HeapInUse() {
  if (IsSanitized()) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class OnBackend : public Simulated, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Simulated::SetUp();
    if (std::ranges::count(Backend::list(), GetParam(), &InstalledBackend::name) == 0) {
      GTEST_SKIP() << "the " << GetParam() << " backend was not built";
    }
  }
};

class Threads : public OnBackend {};

TEST_P(Threads, SixteenShareOneDevice) {
  constexpr uint32_t kThreads = 16;
  const Device device = Device::open(GetParam());
  const Pipeline add = AddPipeline(device);
  const Queue shared_queue = device.create_queue();
  const Buffer total = device.create_buffer(4);
  shared_queue.write(total, Words{0});
  PreparedList shared_list =
      device.prepare(CommandList().dispatch(add, Adding(1, 1), {total, total}));

  std::latch start(kThreads);
  const auto work = [&](size_t first_part) {
    const Words words = Rising(600'000, static_cast<uint32_t>(first_part));  // Several chunks.
    const Buffer own = device.create_buffer(words.size() * sizeof(uint32_t));
    start.arrive_and_wait();
    shared_queue.write(own, words);
    EXPECT_TRUE(shared_queue.read<uint32_t>(own) == words);
    for (size_t step = 0; step < Workload().size(); ++step) {
      const WorkloadPart& part = Workload()[(first_part + step) % Workload().size()];
      const Ticket ticket = shared_queue.submit(shared_list.set_launch(0, Adding(1, 1)));
      if (part.portable) {
        EXPECT_NO_THROW(part.run({device, add})) << part.name;
      }
      ticket.wait();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (uint32_t index = 0; index < kThreads; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(shared_queue.read<uint32_t>(total).at(0), kThreads * Workload().size());
}

class FlatMemory : public OnBackend {
 protected:
  // Slow builds do a short run, in which a leak of one allocation a dispatch still shows.
  static void ExpectFlat(uint32_t full_count, const std::function<void(uint32_t)>& dispatch_one) {
    constexpr uint32_t kWarmUp = 3000;
    constexpr size_t kSlackBytes = 64 << 10;
    const uint32_t count = DAVIT_OPTIMIZED && !IsSanitized() ? full_count : 5000;
    for (uint32_t index = 0; index < kWarmUp; ++index) dispatch_one(index);
    const auto objects = LiveObjects();
    const uint64_t device_bytes = UsedBytes(0);
    const size_t heap = HeapInUse();
    ASSERT_GT(heap, 0U);
    for (uint32_t index = 0; index < count; ++index) dispatch_one(kWarmUp + index);
    EXPECT_LE(HeapInUse(), heap + kSlackBytes);
    EXPECT_EQ(LiveObjects(), objects);
    EXPECT_EQ(UsedBytes(0), device_bytes);
  }

  // Each input comes twice, so that a cache keeps hitting, storing and evicting.
  static void ExpectFlatDispatches(OutputCache cache) {
    const Pipeline add = AddPipeline(Device::open(GetParam()), cache);
    const LaunchPlan launch = Adding(1, 4);
    Words input(4);
    Words output(4);
    uint64_t wrong = 0;
    ExpectFlat(1'000'000, [&](uint32_t index) {
      input[3] = index / 2;
      dispatch_into(add, launch, {input}, {output});
      wrong += output[3] == input[3] + 1 ? 0 : 1;
    });
    EXPECT_EQ(wrong, 0U);
  }
};

TEST_P(FlatMemory, OverAMillionDispatchesWithTheCacheOff) {
  ExpectFlatDispatches(OutputCache::kOff);
}

TEST_P(FlatMemory, OverAMillionDispatchesWithTheCacheOn) {
  ExpectFlatDispatches(OutputCache::kAuto);
}

TEST_P(FlatMemory, OverSubmissionsThatEachHaveANewBuffer) {
  constexpr uint32_t kBurst = 100;
  const Device device = Device::open(GetParam());
  const Pipeline add = AddPipeline(device);
  const Queue queue = device.create_queue();
  const Buffer source = device.create_buffer(4);
  queue.write(source, Words{0});
  const LaunchPlan launch = Adding(1, 1);
  CommandList commands;
  {
    // The pool then already has as many as can be in use at once.
    std::vector<Buffer> peak;
    while (peak.size() < kBurst) peak.push_back(device.create_buffer(4));
  }
  ExpectFlat(100'000, [&](uint32_t index) {
    const Buffer result = device.create_buffer(4);
    commands.clear();
    const Ticket ticket = queue.submit(commands.dispatch(add, launch, {source, result}));
    if (index % kBurst == kBurst - 1) ticket.wait();
  });
}

std::string NameOfBackend(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Backends, Threads, testing::Values("cuda", "null"), NameOfBackend);
INSTANTIATE_TEST_SUITE_P(Backends, FlatMemory, testing::Values("cuda", "null"), NameOfBackend);

}  // namespace
}  // namespace davit::cuda::simulator
