// Changing the arguments of a prepared list.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using ListUpdates = Contract;

TEST_F(ListUpdates, ChangeParametersOrBindingsAndKeepTheRest) {
  const Pipeline affine = Build("affine");
  const Buffer x = Upload(Words{1, 2, 3});
  const Buffer y = Upload(Words(3));
  const Buffer longer_x = Upload(Words{4, 5, 6, 7});
  const Buffer longer_y = Upload(Words(4));
  PreparedList list =
      device_.prepare(CommandList().dispatch(affine, AffineLaunch(3, 2, 0), {x, y}));
  queue_.run(list.set_launch(0, AffineLaunch(3, 10, 1)));
  queue_.run(list.set_bindings(0, {longer_x, longer_y}));
  EXPECT_EQ(Download(y), (Words{11, 21, 31}));
  EXPECT_EQ(Download(longer_y), (Words{41, 51, 61, 71}));
  queue_.run(list.update({}).update({{.index = 0}}).set_bindings(0, {x.range(0, 8), longer_y}));
  EXPECT_EQ(Download(longer_y), (Words{11, 21, 61, 71}));
}

TEST_F(ListUpdates, AGridMayBecomeEmptyOrTallAndComeBack) {
  const Pipeline census = Build("census");
  const Buffer tally = device_.create_buffer(32);
  const Buffer copy = device_.create_buffer(32);
  const auto tall = [&](uint64_t count) {
    return std::min({count, device_.info().max_grid[1], device_.info().max_grid[2]});
  };
  const std::vector<Extent<uint64_t>> grids = {
      {0, 1}, {3, 2, 2}, {1, tall(70'000)}, {4}, {2, 0}, {1, 1, tall(140'000)}, {1, tall(66'000)},
      {0, 1}, {5}};
  for (const size_t first : {0, 1, 2}) {
    PreparedList list = device_.prepare(CommandList()
                                            .fill(tally, 0U)
                                            .dispatch(census, {.grid = grids[first]}, {tally})
                                            .copy(tally, copy));
    for (size_t next = first; next < (first == 0 ? grids.size() : first + 2); ++next) {
      if (next != first) list.set_launch(1, {.grid = grids[next]});
      queue_.submit(list);
      EXPECT_EQ(Download(copy), Census(grids[next])) << "grid " << next << " from " << first;
    }
  }
}

TEST_F(ListUpdates, BindingsMayComeToOverlapAndPartAgain) {
  const Pipeline overlap = Build("overlap");
  const Buffer before = device_.create_buffer(128);
  const Buffer after = device_.create_buffer(128);
  const Buffer seen = device_.create_buffer(128);
  PreparedList list = device_.prepare(
      CommandList().fill(before, 1U).dispatch(overlap, {.grid = {1}}, {before, after, seen}));
  for (const bool same : {false, true, false, true}) {
    queue_.submit(list.set_bindings(1, {before, same ? before : after, seen}));
    EXPECT_EQ(Download(seen.range(112)), same ? (Words{100, 100, 5, 100}) : (Words{0, 0, 1, 0}));
  }
}

TEST_F(ListUpdates, BindingsMayLoseTheirAlignmentAndGetItBack) {
  const Pipeline quads = Build("quads");
  const uint64_t odd = std::max<uint64_t>(SmallestOffset(), quads.plan().bindings[0].alignment);
  const Buffer source = device_.create_buffer(odd + 16);
  const Buffer result = device_.create_buffer(odd + 16);
  PreparedList list = device_.prepare(
      CommandList().dispatch(quads, {.grid = {1}}, {source.range(0, 16), result.range(0, 16)}));
  for (uint32_t turn = 0; turn < 5; ++turn) {
    const BufferRange from = source.range(turn % 2 * odd, 16);
    const BufferRange to = result.range(turn / 2 % 2 * odd, 16);
    queue_.write(from, Words{10, 20, 30, turn});
    queue_.submit(list.set_bindings(0, {from, to}));
    EXPECT_EQ(Download(to), (Words{turn + 1, 32, 23, 14}));
  }
}

TEST_F(ListUpdates, SharedMemoryMayGrowToTheLimit) {
  Need(DAVIT_CAP_DYNAMIC_SHARED);
  const Pipeline reverse =
      Build("reverse", {.plan = reflect(KernelNamed("reverse")).add_shared("tile")});
  const uint64_t most = (device_.info().max_shared_bytes - reverse.static_shared_bytes()) / 4;
  PreparedList list = device_.prepare(CommandList().dispatch(
      reverse, {.grid = {1}, .shared_bytes = 4}, {BufferRange(), BufferRange()}));
  for (const uint64_t count : {uint64_t{3}, most, uint64_t{100}}) {
    const Words words = RandomWords(count);
    const Buffer source = Upload(words);
    const Buffer result = device_.create_buffer(4 * count);
    queue_.submit(list.update({{.launch = LaunchPlan{.grid = {1}, .shared_bytes = 4 * count},
                                .bindings = {source, result}}}));
    EXPECT_TRUE(Same(Download(result), {words.rbegin(), words.rend()}));
  }
}

TEST_F(ListUpdates, ALaunchMayGainAndLoseRoundsAndCooperation) {
  Need(DAVIT_CAP_FIXPOINT);
  Need(DAVIT_CAP_COOPERATIVE);
  const Pipeline step = Build("step");
  const Buffer state = device_.create_buffer(4);
  PreparedList list =
      device_.prepare(CommandList().fill(state, 0U).dispatch(step, StepLaunch(1, 1), {state}));
  const Words after_rounds = {0, 1, 4, 13};
  for (const bool cooperative : {false, true, false}) {
    for (const uint32_t rounds : {1, 3, 2, 1}) {
      LaunchPlan launch = WithRounds(StepLaunch(1, 1), rounds);
      launch.cooperative = cooperative;
      queue_.submit(list.set_launch(1, launch));
      EXPECT_EQ(Download(state), Words{after_rounds[rounds]});
    }
  }
}

TEST_F(ListUpdates, ACopyMayMoveBetweenAnyKindsOfMemory) {
  PreparedList list = device_.prepare(CommandList().copy(BufferRange(), BufferRange()));
  uint32_t seed = 0;
  for (const Memory from : MemoryKinds()) {
    for (const Memory to : MemoryKinds()) {
      const Words words = RandomWords(100 + seed, seed);
      const Buffer source = Upload(words, from);
      const Buffer target = device_.create_buffer(source.size(), to);
      queue_.submit(list.update({{.source = source, .target = target}}));
      EXPECT_TRUE(Same(Download(target), words)) << seed;
      ++seed;
    }
  }
}

TEST_F(ListUpdates, AreMadeInOrder) {
  const Buffer words = Upload(Words{1, 2, 3});
  PreparedList list = device_.prepare(CommandList().copy(words.range(0, 4), words.range(4, 4)));
  queue_.run(list.update({{.target = words.range(8, 4)}, {.source = words.range(4, 4)}}));
  EXPECT_EQ(Download(words), (Words{1, 2, 2}));
}

TEST_F(ListUpdates, OneWrongUpdateStopsThemAll) {
  const Pipeline step = Build("step");
  const Buffer state = Upload(Words{0});
  const Buffer spare = Upload(Words{9});
  const Buffer foreign = Device::open(device_.backend()).create_buffer(4);
  PreparedList list =
      device_.prepare(CommandList().fill(state, 1U).dispatch(step, StepLaunch(1, 2), {state}));
  const std::vector<ListUpdate> wrong = {
      {.index = 2},
      {.index = 0, .launch = StepLaunch(1, 1)},
      {.index = 0, .source = spare},
      {.index = 0, .target = spare.range(1, 3)},
      {.index = 1, .target = spare},
      {.index = 1, .launch = AffineLaunch(1, 1, 1), .bindings = {state, state}},
      {.index = 1, .launch = LaunchPlan{.grid = {1}}},
      {.index = 1, .launch = WithRounds(StepLaunch(1, 1), 0)},
      {.index = 1, .bindings = {state.range(0, 8)}},
      {.index = 1, .bindings = {foreign}}};
  for (const ListUpdate& update : wrong) {
    EXPECT_TRUE(Refused([&] { list.update({{.index = 0, .target = spare}, update}); }))
        << &update - wrong.data();
  }
  EXPECT_TRUE(Refused([&] { list.set_bindings(1, {}); }));
  queue_.run(list);
  EXPECT_EQ(Download(state), Words{5});
  EXPECT_EQ(Download(spare), Words{9});
}

TEST_F(ListUpdates, OneThatIsPastTheCooperativeLimitStopsThemAll) {
  Need(DAVIT_CAP_COOPERATIVE);
  const Pipeline step = Build("step");
  const Buffer state = Upload(Words{0});
  LaunchPlan crowded = StepLaunch(64 * (step.max_cooperative_workgroups() + 1), 1);
  crowded.cooperative = true;
  PreparedList list = device_.prepare(CommandList()
                                          .dispatch(step, StepLaunch(1, 1), {state})
                                          .dispatch(step, StepLaunch(1, 2), {state}));
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] {
    list.update({{.index = 0, .launch = StepLaunch(1, 7)}, {.index = 1, .launch = crowded}});
  }));
  queue_.run(list);
  EXPECT_EQ(Download(state), Words{5});
}

