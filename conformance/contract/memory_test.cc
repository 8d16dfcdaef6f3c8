// Managed memory, sub-ranges, large transfers, and the budget.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Memories = Contract;

TEST_F(Memories, ManagedMemoryPassesBetweenTheHostAndKernels) {
  Need(DAVIT_CAP_MANAGED_MEMORY);
  const Pipeline step = Build("step");
  Words expected = RandomWords(5000);
  const Buffer state = device_.create_buffer(4 * expected.size(), Memory::kManaged);
  EXPECT_EQ(state.memory(), Memory::kManaged);
  const std::span<uint32_t> host = state.host<uint32_t>();
  std::ranges::copy(expected, host.begin());
  for (uint32_t turn = 0; turn < 3; ++turn) {
    host[turn] = expected[turn] = turn;
    queue_.run(CommandList().dispatch(step, StepLaunch(5000, turn), {state}));
    expected = Affine(expected, 3, turn);
    EXPECT_TRUE(Same({host.begin(), host.end()}, expected));
  }
}

TEST_F(Memories, EachKindMayBeEmptyAndIsCopiedToEachOtherInOrder) {
  for (const Memory from : MemoryKinds()) {
    EXPECT_EQ(device_.create_buffer(0, from).size(), 0U);
    for (const Memory to : MemoryKinds()) {
      const Buffer source = device_.create_buffer(40'000, from);
      const Buffer target = Upload(Words(10'002), to);
      queue_.submit(
          CommandList().fill(source, 7U).copy(source, target.range(4, 40'000)).fill(source, 8U));
      Words expected(10'002, 7);
      expected.front() = expected.back() = 0;
      EXPECT_TRUE(Same(Download(target), expected));
    }
  }
}

TEST_F(Memories, ARangeOfARangeCountsFromItsStartAndStaysInside) {
  const Buffer words = Upload(Words{0, 1, 2, 3, 4, 5});
  const BufferRange middle = words.range(4, 16);
  queue_.run(CommandList().fill(middle.range(4, 8).range(4, 4), 9U));
  EXPECT_EQ(Download(middle), (Words{1, 2, 9, 4}));
  EXPECT_EQ(Download(middle.range(16, 0)), Words());
  EXPECT_TRUE(Refused([&] { middle.range(12, 8); }));
  EXPECT_TRUE(Refused([&] { middle.range(20, 0); }));
  EXPECT_TRUE(Refused([&] { middle.range(4, UINT64_MAX); }));
}

// No two pieces of it are alike, at any size that a backend might cut it into.
Words NumberedWords(size_t count) {
  Words words(count);
  uint32_t value = 0;
  for (uint32_t *word = words.data(), *end = word + count; word != end; ++word) {
    *word = value += 0x9e3779b1;
  }
  return words;
}

TEST_F(Memories, LargeTransfersTakeAnyAddressesAndSizes) {
  constexpr uint64_t kRoom = 44 << 20;
  const Words pattern = NumberedWords(kRoom / 4);
  const auto* source = reinterpret_cast<const uint8_t*>(pattern.data());
  const Buffer buffer = device_.create_buffer(kRoom);
  std::vector<uint8_t> back(kRoom);
  for (const uint64_t bytes : {(41 << 20) + 12'347, 16 << 20, (8 << 20) - 1, (2 << 20) + 1}) {
    const uint64_t offset = 1 + (bytes % 5);
    // Not waited for: the write must follow it.
    queue_.submit(CommandList().fill(buffer, uint8_t{0xee}));
    queue_.write(buffer.range(offset), {source + 3, bytes});
    back[bytes + 3] = 0x11;
    queue_.read(buffer.range(offset - 1), {&back[1], bytes + 2});
    EXPECT_EQ(std::memcmp(&back[2], source + 3, bytes), 0) << bytes << " bytes";
    EXPECT_EQ((Words{back[0], back[1], back[bytes + 2], back[bytes + 3]}),
              (Words{0, 0xee, 0xee, 0x11}));
  }
}

TEST_F(Memories, LargeTransfersAreOrderedWithTheWorkAroundThem) {
  constexpr size_t kCount = (5 << 20) + 1;
  Words words = NumberedWords(kCount);
  const uint32_t last = words.back();
  const Buffer buffer = Upload(words);
  const Buffer seen = device_.create_buffer(4);
  // Complete on return, so another queue needs no ticket.
  device_.create_queue().run(CommandList().copy(buffer.range(buffer.size() - 4), seen));
  EXPECT_EQ(Download(seen), Words{last});
  queue_.submit(CommandList().fill(buffer, 1U).fill(buffer, 0U));
  queue_.read(buffer, words);
  EXPECT_TRUE(Same(words, Words(kCount)));
}

TEST_F(Memories, TheBudgetFollowsBuffersAndTrimGivesThemBack) {
  Need(DAVIT_CAP_MEMORY_BUDGET);
  constexpr uint64_t kBytes = 48 << 20;
  const MemoryBudget before = device_.budget();
  EXPECT_GT(before.available_bytes, 0U);
  EXPECT_LE(before.available_bytes, before.total_bytes);
  {
    const Buffer buffer = device_.create_buffer(kBytes);
    EXPECT_GE(device_.budget().used_bytes, before.used_bytes + kBytes);
    EXPECT_LT(Device::open(device_.backend()).budget().used_bytes, kBytes);
  }
  const MemoryBudget freed = device_.budget();
  EXPECT_EQ(freed.total_bytes, before.total_bytes);
  EXPECT_EQ(freed.used_bytes, before.used_bytes);
  EXPECT_LE(freed.idle_bytes, freed.available_bytes);
  device_.trim();
  EXPECT_LE(device_.budget().idle_bytes, before.idle_bytes);
}

TEST_F(Memories, DispatchesHoldNoMemoryOnceTrimmed) {
  Need(DAVIT_CAP_MEMORY_BUDGET);
  const Pipeline sparse = Build("sparse", kUncached);
  constexpr uint64_t kCount = 2 << 20;
  const LaunchPlan launch = {
      .element_count = kCount, .grid = {1}, .parameters = Parameters::of(0U)};
  for (uint32_t turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(OutputOf(sparse, launch).at(0), 7U);
    device_.trim();
    const MemoryBudget budget = device_.budget();
    EXPECT_LT(budget.used_bytes + budget.idle_bytes, 4 * kCount);
  }
}

TEST_F(Memories, TrimSparesLiveBuffersAndThoseOfSubmittedWork) {
  for (const Memory memory : MemoryKinds()) {
    const Words words = RandomWords(20'000);
    const Buffer target = device_.create_buffer(4 * words.size(), memory);
    {
      const Buffer source = Upload(words, memory);
      const Buffer delay = device_.create_buffer(8 << 20);
      queue_.submit(CommandList().fill(delay, 0U).copy(source, target));
    }
    device_.trim();
    EXPECT_TRUE(Same(Download(target), words));
  }
}

}  // namespace
}  // namespace davit::conformance
