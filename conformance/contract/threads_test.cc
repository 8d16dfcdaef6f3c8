// Every object is usable from any thread.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <latch>
#include <set>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Threads = Contract;

constexpr uint32_t kThreadCount = 6;

// Starts them as nearly together as it can, and passes on what they throw.
void InThreads(const std::function<void(uint32_t)>& work) {
  std::latch ready(kThreadCount);
  std::vector<std::future<void>> threads(kThreadCount);
  for (uint32_t thread = 0; thread < kThreadCount; ++thread) {
    threads[thread] = std::async(std::launch::async, [&, thread] {
      ready.arrive_and_wait();
      work(thread);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

TEST_F(Threads, OpenAndCloseDevicesAtOnce) {
  InThreads([&](uint32_t thread) {
    const Device device = Device::open(BackendUnderTest());
    const Queue queue = device.create_queue();
    const Buffer buffer = device.create_buffer(8);
    queue.submit(CommandList().fill(buffer, thread));
    EXPECT_EQ(queue.read<uint32_t>(buffer), Words(2, thread));
  });
}

TEST_F(Threads, ReplayAndUpdateOnePreparedList) {
  const Pipeline census = Build("census");
  const Buffer tally = Upload(Words(8));
  PreparedList list = device_.prepare(CommandList()
                                          .dispatch(census, {.grid = {5}}, {tally})
                                          .dispatch(census, {.grid = {5}}, {tally}));
  InThreads([&](uint32_t thread) {
    const Queue own = device_.create_queue();
    for (uint32_t round = 0; round < 20; ++round) {
      // A replay that saw half of an update would not run ten workgroups.
      const uint64_t first = (thread + round) % 11;
      list.update({{.index = 0, .launch = LaunchPlan{.grid = {first}}},
                   {.index = 1, .launch = LaunchPlan{.grid = {10 - first}}}});
      (thread % 2 == 0 ? own : queue_).submit(list);
    }
  });
  EXPECT_EQ(Download(tally)[0], kThreadCount * 20 * 10);
}

TEST_F(Threads, RunRoundsAtOnce) {
  Need(DAVIT_CAP_FIXPOINT);
  const Pipeline step = Build("step", kUncached);
  InThreads([&](uint32_t thread) {
    const Queue own = device_.create_queue();
    const Words words = RandomWords(3000, thread);
    const LaunchPlan launch = WithRounds(StepLaunch(words.size(), 1), 3);
    for (uint32_t repeat = 0; repeat < 4; ++repeat) {
      const Buffer state = Upload(words);
      own.submit(CommandList().dispatch(step, launch, {state}));
      EXPECT_TRUE(Same(OutputOf(step, launch, {words}), Affine(words, 27, 13)));
      EXPECT_TRUE(Same(own.read<uint32_t>(state), Affine(words, 27, 13)));
    }
  });
}

TEST_F(Threads, StartBatchesAndWaitForOneFuture) {
  const Pipeline affine = Build("affine");
  const Words common = RandomWords(20'000);
  Future<Outputs> shared = dispatch_async(affine, AffineLaunch(common.size(), 3, 1), {common});
  InThreads([&](uint32_t thread) {
    std::vector<AsyncDispatch> batch(8);
    for (uint32_t item = 0; item < 8; ++item) {
      batch[item] = {&affine, AffineLaunch(common.size(), item, thread), {common}};
    }
    const std::vector<Outputs> results = dispatch_async(batch).get();
    shared.wait();
    for (uint32_t item = 0; item < 8; ++item) {
      EXPECT_TRUE(Same(results[item][0].to_vector<uint32_t>(), Affine(common, item, thread)));
    }
  });
  EXPECT_TRUE(Same(shared.get()[0].to_vector<uint32_t>(), Affine(common, 3, 1)));
}

TEST_F(Threads, AllocateWhileOthersTrim) {
  InThreads([&](uint32_t thread) {
    for (uint32_t round = 0; round < 20; ++round) {
      const Buffer buffer = device_.create_buffer(uint64_t{16} << (round % 16));
      queue_.submit(CommandList().fill(buffer, thread));
      if (round % kThreadCount == thread) device_.trim();
      EXPECT_TRUE(Same(Download(buffer), Words(buffer.size() / 4, thread)));
    }
  });
}

TEST_F(Threads, ShareOneQueueAndGetDistinctTickets) {
  std::vector<std::vector<DavitTicket>> tickets(kThreadCount);
  InThreads([&](uint32_t thread) {
    for (uint32_t round = 0; round < 30; ++round) {
      const Words words = RandomWords(1 + (round * 13), thread);
      const Buffer source = Upload(words);
      const Buffer target = device_.create_buffer(source.size());
      const Ticket ticket = queue_.submit(CommandList().copy(source, target));
      tickets[thread].push_back(ticket.ticket);
      if (round % 2 == 0) ticket.wait();
      EXPECT_TRUE(Same(Download(target), words));
    }
  });
  std::set<DavitTicket> distinct;
  for (const std::vector<DavitTicket>& own : tickets) {
    EXPECT_TRUE(std::ranges::is_sorted(own));
    distinct.insert(own.begin(), own.end());
  }
  EXPECT_EQ(distinct.size(), 30 * kThreadCount);
}

TEST_F(Threads, AllWaitOnOneTicketFromQueuesOfTheirOwn) {
  const Buffer large = Upload(Words(1'000'000));
  const Ticket filled = queue_.submit(CommandList().fill(large, 4U));
  InThreads([&](uint32_t thread) {
    const Queue own = device_.create_queue();
    if (thread % 2 == 0) filled.wait();
    if (thread % 2 == 1) own.submit(CommandList(), {filled});
    EXPECT_EQ(own.read<uint32_t>(large.range(large.size() - 4)), Words{4});
  });
}

TEST_F(Threads, ThatRaceToDestroyABufferHaveOneWinner) {
  const DavitBufferDesc desc{.size = sizeof(desc), .bytes = 64};
  std::vector<DavitBuffer> buffers(50);
  for (DavitBuffer& buffer : buffers) check(api_.buffer_create(device_.handle(), &desc, &buffer));
  std::atomic<size_t> destroyed = 0;
  InThreads([&](uint32_t thread) {
    for (DavitBuffer buffer : buffers) {
      try {
        if (thread % 2 == 0) queue_.submit(CommandList().fill({buffer, 0, 64}, thread));
        check(api_.buffer_destroy(buffer));
        ++destroyed;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), Code::kInvalidArgument) << error.what();
      }
    }
  });
  EXPECT_EQ(destroyed, buffers.size());
}

TEST_F(Threads, DispatchOnePipelineThroughHitsMissesAndEvictions) {
  const Pipeline affine =
      Build("affine", {.output_cache_entries = device_.has(DAVIT_CAP_OUTPUT_CACHE) ? 4U : 0U});
  InThreads([&](uint32_t thread) {
    for (uint32_t round = 0; round < 40; ++round) {
      const uint32_t key = (thread + (round / 2)) % 7;
      const Words x = RandomWords(50 + (key * 100), key);
      EXPECT_TRUE(Same(OutputOf(affine, AffineLaunch(x.size(), 3, key), {x}), Affine(x, 3, key)));
    }
  });
}

TEST_F(Threads, RunOnePipelineOnQueuesOfTheirOwn) {
  const Pipeline step = Build("step");
  InThreads([&](uint32_t thread) {
    const Queue own = device_.create_queue();
    Words expected = RandomWords(500, thread);
    const Buffer state = Upload(expected);
    for (uint32_t round = 0; round < 20; ++round) {
      own.submit(CommandList().dispatch(step, StepLaunch(500, thread + round), {state}));
      expected = Affine(expected, 3, thread + round);
    }
    EXPECT_TRUE(Same(own.read<uint32_t>(state), expected));
  });
}

TEST_F(Threads, CompileAKeyOnceHoweverManyAsk) {
  Need(DAVIT_CAP_SPIRV);
  Need(DAVIT_CAP_PIPELINE_CACHE);
  InThreads([&](uint32_t thread) {
    const Pipeline affine = Build("affine", {.constants = {{"kExtra", thread % 2}}});
    EXPECT_EQ(OutputOf(affine, AffineLaunch(1, 2, 0), {Words{5}}), Words{10 + (thread % 2)});
  });
  EXPECT_EQ(Compiles(), 2U);
  EXPECT_EQ(Counter("pipeline_cache_hits"), kThreadCount - 2);
}

TEST_F(Threads, CompileSourceAtOnce) {
  Need(DAVIT_CAP_SPIRV);
  InThreads([&](uint32_t thread) {
    const Pipeline step = device_.create_pipeline(Program::from_source(KernelSource("step")));
    EXPECT_EQ(OutputOf(step, StepLaunch(1, thread), {Words{1}}), Words{3 + thread});
  });
}

}  // namespace
}  // namespace davit::conformance
