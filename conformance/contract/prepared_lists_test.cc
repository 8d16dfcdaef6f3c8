// Prepared lists: what a replay does, and what a list keeps alive.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using PreparedLists = Contract;

TEST_F(PreparedLists, RunNothingUntilSubmittedAndAllOfItEachTime) {
  const Buffer words = Upload(Words{1, 2, 3, 4});
  const PreparedList list = device_.prepare(CommandList()
                                                .copy(words.range(8, 4), words.range(12, 4))
                                                .copy(words.range(4, 4), words.range(8, 4))
                                                .fill(words.range(4, 4), 9U)
                                                .set_label("shift"));
  EXPECT_EQ(Download(words), (Words{1, 2, 3, 4}));
  queue_.run(list);
  EXPECT_EQ(Download(words), (Words{1, 9, 2, 3}));
  queue_.run(list);
  EXPECT_EQ(Download(words), (Words{1, 9, 9, 2}));
}

TEST_F(PreparedLists, FillAndCopyAtAnyWidthAndOffsetInEachKindOfMemory) {
  for (const Memory memory : MemoryKinds()) {
    const Buffer bytes = Upload(Words(4), memory);
    queue_.run(device_.prepare(CommandList()
                                   .fill(bytes.range(1, 3), uint8_t{0xa1})
                                   .fill(bytes.range(6, 2), uint16_t{0xb2c3})
                                   .fill(bytes.range(8, 4), 0x01020304U)
                                   .copy(bytes.range(7, 3), bytes.range(13, 3))));
    EXPECT_EQ(Download(bytes), (Words{0xa1a1a100, 0xb2c30000, 0x01020304, 0x0304b200}));
  }
}

TEST_F(PreparedLists, FillAndCopyWholeWordsBetweenKindsOfMemory) {
  constexpr uint64_t kWords = 301;
  for (const Memory memory : MemoryKinds()) {
    Words expected = RandomWords(3 * kWords);
    const Buffer far = Upload(expected, memory);
    const Buffer near = Upload(Words(3 * kWords));
    queue_.run(device_.prepare(CommandList()
                                   .fill(far.range(4, 4 * kWords), uint8_t{0xa1})
                                   .copy(far, near)
                                   .fill(near.range(8 + 4 * kWords, 4 * kWords), uint16_t{0xb2c3})
                                   .copy(near, far)));
    std::fill_n(expected.begin() + 1, kWords, 0xa1a1a1a1);
    std::fill_n(expected.begin() + 2 + kWords, kWords, 0xb2c3b2c3);
    EXPECT_TRUE(Same(Download(far), expected));
  }
}

TEST_F(PreparedLists, MayBeEmptyOrHoldOnlyCommandsThatDoNothing) {
  const Buffer word = Upload(Words{1});
  const Ticket first = queue_.submit(device_.prepare(CommandList()));
  const Ticket second = queue_.submit(device_.prepare(
      CommandList().fill(word.range(4, 0), 7U).copy(BufferRange(), word.range(0, 0))));
  EXPECT_LT(first.ticket, second.ticket);
  EXPECT_TRUE(second.wait_for(kPatience));
  EXPECT_EQ(Download(word), Words{1});
}

TEST_F(PreparedLists, KeepAHundredDependentDispatchesInOrder) {
  const Pipeline step = Build("step");
  Words expected = RandomWords(200);
  const Buffer state = Upload(expected);
  CommandList commands;
  for (uint32_t term = 0; term < 100; ++term)
    commands.dispatch(step, StepLaunch(200, term), {state});
  const PreparedList list = device_.prepare(commands);
  commands.set_launch(0, StepLaunch(1, 77)).clear();
  for (uint32_t replay = 0; replay < 3; ++replay) {
    queue_.submit(list);
    for (uint32_t term = 0; term < 100; ++term) expected = Affine(expected, 3, term);
  }
  EXPECT_TRUE(Same(Download(state), expected));
}

TEST_F(PreparedLists, AReplayIsOrderedWithTheCommandsAroundIt) {
  const Pipeline step = Build("step");
  const Buffer state = Upload(Words{0});
  const PreparedList list =
      device_.prepare(CommandList().dispatch(step, StepLaunch(1, 1), {state}));
  queue_.run(CommandList()
                 .fill(state, 2U)
                 .replay(list)
                 .dispatch(step, StepLaunch(1, 5), {state})
                 .replay(list)
                 .replay(list));
  EXPECT_EQ(Download(state), Words{238});
}

TEST_F(PreparedLists, EachReplayWritesItsTimestampsAnew) {
  Need(DAVIT_CAP_TIMESTAMPS);
  const Pipeline slow = Build("slow");
  const Buffer state = Upload(Words{1});
  const Buffer stamps = Upload(Words(6));
  PreparedList list = device_.prepare(CommandList()
                                          .timestamp(stamps.range(0, 8))
                                          .dispatch(slow, SlowLaunch(), {state})
                                          .timestamp(stamps.range(8, 8)));
  queue_.run(list);
  const auto first = queue_.read<uint64_t>(stamps);
  EXPECT_LT(first[0], first[1]);
  queue_.run(list.update({{.index = 2, .target = stamps.range(16, 8)}}));
  const auto second = queue_.read<uint64_t>(stamps);
  EXPECT_GE(second[0], first[1]);
  EXPECT_EQ(second[1], first[1]);
  EXPECT_GT(second[2], second[0]);
}

