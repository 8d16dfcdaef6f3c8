// Grids, workgroup memory and buffers at and past the driver's limits.

#include <cstdint>
#include <string>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

using Sizes = SimulatedDevice;

constexpr const char* kTileSource = R"(#version 450
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint kWords = 1;
layout(binding = 0) buffer Result { uint result[]; };
shared uint tile[kWords];
void main() {
  tile[result[0]] = gl_LocalInvocationID.x;
  barrier();
  result[1] = tile[result[2]];
})";

TEST_F(Sizes, ATallAndDeepGridRunsInPartsFromAQueueOrAGraph) {
  const Buffer source = BufferOf(Rising(1));
  const Buffer result = BufferOf(Rising(1));
  CommandList commands;
  commands.dispatch(add(), {.grid = {2, 70'000, 140'000}, .parameters = Adding(1, 1).parameters},
                    {source, result});
  queue().run(commands);
  queue().run(device().prepare(commands));
  uint64_t workgroups = 0;
  for (const Launch& launch : Launches()) {
    workgroups += uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  }
  EXPECT_EQ(workgroups, uint64_t{2} * 2 * 70'000 * 140'000);
}

TEST_F(Sizes, WorkgroupMemoryAbove48KiBRunsUpToTheDevicesLimit) {
  const Program program = Program::from_source(kTileSource, "tile.comp");
  const auto tile_of = [&](uint64_t bytes) {
    return device().create_pipeline(program,
                                    {.constants = {{0, static_cast<uint32_t>(bytes / 4)}}});
  };
  const Buffer buffer = BufferOf(Words(3));
  const uint64_t limit = device().info().max_shared_bytes;
  for (const uint64_t bytes : {uint64_t{(48 << 10) + 4}, limit}) {
    queue().run(CommandList().dispatch(tile_of(bytes), {.grid = {1}}, {buffer}));
    EXPECT_GE(Launches().back().dynamic_shared_bytes, bytes);
  }
  ExpectError(Code::kResourceExhausted, std::to_string(limit), [&] { tile_of(limit + 4); });
}

TEST_F(Sizes, ABufferAbove4GiBIsReachedToItsEnd) {
  constexpr uint64_t kWrap = uint64_t{1} << 32;
  constexpr uint64_t kBytes = kWrap + 4096;
  const Buffer large = device().create_buffer(kBytes);
  const BufferRange start = large.range(4096 - 12, 12);
  const BufferRange end = large.range(kBytes - 12);
  queue().write(start, Words(3, 7));
  queue().write(end, Rising(3));
  queue().run(CommandList()
                  .fill(end.range(0, 4), uint32_t{5})
                  .copy(end, large.range(kWrap / 2, 12))
                  .dispatch(add(), Adding(1, 3), {large.range(kWrap / 2, 12), end}));
  EXPECT_THAT(queue().read<uint32_t>(end), testing::ElementsAre(6, 2, 3));
  EXPECT_EQ(queue().read<uint32_t>(start), Words(3, 7));

  // A kernel that is bound to all of it gets a bound that has not been cut to 32 bits.
  const Buffer result = BufferOf(Words(1));
  const auto small_variant = Launches().back().ptx;
  queue().run(CommandList().dispatch(add(), Adding(1, 1), {large, result}));
  EXPECT_NE(Launches().back().ptx, small_variant);
}

TEST_F(Sizes, EmptyBuffersAndGridsSucceedAndNothingRuns) {
  for (const Memory memory : {Memory::kDevice, Memory::kHost, Memory::kManaged}) {
    const Buffer empty = device().create_buffer(0, memory);
    const Buffer other = device().create_buffer(0, memory);
    queue().write(empty, Words());
    EXPECT_EQ(queue().read<uint32_t>(empty), Words());
    CommandList commands;
    commands.fill(empty, uint32_t{1})
        .copy(empty, other)
        .dispatch(add(), Adding(1, 0), {empty, other})
        .dispatch(add(), {.grid = {4, 0}, .parameters = Adding(1, 0).parameters}, {empty, other});
    queue().run(commands);
    queue().run(device().prepare(commands));
  }
  queue().run(device().prepare(CommandList()));
  EXPECT_EQ(dispatch(add(), Adding(1, 0), {Bytes()})[0].size(), 0U);
  EXPECT_THAT(Launches(), testing::IsEmpty());
}

TEST_F(Sizes, AnUpdateMayMakeACommandEmptyOrTallAndBringItBack) {
  const Buffer source = BufferOf(Rising(3));
  const Buffer result = BufferOf(Words(3));
  PreparedList list = device().prepare(CommandList()
                                           .fill(result.range(0, 0), uint32_t{9})
                                           .dispatch(add(), Adding(1, 0), {source, result}));
  const auto expect = [&](const LaunchPlan& launch, uint64_t filled, const Words& words) {
    queue().write(result, Words(3));
    queue().run(list.update(
        {{.index = 0, .target = result.range(0, filled)}, {.index = 1, .launch = launch}}));
    EXPECT_EQ(queue().read<uint32_t>(result), words);
  };
  expect(Adding(1, 1), 8, {1, 9, 0});
  expect({.grid = {1, 70'000}, .parameters = Adding(2, 1).parameters}, 12, {2, 9, 9});
  expect(Adding(1, 0), 4, {9, 0, 0});
  expect(Adding(1, 2), 0, {1, 2, 0});
}

TEST_F(Sizes, ACooperativeGridFitsOrIsRefusedWithTheLimit) {
  const Buffer source = BufferOf(Words(1));
  const Buffer result = BufferOf(Words(1));
  const auto run = [&](uint64_t workgroups) {
    const LaunchPlan launch = {
        .grid = {workgroups}, .parameters = Adding(1, 1).parameters, .cooperative = true};
    CommandList commands;
    commands.dispatch(add(), launch, {source, result});
    queue().run(commands);
    queue().run(device().prepare(commands));
  };
  const uint64_t limit = add().max_cooperative_workgroups({.parameters = Adding(1, 1).parameters});
  EXPECT_EQ(limit, 8U * 32);
  run(limit);
  EXPECT_THAT(Launches(), testing::ElementsAre(testing::Field(&Launch::cooperative, true),
                                               testing::Field(&Launch::cooperative, true)));
  ExpectError(Code::kResourceExhausted, std::to_string(limit), [&] { run(limit + 1); });
}

TEST_F(Sizes, WritesAndReadsSurviveStagingAtEverySize) {
  const Words pattern = Rising(9 << 18);
  const auto* const bytes = reinterpret_cast<const char*>(pattern.data());
  for (const Memory memory : {Memory::kDevice, Memory::kHost, Memory::kManaged}) {
    for (const uint64_t size : {0, 1, 1 << 20, (1 << 20) + 1, 4 << 20, (5 << 20) - 3, 9 << 20}) {
      const Buffer buffer = device().create_buffer(size + 1, memory);
      queue().submit(CommandList().fill(buffer, 'f'));
      queue().write(buffer.range(1), Bytes(bytes, size));
      std::string read(size + 1, '\0');
      queue().read(buffer, MutableBytes(read.data(), read.size()));
      EXPECT_TRUE(read == "f" + std::string(bytes, size)) << size;
    }
  }
}

}  // namespace
}  // namespace davit::cuda::simulator
