// A backend may overlap the commands of a list, but the results are those of one after another.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// Takes one run of words to another, in a buffer that is cut into cells.
struct CellMove {
  static constexpr uint32_t kCells = 24;
  static constexpr uint32_t kCellWords = 64;
  enum class Kind : uint8_t { kDispatch, kCopy, kFill };

  // The two runs do not overlap.
  void Place(std::mt19937& random) {
    cells = 1 + random() % 2;
    from = random() % (kCells - 1);
    to = (from + 2 + random() % (kCells - 4)) % (kCells - 1);
  }

  BufferRange Run(const Buffer& buffer, uint32_t first) const {
    const uint64_t bytes = uint64_t{cells} * kCellWords * 4 - (IsRagged() ? 1 : 0);
    return buffer.range(uint64_t{first} * kCellWords * 4, bytes);
  }
  // Some copies leave out their last byte, since a backend may treat whole words differently.
  bool IsRagged() const { return kind == Kind::kCopy && value % 2 == 0; }
  LaunchPlan Launch() const { return AffineLaunch(uint64_t{cells} * kCellWords, 3, value); }

  void Record(const Pipeline& affine, const Buffer& buffer, CommandList& list) const {
    if (kind == Kind::kDispatch)
      list.dispatch(affine, Launch(), {Run(buffer, from), Run(buffer, to)});
    if (kind == Kind::kCopy) list.copy(Run(buffer, from), Run(buffer, to));
    if (kind == Kind::kFill) list.fill(Run(buffer, to), value);
  }

  void Apply(Words& words) const {
    uint32_t& last = words[(to + cells) * kCellWords - 1];
    const uint32_t last_byte = last & 0xff000000;
    for (uint32_t word = 0; word < cells * kCellWords; ++word) {
      const uint32_t source = words[from * kCellWords + word];
      const std::array results = {source * 3 + value, source, value};
      words[to * kCellWords + word] = results[static_cast<size_t>(kind)];
    }
    if (IsRagged()) last = (last & 0xffffff) | last_byte;
  }

  Kind kind = Kind::kDispatch;
  uint32_t value = 0;
  uint32_t cells = 0;
  uint32_t from = 0;
  uint32_t to = 0;
};

std::vector<CellMove> RandomMoves(uint32_t count, std::mt19937& random) {
  std::vector<CellMove> moves(count);
  for (CellMove& move : moves) {
    move.kind = static_cast<CellMove::Kind>(random() % 2 == 0 ? 0 : random() % 3);
    move.value = random();
    move.Place(random);
  }
  return moves;
}

using Ordering = BothWays;

TEST_P(Ordering, RandomCommandsOnOneBufferGiveWhatTheyWouldInTurn) {
  const Pipeline affine = Build("affine");
  std::mt19937 random(1);
  for (const uint32_t count : {6, 12, 24, 140}) {
    Words expected = RandomWords(size_t{CellMove::kCells} * CellMove::kCellWords, count);
    const Buffer buffer = Upload(expected);
    CommandList commands;
    for (const CellMove& move : RandomMoves(count, random)) {
      move.Record(affine, buffer, commands);
      move.Apply(expected);
    }
    Perform(commands);
    EXPECT_TRUE(Same(Download(buffer), expected)) << count << " commands";
  }
}

// Each workgroup reads words that others have just written, and that it has read before.
TEST_P(Ordering, ADispatchSeesAllThatTheOneBeforeItWrote) {
  const Pipeline relay = Build("relay");
  const uint32_t count = IsRealGpu() ? 20'000 : 200;
  Words a = RandomWords(count, 1);
  Words b = RandomWords(count, 2);
  std::array buffers = {Upload(a), Upload(b), Upload(a), Upload(b)};
  CommandList commands;
  for (uint32_t round = 0; round < (IsRealGpu() ? 2000U : 10U); ++round) {
    commands.dispatch(relay, {.element_count = count},
                      {buffers[0], buffers[1], buffers[2], buffers[3]});
    std::ranges::rotate(buffers, buffers.begin() + 2);
    const Words old_a = a;
    const Words old_b = b;
    for (uint32_t index = 0; index < count; ++index) {
      a[index] = old_a[count - 1 - index] * 3 + index;
      b[index] = old_b[(index + 1) % count] + old_a[index];
    }
  }
  Perform(commands);
  EXPECT_TRUE(Same(Download(buffers[0]), a));
  EXPECT_TRUE(Same(Download(buffers[1]), b));
}

TEST_P(Ordering, AnIndirectGridIsReadAfterItIsWritten) {
  Need(DAVIT_CAP_INDIRECT_DISPATCH);
  const Buffer grid = Upload(Words(3));
  const Buffer state = Upload(Words{1});
  Perform(CommandList()
              .fill(grid, 1U)
              .dispatch_indirect(Build("step"), {.parameters = Parameters::of(4U)}, {state}, grid)
              .fill(grid, 0U));
  EXPECT_EQ(Download(state), Words{7});
}

INSTANTIATE_TEST_SUITE_P(, Ordering, testing::Bool(), BothWays::Name);

using UpdatedOrdering = Contract;

TEST_F(UpdatedOrdering, FollowsTheNewRanges) {
  const Pipeline affine = Build("affine");
  std::mt19937 random(2);
  for (uint32_t trial = 0; trial < 4; ++trial) {
    const Words start = RandomWords(size_t{CellMove::kCells} * CellMove::kCellWords, trial);
    const Buffer buffer = Upload(start);
    std::vector<CellMove> moves = RandomMoves(10, random);
    CommandList commands;
    for (const CellMove& move : moves) move.Record(affine, buffer, commands);
    PreparedList list = device_.prepare(commands);
    for (uint32_t turn = 0; turn < 6; ++turn) {
      const auto index = static_cast<uint32_t>(random() % moves.size());
      CellMove& moved = moves[index];
      moved.Place(random);
      const BufferRange source = moved.Run(buffer, moved.from);
      const BufferRange target = moved.Run(buffer, moved.to);
      if (moved.kind == CellMove::Kind::kDispatch) {
        list.update({{.index = index, .launch = moved.Launch(), .bindings = {source, target}}});
      } else if (moved.kind == CellMove::Kind::kCopy) {
        list.update({{.index = index, .source = source, .target = target}});
      } else {
        list.update({{.index = index, .target = target}});
      }
      queue_.write(buffer, start);
      queue_.submit(list);
      Words expected = start;
      for (const CellMove& move : moves) move.Apply(expected);
      ASSERT_TRUE(Same(Download(buffer), expected)) << "trial " << trial << ", turn " << turn;
    }
  }
}

}  // namespace
}  // namespace davit::conformance
