// Leaves only the operations on tiles that a GPU has, and those only where all lanes run them.
//
// A spread of four neighbouring words of workgroup memory becomes one load of tiles. That cannot be
// checked lane by lane, so an index that may be outside is held to a line of zeros after the
// object. Failing that, or where alignment is not proved, the lanes vote. What is left becomes
// shuffles.

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "compiler/analysis/tile_sources.h"
#include "compiler/ir/lanes.h"
#include "compiler/ir/tiles.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

// Equal spreads share their results while no more tiles than this lie between. Each takes a
// register.
constexpr size_t kMostRememberedTiles = 40;
// Every GPU with tensor cores allows a kernel this much workgroup memory.
constexpr uint64_t kSurelyAllowedBytes = 64 << 10;

// Whether each workgroup object could grow by a line.
bool HasRoomForZeroLines(const Module& module) {
  uint64_t bytes = 0;
  for (const Object& object : module.objects) {
    if (object.space != Space::kWorkgroup) continue;
    bytes += std::min(object.size.value_or(kSurelyAllowedBytes), kSurelyAllowedBytes) +
             2 * uint64_t{kTileLineBytes};
  }
  return bytes <= kSurelyAllowedBytes;
}

// Longer extents keep the checks as they were. Every invocation writes the zeros, so none waits.
void AppendZeroLine(Module& module, uint32_t object) {
  ForEachInstruction(module.body, [&](Instruction& each) {
    if (IsAccess(each.op) && each.access.object == object && each.access.checked) {
      each.access.extent += kTileLineBytes;
    }
  });
  const uint64_t end = module.objects[object].size.value_or(0);
  module.objects[object].size = end + kTileLineBytes;
  Instruction clear;
  clear.op = Op::kStore;
  clear.operands.assign(1 + kLanesPerLine, module.Constant(Type::kI32, 0));
  clear.access = {
      .object = object, .offset = end, .extent = end + kTileLineBytes, .checked = false};
  module.body.body.insert(module.body.body.begin(), std::move(clear));
}

class TileLowering {
 public:
  TileLowering(Module& module, bool keep_transposes)
      : module_(module),
        builder_(module),
        keep_transposes_(keep_transposes),
        sources_(FindTileSources(module)),
        has_room_(HasRoomForZeroLines(module)),
        all_lanes_(builder_.Word(UINT32_MAX)) {}

  // The instructions that it replaces are left for RemoveDeadCode.
  void Run() {
    Substitution substitution(module_);
    builder_.Rewrite([&](Instruction& instruction) {
      if (IsJump(instruction.op)) remembered_.clear();
      if (!IsTileOperation(instruction.op)) return;
      const Values values =
          IsSpread(instruction.op) ? Remembered(instruction) : Guarded(instruction);
      for (size_t i = 0; i < values.size(); ++i)
        substitution.Replace(instruction.results[i], values[i]);
    });
    ForEachInstruction(module_.body, [&](Instruction& each) { substitution.Apply(each); });
    for (const uint32_t object : with_zero_lines_) AppendZeroLine(module_, object);
  }

 private:
  struct Spread {
    Op op;
    Values operands;
    Values tiles;
  };

  Value With(Op op, Value value, uint32_t constant) {
    return builder_.Emit(op, value, builder_.Word(constant));
  }

  Values Remembered(const Instruction& spread) {
    const auto found = std::ranges::find_if(remembered_, [&](const Spread& each) {
      return each.op == spread.op && each.operands == spread.operands &&
             each.tiles.size() == spread.results.size();
    });
    const Values tiles = found == remembered_.end() ? Guarded(spread) : found->tiles;
    if (found != remembered_.end()) remembered_.erase(found);
    remembered_.push_back({spread.op, spread.operands, tiles});
    size_t held = 0;
    for (const Spread& each : remembered_) held += each.tiles.size();
    for (; held > kMostRememberedTiles; remembered_.pop_front())
      held -= remembered_.front().tiles.size();
    return tiles;
  }

  Values Guarded(const Instruction& instruction) {
    Values operands = instruction.operands;
    const Value active = std::exchange(operands.back(), all_lanes_);
    const size_t count = instruction.results.size();
    const auto in_whole_subgroup = [&] {
      if (IsMma(instruction.op)) return OnTiles(builder_, instruction.op, operands, count);
      return IsSpread(instruction.op) ? LoadOrShuffle(instruction)
                                      : Values{Transposed(operands[0])};
    };
    const auto in_part = [&] {
      return IsMma(instruction.op) ? Values(operands.end() - 1 - count, operands.end() - 1)
                                   : Values(count, builder_.Word(0));
    };
    return builder_.If(builder_.Emit(Op::kEq, active, all_lanes_), in_whole_subgroup, in_part);
  }

  Values LoadOrShuffle(const Instruction& spread) {
    const auto found = sources_.find(spread.result());
    const auto shuffle = [&](const Values& words) {
      Values tiles = SpreadByShuffles(words);
      tiles.resize(spread.results.size());
      for (Value& tile : tiles) tile = spread.op == Op::kSpread ? tile : Transposed(tile);
      return tiles;
    };
    if (found == sources_.end())
      return shuffle({spread.operands.begin(), spread.operands.end() - 1});
    const TileSource& source = found->second;
    if (const Value held = HeldToZeroLine(source))
      return LoadTiles(spread, {.index = held, .access = source.access});
    return builder_.If(
        AllCanLoad(source), [&] { return LoadTiles(spread, source); },
        [&] { return shuffle(LoadWords(source)); });
  }