TEST_F(PreparedLists, AWrongCommandIsRefusedWhenPreparedAndNamedByItsPlace) {
  const Buffer word = Upload(Words{1});
  const Buffer foreign = Device::open(device_.backend()).create_buffer(4);
  const PreparedList inner = device_.prepare(CommandList().fill(word, 2U));
  const auto refused_second = [&](const CommandList& commands) {
    return Refused([&] { device_.prepare(commands); }, {"command 1"});
  };
  EXPECT_TRUE(refused_second(CommandList().fill(word, 2U).fill(word.range(4, 4), 2U)));
  EXPECT_TRUE(refused_second(CommandList().fill(word, 2U).copy(word, word)));
  EXPECT_TRUE(refused_second(CommandList().fill(word, 2U).copy(foreign, word)));
  EXPECT_TRUE(refused_second(CommandList().fill(word, 2U).replay(inner)));
  EXPECT_EQ(Download(word), Words{1});
}

TEST_F(PreparedLists, AStaleOrForeignOneIsAnError) {
  const Buffer word = Upload(Words{1});
  CommandList commands;
  commands.fill(word, 2U).replay(device_.prepare(CommandList().fill(word, 3U)));
  EXPECT_TRUE(Refused([&] { queue_.run(commands); }));
  EXPECT_TRUE(Refused(api_.list_destroy(commands.raw()[1].list)));
  EXPECT_TRUE(Refused([&] { queue_.run(Device::open(device_.backend()).prepare(CommandList())); }));
  EXPECT_EQ(Download(word), Words{1});
}

TEST_F(PreparedLists, KeepBuffersThatWereDestroyedFromBeingReused) {
  const Words words = RandomWords(50'000);
  const Buffer target = device_.create_buffer(4 * words.size());
  const PreparedList list = device_.prepare(CommandList().copy(Upload(words), target));
  device_.trim();
  const Buffer successor = Upload(Words(words.size(), 5));
  queue_.run(list);
  EXPECT_TRUE(Same(Download(target), words));
}

TEST_F(PreparedLists, KeepPipelinesThatWereDestroyedAndEvicted) {
  if (device_.has(DAVIT_CAP_PIPELINE_CACHE)) Reopen({.pipeline_cache_entries = 1});
  const Buffer y = Upload(Words(2));
  PreparedList list = device_.prepare(
      CommandList().dispatch(Build("affine"), AffineLaunch(2, 2, 1), {Upload(Words{3, 4}), y}));
  for (uint32_t extra = 1; extra < 4; ++extra) Build("affine", {.constants = {{"kExtra", extra}}});
  queue_.run(list);
  EXPECT_EQ(Download(y), (Words{7, 9}));
  queue_.run(list.set_launch(0, AffineLaunch(2, 3, 0)));
  EXPECT_EQ(Download(y), (Words{9, 12}));
  // In place, which may take code that the pipeline has not needed yet.
  queue_.run(list.set_bindings(0, {y, y}));
  EXPECT_EQ(Download(y), (Words{27, 36}));
}

TEST_F(PreparedLists, MayBeDestroyedWhileTheirReplaysWait) {
  const Pipeline slow = Build("slow");
  const Buffer result = Upload(Words{0});
  {
    const Buffer state = Upload(Words{3});
    const PreparedList list =
        device_.prepare(CommandList().dispatch(slow, SlowLaunch(), {state}).copy(state, result));
    for (uint32_t replay = 0; replay < 3; ++replay) queue_.submit(list);
  }
  const Buffer successor = device_.create_buffer(4);
  device_.create_queue().write(successor, Words{8});
  EXPECT_EQ(Download(result), Words{Slow(Slow(Slow(3)))});
}

TEST_F(PreparedLists, OutliveTheirDeviceAndTheQueuesThatRanThem) {
  std::optional<Device> device = Device::open(device_.backend());
  const Queue last = device->create_queue();
  const Buffer words = device->create_buffer(8);
  PreparedList list = device->prepare(CommandList().fill(words.range(0, 4), 6U));
  device->create_queue().submit(list);
  device.reset();
  last.run(list.update({{.index = 0, .target = words.range(4, 4)}}));
  EXPECT_EQ(last.read<uint32_t>(words), (Words{6, 6}));
}

TEST_F(PreparedLists, TwoQueuesMayTakeTurnsWithOne) {
  const Pipeline step = Build("step");
  const Queue other = device_.create_queue();
  Words expected = RandomWords(5000);
  const Buffer state = Upload(expected);
  PreparedList list = device_.prepare(CommandList().dispatch(step, StepLaunch(5000, 0), {state}));
  Ticket last;
  for (uint32_t term = 0; term < 20; ++term) {
    last =
        (term % 2 == 0 ? queue_ : other).submit(list.set_launch(0, StepLaunch(5000, term)), {last});
    expected = Affine(expected, 3, term);
  }
  last.wait();
  EXPECT_TRUE(Same(Download(state), expected));
}

TEST_F(PreparedLists, TwoQueuesMayReplayOneWithRoundsAtOnce) {
  Need(DAVIT_CAP_FIXPOINT);
  const Pipeline census = Build("census");
  const Queue other = device_.create_queue();
  const Buffer tally = Upload(Words(8));
  const PreparedList list =
      device_.prepare(CommandList().dispatch(census, WithRounds({.grid = {9}}, 25), {tally}));
  for (uint32_t replay = 0; replay < 10; ++replay) {
    queue_.submit(list);
    other.submit(list);
  }
  other.run(CommandList());
  EXPECT_EQ(Download(tally)[0], 9U * 25 * 20);
}

}  // namespace
}  // namespace davit::conformance
