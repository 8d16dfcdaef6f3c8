// Which commands run side by side, and which kernels start early.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

std::vector<bool> EarlyStarts() {
  std::vector<bool> early;
  for (const Launch& launch : Launches()) early.push_back(launch.starts_early);
  return early;
}

class Overlap : public SimulatedDevice {
 protected:
  BufferRange Word(uint64_t index) const { return words_->range(16 * index, 4); }

  // Whether a graph lets `second` go before a dispatch from word 0 to word 1. The simulator's first
  // launch of a graph takes the newest node that may run.
  bool Overtakes(const std::function<void(CommandList&)>& second) const {
    CommandList commands;
    commands.dispatch(add(), {.grid = {7}, .parameters = Adding(1, 1).parameters},
                      {Word(0), Word(1)});
    second(commands);
    const PreparedList list = device().prepare(commands);
    ClearRecords();
    queue().run(list);
    EXPECT_GE(Launches().size(), 2U);
    return Launches().back().grid[0] == 7;
  }
  bool Overtakes(const BufferRange& source, const BufferRange& result,
                 const LaunchPlan& launch = Adding(1, 1)) const {
    return Overtakes([&](CommandList& list) { list.dispatch(add(), launch, {source, result}); });
  }

  void SetUp() override {
    SimulatedDevice::SetUp();
    words_ = BufferOf(Words(64, 1));
  }
  void TearDown() override {
    words_.reset();
    SimulatedDevice::TearDown();
  }

 private:
  std::optional<Buffer> words_;
};

TEST_F(Overlap, ADispatchWaitsOnlyForThoseThatItConflictsWith) {
  EXPECT_TRUE(Overtakes(Word(2), Word(3)));
  EXPECT_TRUE(Overtakes(Word(0), Word(3)));
  EXPECT_FALSE(Overtakes(Word(1), Word(3)));
  EXPECT_FALSE(Overtakes(Word(2), Word(0)));
  EXPECT_FALSE(Overtakes(Word(2), Word(1)));
}

TEST_F(Overlap, WhatTheHostCanWatchKeepsItsPlace) {
  for (const Memory memory : {Memory::kHost, Memory::kManaged}) {
    EXPECT_TRUE(Overtakes(BufferOf({1}, memory), Word(3)));
    EXPECT_FALSE(Overtakes(Word(2), BufferOf({1}, memory)));
  }
}

TEST_F(Overlap, TimestampsRoundsAndCooperativeLaunchesKeepTheirPlaces) {
  const Buffer stamp = BufferOf(Words(2));
  EXPECT_FALSE(Overtakes([&](CommandList& list) { list.timestamp(stamp); }));
  LaunchPlan launch = Adding(1, 1);
  launch.cooperative = true;
  EXPECT_FALSE(Overtakes(Word(2), Word(3), launch));
  launch = Adding(1, 1);
  launch.fixpoint_iterations = 2;
  EXPECT_FALSE(Overtakes(Word(2), Word(3), launch));
}

TEST_F(Overlap, KernelsThatReachPastTheirBindingsKeepTheirPlaces) {
  const auto overtakes = [&](const Program& program) {
    const Pipeline pipeline = device().create_pipeline(program);
    return Overtakes([&](CommandList& list) { list.dispatch(pipeline, {.grid = {1}}, {Word(3)}); });
  };
  const auto shader = [](const std::string& body) {
    return Program::from_source(R"(#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Far { uint far; };
layout(binding = 0) buffer Near { uint near; };
void main() {)" + body + "}",
                                "reach.comp");
  };
  EXPECT_TRUE(overtakes(shader("near += 1u;")));
  EXPECT_FALSE(overtakes(shader("near = Far(uvec2(near)).far;")));
  EXPECT_FALSE(overtakes(shader("debugPrintfEXT(\"%u\", near);")));
}