  // Gives no value unless each line is either wholly inside or wholly outside.
  Value HeldToZeroLine(const TileSource& source) {
    const Access& access = source.access;
    const uint64_t size = module_.objects[access.object].size.value_or(0);
    if (!access.checked || !has_room_ || !source.is_aligned ||
        access.extent != access.offset + kTileLineBytes || access.stride == 0 ||
        kTileLineBytes % access.stride != 0 || size % kTileLineBytes != 0 || size < access.extent) {
      return {};
    }
    with_zero_lines_.insert(access.object);
    return With(Op::kUMin, source.index,
                static_cast<uint32_t>((size - access.offset) / access.stride));
  }

  // The operands again, so that the other branch does not wait for them.
  Values LoadWords(const TileSource& source) {
    Values words;
    for (const Access& access : source.words)
      words.push_back(builder_.Load(Type::kI32, source.index, access));
    return words;
  }

  Values LoadTiles(const Instruction& spread, const TileSource& source) {
    Instruction load = builder_.Make(
        spread.op == Op::kSpread ? Op::kLoadTiles : Op::kLoadTransposed, {source.index});
    load.access = source.access;
    load.access.checked = false;
    Values tiles(spread.results.size());
    for (Value& tile : tiles) tile = module_.NewValue(Type::kI32);
    load.results = tiles;
    builder_.Append(std::move(load));
    return tiles;
  }

  Value AllCanLoad(const TileSource& source) {
    const Access& access = source.access;
    Value can = access.checked ? IsInside(source) : builder_.Bool(true);
    if (!source.is_aligned) {
      const Value start =
          With(Op::kAdd, With(Op::kMul, source.index, access.stride % kTileLineBytes),
               access.offset % kTileLineBytes);
      can = builder_.Emit(Op::kAnd, can, With(Op::kEq, With(Op::kURem, start, kTileLineBytes), 0));
    }
    if (module_.IsConstant(can)) return can;
    return With(Op::kEq, AmongLanes(builder_, Op::kBallot, {can, all_lanes_}), UINT32_MAX);
  }

  Value IsInside(const TileSource& source) {
    const Access& access = source.access;
    if (const std::optional<uint64_t> size = module_.objects[access.object].size) {
      const uint64_t limit = IndexLimit(*size, access.stride, access.extent);
      return With(Op::kULt, source.index, std::min<uint64_t>(limit, UINT32_MAX));
    }
    const auto wide = [&](uint64_t number) { return builder_.Constant(Type::kI64, number); };
    const Value start =
        builder_.Emit(Op::kMul, builder_.Resize(Type::kI64, source.index, /*is_signed=*/false),
                      wide(access.stride));
    return builder_.Emit(Op::kULe, builder_.Emit(Op::kAdd, start, wide(access.extent)),
                         builder_.Size(access.object));
  }

  Value FromLane(Value word, Value lane) {
    return AmongLanes(builder_, Op::kShuffle, {word, lane, all_lanes_});
  }

  // Word `i` becomes word `i xor key`, for a key of two bits that differs between lanes.
  Values Permuted(Values words, Value key) {
    for (const uint32_t bit : {1, 2}) {
      const Value swaps = With(Op::kNe, With(Op::kAnd, key, bit), 0);
      const Values before = words;
      for (size_t i = 0; i < words.size(); ++i)
        words[i] = builder_.Emit(Op::kSelect, swaps, before[i ^ bit], before[i]);
    }
    return words;
  }

  // In round `r`, the lanes of tile `j` offer word `j xor r`, so that each lane can take one.
  Values SpreadByShuffles(const Values& own) {
    Values words = Permuted(own, With(Op::kUDiv, LaneIndex(builder_), kTileLines));
    const Value quarter = OwnQuarter(builder_);
    const Value line = OwnLine(builder_);
    for (uint32_t round = 0; round < words.size(); ++round) {
      const Value first = With(Op::kMul, With(Op::kXor, quarter, round), kTileLines);
      words[round] = FromLane(words[round], builder_.Emit(Op::kAdd, first, line));
    }
    return Permuted(words, quarter);
  }

  Value Transposed(Value tile) {
    if (keep_transposes_) return OnTiles(builder_, Op::kTranspose, {tile, all_lanes_}, 1)[0];
    const Value line = OwnLine(builder_);
    const Value source =
        builder_.Emit(Op::kAdd, With(Op::kMul, OwnQuarter(builder_), 2 * kLanesPerLine),
                      With(Op::kUDiv, line, 2));
    const Value shift = With(Op::kMul, With(Op::kURem, line, 2), 16);
    const Value low = builder_.Emit(Op::kUShr, FromLane(tile, source), shift);
    const Value high =
        builder_.Emit(Op::kUShr, FromLane(tile, With(Op::kAdd, source, kLanesPerLine)), shift);
    return builder_.Emit(Op::kOr, With(Op::kAnd, low, UINT16_MAX), With(Op::kShl, high, 16));
  }

  Module& module_;
  Builder builder_;
  const bool keep_transposes_;
  const TileSources sources_;
  const bool has_room_;
  const Value all_lanes_;
  std::set<uint32_t> with_zero_lines_;  // Objects.
  std::deque<Spread> remembered_;       // In the current region, the last used last.
};

}  // namespace

void LowerTiles(Module& module, bool keep_transposes) {
  if (!UsesTiles(module)) return;
  TileLowering(module, keep_transposes).Run();
  RemoveDeadCode(module);
  // Operations in a row share their test for a whole subgroup.
  NumberValues(module);
  JoinBranches(module);
  RemoveDeadCode(module);
}

}  // namespace davit::ir