TEST_F(ListUpdates, LeaveSubmittedReplaysAsTheyWere) {
  const Pipeline slow = Build("slow");
  const Pipeline affine = Build("affine");
  const Buffer delay = Upload(Words{1});
  const Buffer y = Upload(Words{0});
  const Buffer results = Upload(Words(40));
  const Queue other = device_.create_queue();
  PreparedList list = device_.prepare(
      CommandList().dispatch(affine, AffineLaunch(1, 0, 0), {y, y}).copy(y, results.range(0, 4)));
  Words expected;
  for (uint32_t turn = 0; turn < 40; ++turn) {
    // Only the replay will be left to keep this one.
    const Buffer x = device_.create_buffer(4);
    other.write(x, Words{turn});
    if (turn % 10 == 0) queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {delay}));
    queue_.submit(
        list.update({{.index = 0, .launch = AffineLaunch(1, 100, turn), .bindings = {x, y}},
                     {.index = 1, .target = results.range(uint64_t{4} * turn, 4)}}));
    expected.push_back(101 * turn);
  }
  EXPECT_TRUE(Same(Download(results), expected));
}

// A list of fills, copies and dispatches over some buffers, beside what it should do to them.
class ListModel {
 public:
  static constexpr uint32_t kCommands = 9;
  static constexpr uint32_t kWords = 1024;