TEST_F(Overlap, AnUpdateBuildsAgainOnlyForEdgesThatAreMissingAndNotForEver) {
  CommandList commands;
  for (uint64_t index = 0; index < 3; ++index) {
    commands.dispatch(add(), Adding(1, 1), {Word(2 * index), Word(2 * index + 1)});
  }
  PreparedList list = device().prepare(commands);
  const auto builds = [&] { return device().counters().at("graph_builds"); };
  // Half of this update would conflict.
  list.update(
      {{.index = 0, .bindings = {Word(2), Word(3)}}, {.index = 1, .bindings = {Word(0), Word(1)}}});
  EXPECT_EQ(builds(), 1U);
  for (uint32_t turn = 0; turn < 6; ++turn) {
    const BufferRange source = Word(turn % 2 == 0 ? 1 : 3);
    queue().submit(CommandList().fill(source, 0U));
    queue().run(list.set_bindings(2, {source, Word(5)}));
    EXPECT_EQ(queue().read<uint32_t>(Word(5)), Words{3});
  }
  EXPECT_EQ(builds(), 3U);
}

TEST_F(Overlap, AKernelStartsEarlyOnlyStraightAfterAnother) {
  const Buffer stamp = BufferOf(Words(2));
  CommandList commands;
  const auto step = [&] { commands.dispatch(add(), Adding(1, 1), {Word(0), Word(0)}); };
  step();
  step();
  commands.timestamp(stamp);
  step();
  step();
  queue().run(commands);
  EXPECT_THAT(EarlyStarts(), testing::ElementsAre(false, true, false, false, true));
  ClearRecords();
  queue().run(device().prepare(commands));
  EXPECT_THAT(EarlyStarts(), testing::ElementsAre(false, true, false, false, true));
}

TEST_F(Overlap, SmallCopiesAndFillsOfWordsAreKernelsInAGraph) {
  constexpr uint64_t kLargest = 64 << 10;
  const Buffer source = BufferOf(Rising(kLargest / 4 + 1));
  const Buffer target = BufferOf(Words(kLargest / 4 + 1));
  const auto kernels_for = [&](uint64_t offset, uint64_t bytes) {
    ClearRecords();
    queue().run(device().prepare(CommandList()
                                     .fill(target.range(offset, bytes), uint8_t{1})
                                     .copy(source.range(0, bytes), target.range(offset, bytes))));
    return EarlyStarts();
  };
  EXPECT_THAT(kernels_for(4, kLargest), testing::ElementsAre(false, true));
  EXPECT_THAT(kernels_for(0, kLargest + 4), testing::IsEmpty());
  EXPECT_THAT(kernels_for(2, 4), testing::IsEmpty());
  EXPECT_THAT(kernels_for(0, 6), testing::IsEmpty());
}

TEST_F(Overlap, ACopyThatOutgrowsTheKernelBuildsTheGraphAgainOnce) {
  PreparedList list = device().prepare(CommandList().copy(Word(0), Word(1)));
  const Buffer source = BufferOf({0x01020304});
  for (const uint64_t bytes : {4, 3, 4, 3}) {
    const Buffer target = BufferOf({0});
    queue().run(list.update(
        {{.index = 0, .source = source.range(0, bytes), .target = target.range(0, bytes)}}));
    EXPECT_EQ(queue().read<uint32_t>(target), Words{bytes == 4 ? 0x01020304U : 0x020304U});
  }
  EXPECT_EQ(device().counters().at("graph_builds"), 2U);
}

using EarlyStart = Simulated;

TEST_F(EarlyStart, NeedsTheArchitectureAndTheDriver) {
  const auto expect = [](const Options& options, bool in_stream, bool in_graph) {
    InFreshProcess([&] {
      Configure(options);
      const Device device = Device::open("cuda");
      const Pipeline add = AddPipeline(device);
      const Queue queue = device.create_queue();
      const Buffer word = device.create_buffer(4);
      CommandList commands;
      commands.dispatch(add, Adding(1, 1), {word, word}).dispatch(add, Adding(1, 1), {word, word});
      queue.run(commands);
      queue.run(device.prepare(commands));
      EXPECT_THAT(EarlyStarts(), testing::ElementsAre(false, in_stream, false, in_graph));
    });
  };
  expect({.architecture = 89}, false, false);
  expect({.driver_version = 12020}, true, false);
  expect({.hidden = {"cuLaunchKernelEx"}}, false, true);
}

}  // namespace
}  // namespace davit::cuda::simulator
