// Buffers, and the commands that need no kernel.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Buffers = Contract;
using Octets = std::vector<uint8_t>;

Octets CountingOctets(size_t count) {
  Octets octets(count);
  std::iota(octets.begin(), octets.end(), uint8_t{1});
  return octets;
}

TEST_F(Buffers, HoldWhatWasWrittenAtAnySize) {
  for (const size_t count : {0, 1, 3, 1024, 16'385, 1'300'001}) {
    const Words words = RandomWords(count);
    const Buffer buffer = Upload(words);
    EXPECT_EQ(buffer.size(), 4 * count);
    EXPECT_EQ(buffer.memory(), Memory::kDevice);
    EXPECT_TRUE(Same(Download(buffer), words));
  }
}

TEST_F(Buffers, ThatLiveTogetherShareNoMemory) {
  std::vector<Buffer> buffers;
  for (uint32_t i = 0; i < 48; ++i) {
    buffers.push_back(Upload(RandomWords(1 + (i * 37), i)));
    if (i % 3 == 1) buffers[i - 1] = Upload(RandomWords(1 + ((i - 1) * 37), i - 1));
  }
  for (uint32_t i = 0; i < 48; ++i) {
    EXPECT_TRUE(Same(Download(buffers[i]), RandomWords(1 + (i * 37), i)));
  }
}

TEST_F(Buffers, WritesAndReadsTouchOnlyTheirRange) {
  const Buffer buffer = Upload(CountingOctets(9));
  queue_.write(buffer.range(3, 3), Octets{70, 80, 90});
  EXPECT_EQ(queue_.read<uint8_t>(buffer), (Octets{1, 2, 3, 70, 80, 90, 7, 8, 9}));
  Octets target(5, 0xee);
  queue_.read(buffer.range(5, 3), {&target[1], 3});
  EXPECT_EQ(target, (Octets{0xee, 90, 7, 8, 0xee}));
}

TEST_F(Buffers, AWriteIsDoneWithItsSourceWhenItReturns) {
  for (const size_t count : {16, 600'000}) {
    Words source = RandomWords(count);
    const Buffer buffer = Upload(source);
    std::ranges::fill(source, 0);
    EXPECT_TRUE(Same(Download(buffer), RandomWords(count)));
  }
}

TEST_F(Buffers, CopiesTakeAnyOffsetsAndSizes) {
  const Octets octets = CountingOctets(200);
  const Buffer source = Upload(octets);
  for (const uint64_t size : {0, 1, 7, 64, 131}) {
    const Buffer target = Upload(Octets(200));
    queue_.run(CommandList().copy(source.range(3, size), target.range(18, size)));
    Octets expected(200);
    std::ranges::copy(std::span(octets).subspan(3, size), expected.begin() + 18);
    EXPECT_EQ(queue_.read<uint8_t>(target), expected);
  }
}

TEST_F(Buffers, ACopyMayStayInsideOneBufferButNotOverlap) {
  const Buffer buffer = Upload(Words{1, 2, 3, 4});
  queue_.run(CommandList().copy(buffer.range(0, 8), buffer.range(8, 8)));
  EXPECT_TRUE(
      Refused([&] { queue_.run(CommandList().copy(buffer.range(0, 8), buffer.range(7, 8))); }));
  EXPECT_TRUE(
      Refused([&] { queue_.run(CommandList().copy(buffer.range(0, 4), buffer.range(8, 8))); }));
  EXPECT_EQ(Download(buffer), (Words{1, 2, 1, 2}));
}

TEST_F(Buffers, FillsRepeatPatternsOfEachWidth) {
  const Buffer buffer = Upload(Octets(20));
  queue_.run(CommandList()
                 .fill(buffer.range(1, 3), uint8_t{9})
                 .fill(buffer.range(6, 4), uint16_t{0x0201})
                 .fill(buffer.range(12, 4), uint32_t{0x06050403})
                 .fill(buffer.range(16, 0), uint32_t{0xffffffff}));
  EXPECT_EQ(queue_.read<uint8_t>(buffer),
            (Octets{0, 9, 9, 9, 0, 0, 1, 2, 1, 2, 0, 0, 3, 4, 5, 6, 0, 0, 0, 0}));
}

TEST_F(Buffers, ALargeFillReachesItsEnd) {
  const Buffer buffer = device_.create_buffer(uint64_t{4} * 700'001);
  queue_.run(CommandList().fill(buffer, 0x12345678U));
  EXPECT_TRUE(Same(Download(buffer), Words(700'001, 0x12345678)));
}

TEST_F(Buffers, AFillMustBeAlignedToItsPattern) {
  const Buffer buffer = Upload(Words{1, 2, 3});
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(buffer.range(2, 4), 0U)); }));
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(buffer.range(0, 3), uint16_t{0})); }));
  EXPECT_EQ(Download(buffer), (Words{1, 2, 3}));
}

TEST_F(Buffers, ARangeMustLieInsideItsBuffer) {
  const Buffer buffer = Upload(Words{1, 2});
  Words host(4, 9);
  for (const BufferRange& range : {buffer.range(4, 8), buffer.range(12, 0),
                                   buffer.range(UINT64_MAX - 3, 8), BufferRange(nullptr, 0, 4)}) {
    EXPECT_TRUE(Refused([&] { check(api_.queue_write(queue_.handle(), &range, host.data())); }));
    EXPECT_TRUE(Refused([&] { check(api_.queue_read(queue_.handle(), &range, host.data())); }));
    EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(range, 0U)); }));
  }
  EXPECT_EQ(host, Words(4, 9));
  EXPECT_EQ(Download(buffer), (Words{1, 2}));
}

TEST_F(Buffers, AnEmptyRangeNeedsNoBufferAndNoHostMemory) {
  const BufferRange nothing;
  EXPECT_NO_THROW(check(api_.queue_write(queue_.handle(), &nothing, nullptr)));
  EXPECT_NO_THROW(check(api_.queue_read(queue_.handle(), &nothing, nullptr)));
  EXPECT_NO_THROW(queue_.run(CommandList().copy(nothing, nothing).fill(nothing, 1U)));
}

TEST_F(Buffers, HostMemoryIsSharedWithCommands) {
  Need(DAVIT_CAP_HOST_MEMORY);
  const Buffer buffer = device_.create_buffer(16, Memory::kHost);
  const std::span<uint32_t> words = buffer.host<uint32_t>();
  std::iota(words.begin(), words.end(), 5);
  queue_.run(CommandList().copy(buffer.range(0, 4), buffer.range(12, 4)));
  EXPECT_EQ(Words(words.begin(), words.end()), (Words{5, 6, 7, 5}));
  EXPECT_EQ(Download(buffer), (Words{5, 6, 7, 5}));
}

TEST_F(Buffers, HostMemoryIsSharedWithKernels) {
  Need(DAVIT_CAP_HOST_MEMORY);
  const Pipeline step = Build("step");
  const Buffer buffer = device_.create_buffer(8, Memory::kHost);
  std::ranges::fill(buffer.host<uint32_t>(), 10);
  queue_.run(CommandList().dispatch(step, StepLaunch(1, 2), {buffer.range(0, 4)}));
  EXPECT_EQ(buffer.host<uint32_t>()[0], 32U);
  EXPECT_EQ(buffer.host<uint32_t>()[1], 10U);
}

}  // namespace
}  // namespace davit::conformance