  ListModel(const std::vector<Buffer>& buffers, uint64_t alignment)
      : buffers_(buffers),
        unit_(static_cast<uint32_t>(alignment / 4)),
        contents_(buffers.size(), Words(kWords)),
        moves_(kCommands) {}

  static bool IsFill(uint32_t index) { return index % 3 == 0; }
  static bool IsCopy(uint32_t index) { return index % 3 == 1; }

  ListUpdate RandomUpdate() {
    const uint32_t index = Below(kCommands);
    Move& move = moves_[index];
    move = {.count = Below(4) == 0 ? 0 : Below(kWords / 2), .bias = Below(1000)};
    move.from = RandomPlace();
    do {
      move.to = RandomPlace();
    } while (move.to.buffer == move.from.buffer);
    if (!IsCopy(index) && Below(3) == 0) move.to = move.from;
    const BufferRange source = RangeAt(move.from, move.count);
    const BufferRange target = RangeAt(move.to, move.count);
    if (IsFill(index)) return {.index = index, .target = target};
    if (IsCopy(index)) return {.index = index, .source = source, .target = target};
    return {.index = index,
            .launch = AffineLaunch(move.count, 3, move.bias),
            .bindings = {source, target}};
  }

  void Replay() {
    for (uint32_t index = 0; index < kCommands; ++index) {
      const Move& move = moves_[index];
      for (uint32_t i = 0; i < move.count; ++i) {
        uint32_t word = contents_[move.from.buffer][move.from.start + i];
        if (!IsCopy(index)) word = IsFill(index) ? index + 1 : (word * 3) + move.bias;
        contents_[move.to.buffer][move.to.start + i] = word;
      }
    }
  }

  const Words& contents(size_t buffer) const { return contents_[buffer]; }

 private:
  struct Place {
    uint32_t buffer = 0;
    uint32_t start = 0;
  };
  struct Move {
    uint32_t count = 0;
    uint32_t bias = 0;
    Place from{};
    Place to{};
  };

  uint32_t Below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
  Place RandomPlace() { return {Below(buffers_.size()), Below(kWords / 2) / unit_ * unit_}; }
  BufferRange RangeAt(Place place, uint64_t count) const {
    return buffers_[place.buffer].range(uint64_t{4} * place.start, 4 * count);
  }

  const std::vector<Buffer>& buffers_;
  uint32_t unit_;
  std::vector<Words> contents_;
  std::vector<Move> moves_;
  std::mt19937 random_{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_F(ListUpdates, AnySequenceOfThemGivesWhatTheCommandsWould) {
  const Pipeline affine = Build("affine");
  std::vector<Buffer> buffers;
  buffers.push_back(Upload(Words(ListModel::kWords)));
  for (const Memory memory : MemoryKinds())
    buffers.push_back(Upload(Words(ListModel::kWords), memory));
  CommandList commands;
  const BufferRange none;
  for (uint32_t index = 0; index < ListModel::kCommands; index += 3) {
    commands.fill(none, index + 1).copy(none, none);
    commands.dispatch(affine, AffineLaunch(0, 0, 0), {none, none});
  }
  PreparedList list = device_.prepare(commands);
  ListModel model(buffers, SmallestOffset());
  for (uint32_t turn = 1; turn <= 200; ++turn) {
    std::vector<ListUpdate> updates(turn % 4);
    for (ListUpdate& update : updates) update = model.RandomUpdate();
    list.update(updates);
    if (turn % 7 == 0) continue;
    queue_.submit(list);
    model.Replay();
    for (size_t buffer = 0; turn % 5 == 0 && buffer < buffers.size(); ++buffer) {
      ASSERT_TRUE(Same(Download(buffers[buffer]), model.contents(buffer))) << "turn " << turn;
    }
  }
}

}  // namespace
}  // namespace davit::conformance
