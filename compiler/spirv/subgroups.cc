// Subgroup operations, all made from the IR's ballots, shuffles, reductions and scans.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/ir/lanes.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// Older SPIRV-Headers lack these.
constexpr auto kOpQuadAll = static_cast<spv::Op>(5110);
constexpr auto kOpQuadAny = static_cast<spv::Op>(5111);

constexpr uint32_t kQuadLanes = 4;

constexpr std::array kCombinations = std::to_array<std::pair<spv::Op, ir::Op>>({
    {spv::Op::OpGroupNonUniformIAdd, ir::Op::kAdd},
    {spv::Op::OpGroupNonUniformFAdd, ir::Op::kFAdd},
    {spv::Op::OpGroupNonUniformIMul, ir::Op::kMul},
    {spv::Op::OpGroupNonUniformFMul, ir::Op::kFMul},
    {spv::Op::OpGroupNonUniformSMin, ir::Op::kSMin},
    {spv::Op::OpGroupNonUniformUMin, ir::Op::kUMin},
    {spv::Op::OpGroupNonUniformFMin, ir::Op::kFMin},
    {spv::Op::OpGroupNonUniformSMax, ir::Op::kSMax},
    {spv::Op::OpGroupNonUniformUMax, ir::Op::kUMax},
    {spv::Op::OpGroupNonUniformFMax, ir::Op::kFMax},
    {spv::Op::OpGroupNonUniformBitwiseAnd, ir::Op::kAnd},
    {spv::Op::OpGroupNonUniformBitwiseOr, ir::Op::kOr},
    {spv::Op::OpGroupNonUniformBitwiseXor, ir::Op::kXor},
    {spv::Op::OpGroupNonUniformLogicalAnd, ir::Op::kAnd},
    {spv::Op::OpGroupNonUniformLogicalOr, ir::Op::kOr},
    {spv::Op::OpGroupNonUniformLogicalXor, ir::Op::kXor},
});

ir::Value IdentityOf(ir::Builder& builder, ir::Op op, ir::Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (op) {
    case ir::Op::kMul:
      return builder.Constant(type, 1);
    case ir::Op::kFMul:
      return builder.Float(type, 1);
    case ir::Op::kFMin:
      return builder.Float(type, kInfinity);
    case ir::Op::kFMax:
      return builder.Float(type, -kInfinity);
    case ir::Op::kSMin:
      return builder.Constant(type, ir::SignBit(type) - 1);
    case ir::Op::kSMax:
      return builder.Constant(type, ir::SignBit(type));
    case ir::Op::kUMin:
    case ir::Op::kAnd:
      return builder.Constant(type, UINT64_MAX);
    default:
      return builder.Constant(type, 0);
  }
}

// The instructions of SPIR-V 1.3 name a scope first. Those of the extensions do not, but for one.
bool NamesScope(spv::Op op) {
  return (op >= spv::Op::OpGroupNonUniformElect && op <= spv::Op::OpGroupNonUniformQuadSwap) ||
         op == spv::Op::OpGroupNonUniformRotateKHR;
}

class SubgroupTranslator {
 public:
  SubgroupTranslator(Context& context, const Instruction& instruction)
      : context_(context),
        builder_(context.builder()),
        instruction_(instruction),
        first_(NamesScope(instruction.op()) ? 4 : 3) {}

  bool Translate() {
    if (NamesScope(instruction_.op()) &&
        context_.ConstantAt(instruction_[3]) != static_cast<uint32_t>(spv::Scope::Subgroup)) {
      RefuseUnsupported(absl::StrCat(NameOf(instruction_.op()), " beyond a subgroup"));
    }
    return TranslateVote() || TranslateBallot() || TranslateShuffle() || TranslateCombination();
  }

 private:
  Id Operand(size_t index) const { return instruction_[first_ + index]; }
  bool HasOperand(size_t index) const { return first_ + index < instruction_.size(); }
  ir::Value Scalar(size_t index) { return context_.Scalar(Operand(index)); }
  ir::Value AsWord(size_t index) { return builder_.Resize(ir::Type::kI32, Scalar(index), false); }
  // Only the first word of a ballot stands for any lanes.
  ir::Value BallotAt(size_t index) { return context_.Scalars(Operand(index)).at(0); }

  ir::Value WithWord(ir::Op op, ir::Value left, uint32_t right) {
    return builder_.Emit(op, left, builder_.Word(right));
  }

  ir::Value Ballot(ir::Value condition) {
    return ir::AmongLanes(builder_, ir::Op::kBallot, {condition});
  }
  ir::Value ActiveLanes() { return Ballot(builder_.Bool(true)); }

  bool Give(ir::Values scalars) {
    context_.Define(instruction_, std::move(scalars));
    return true;
  }

  bool GiveNumber(ir::Value word, bool is_signed) {
    return Give({builder_.Resize(context_.Type(instruction_.type()).scalar, word, is_signed)});
  }

  bool GiveEach(size_t index, absl::FunctionRef<ir::Value(ir::Value)> compute) {
    ir::Values scalars = context_.Scalars(Operand(index));
    for (ir::Value& scalar : scalars) scalar = compute(scalar);
    return Give(std::move(scalars));
  }

  uint32_t ClusterAt(size_t index) {
    if (!HasOperand(index)) return ir::kSubgroupLanes;
    const uint64_t size = context_.ConstantAt(Operand(index));
    if (!std::has_single_bit(size)) {
      RefuseInvalid(absl::StrCat("a cluster has ", size, " invocations; use a power of two"));
    }
    // A kernel that serves several subgroup sizes may hold a larger one, in code that never runs.
    return static_cast<uint32_t>(std::min<uint64_t>(size, ir::kSubgroupLanes));
  }

  ir::Value FirstOfCluster(uint32_t size) {
    return WithWord(ir::Op::kAnd, ir::LaneIndex(builder_), ~(size - 1));
  }

  ir::Value LanesOfCluster(uint32_t size) {
    if (size == ir::kSubgroupLanes) return builder_.Word(UINT32_MAX);
    return builder_.Emit(ir::Op::kShl, builder_.Word((1U << size) - 1), FirstOfCluster(size));
  }

  // The and, or or xor of a bool over those of `lanes` that are active.
  ir::Value CombineBools(ir::Op op, ir::Value condition, ir::Value lanes) {
    if (op == ir::Op::kAnd) condition = builder_.Not(condition);
    ir::Value votes = builder_.Emit(ir::Op::kAnd, Ballot(condition), lanes);
    if (op == ir::Op::kXor) {
      votes = WithWord(ir::Op::kAnd, builder_.Emit(ir::Op::kPopCount, votes), 1);
    }
    return WithWord(op == ir::Op::kAnd ? ir::Op::kEq : ir::Op::kNe, votes, 0);
  }

  ir::Value Shuffle(ir::Op op, ir::Value value, ir::Value amount) {
    if (builder_.TypeOf(value) != ir::Type::kBool) {
      return ir::AmongLanes(builder_, op, {value, amount});
    }
    const ir::Value word =
        builder_.Emit(ir::Op::kSelect, value, builder_.Word(1), builder_.Word(0));
    return WithWord(ir::Op::kNe, Shuffle(op, word, amount), 0);
  }

  ir::Value EqualsFirst(const ir::Values& scalars) {
    const ir::Value first_lane = ir::LowestLane(builder_, ActiveLanes());
    ir::Value equal = builder_.Bool(true);
    for (const ir::Value own : scalars) {
      const ir::Value first = Shuffle(ir::Op::kShuffle, own, first_lane);
      const ir::Type type = builder_.TypeOf(own);
      const ir::Value same =
          type == ir::Type::kBool
              ? builder_.Not(builder_.Emit(ir::Op::kXor, own, first))
              : builder_.Emit(ir::IsFloat(type) ? ir::Op::kFEq : ir::Op::kEq, own, first);
      equal = builder_.Emit(ir::Op::kAnd, equal, same);
    }
    return equal;
  }

  bool GiveVote(ir::Op op, ir::Value condition, uint32_t cluster = ir::kSubgroupLanes) {
    return Give({CombineBools(op, condition, LanesOfCluster(cluster))});
  }

  bool TranslateVote() {
    const spv::Op op = instruction_.op();
    if (op == kOpQuadAll) return GiveVote(ir::Op::kAnd, Scalar(0), kQuadLanes);
    if (op == kOpQuadAny) return GiveVote(ir::Op::kOr, Scalar(0), kQuadLanes);
    switch (op) {
      case spv::Op::OpGroupNonUniformElect: {
        const ir::Value first = ir::LowestLane(builder_, ActiveLanes());
        return Give({builder_.Emit(ir::Op::kEq, ir::LaneIndex(builder_), first)});
      }
      case spv::Op::OpGroupNonUniformAll:
      case spv::Op::OpSubgroupAllKHR:
        return GiveVote(ir::Op::kAnd, Scalar(0));
      case spv::Op::OpGroupNonUniformAny:
      case spv::Op::OpSubgroupAnyKHR:
        return GiveVote(ir::Op::kOr, Scalar(0));
      case spv::Op::OpGroupNonUniformAllEqual:
      case spv::Op::OpSubgroupAllEqualKHR:
        return GiveVote(ir::Op::kAnd, EqualsFirst(context_.Scalars(Operand(0))));
      default:
        return false;
    }
  }

  spv::GroupOperation GroupOperation() const {
    const auto operation = static_cast<spv::GroupOperation>(Operand(0));
    if (operation > spv::GroupOperation::ClusteredReduce) {
      RefuseUnsupported("a partitioned subgroup operation, of SPV_NV_shader_subgroup_partitioned,");
    }
    return operation;
  }

  // Those that count towards this lane's result.
  ir::Value LanesOfOperation() {
    const spv::GroupOperation operation = GroupOperation();
    if (operation == spv::GroupOperation::Reduce) return builder_.Word(UINT32_MAX);
    if (operation == spv::GroupOperation::ClusteredReduce) return LanesOfCluster(ClusterAt(2));
    return ir::LanesBelow(builder_, /*and_own=*/operation == spv::GroupOperation::InclusiveScan);
  }

  bool TranslateBallot() {
    switch (instruction_.op()) {
      case spv::Op::OpGroupNonUniformBallot:
      case spv::Op::OpSubgroupBallotKHR: {
        const ir::Value none = builder_.Word(0);
        return Give({Ballot(Scalar(0)), none, none, none});
      }
      case spv::Op::OpGroupNonUniformInverseBallot:
        return Give({ir::HasLane(builder_, BallotAt(0), ir::LaneIndex(builder_))});
      case spv::Op::OpGroupNonUniformBallotBitExtract:
        return Give({ir::HasLane(builder_, BallotAt(0), AsWord(1))});
      case spv::Op::OpGroupNonUniformBallotBitCount: {
        const ir::Value counted = builder_.Emit(ir::Op::kAnd, BallotAt(1), LanesOfOperation());
        return GiveNumber(builder_.Emit(ir::Op::kPopCount, counted), /*is_signed=*/false);
      }
      case spv::Op::OpGroupNonUniformBallotFindLSB: {
        const ir::Value ballot = BallotAt(0);
        const ir::Value lowest_bit = builder_.Emit(
            ir::Op::kAnd, ballot, builder_.Emit(ir::Op::kSub, builder_.Word(0), ballot));
        return GiveNumber(ir::HighestLane(builder_, lowest_bit), /*is_signed=*/true);
      }
      case spv::Op::OpGroupNonUniformBallotFindMSB:
        return GiveNumber(ir::HighestLane(builder_, BallotAt(0)), /*is_signed=*/true);
      default:
        return false;
    }
  }

  bool GiveShuffled(ir::Op op, ir::Value amount) {
    return GiveEach(0, [&](ir::Value value) { return Shuffle(op, value, amount); });
  }

  // From the lane at `place`, modulo the size, in this lane's cluster.
  bool GiveFromCluster(uint32_t size, ir::Value place) {
    const ir::Value within = WithWord(ir::Op::kAnd, place, size - 1);
    return GiveShuffled(ir::Op::kShuffle, builder_.Emit(ir::Op::kOr, FirstOfCluster(size), within));
  }

  bool TranslateShuffle() {
    switch (instruction_.op()) {
      case spv::Op::OpGroupNonUniformBroadcast:
      case spv::Op::OpGroupNonUniformShuffle:
      case spv::Op::OpSubgroupReadInvocationKHR:
        return GiveShuffled(ir::Op::kShuffle, AsWord(1));
      case spv::Op::OpGroupNonUniformBroadcastFirst:
      case spv::Op::OpSubgroupFirstInvocationKHR:
        return GiveShuffled(ir::Op::kShuffle, ir::LowestLane(builder_, ActiveLanes()));
      case spv::Op::OpGroupNonUniformShuffleXor:
        return GiveShuffled(ir::Op::kShuffleXor, AsWord(1));
      case spv::Op::OpGroupNonUniformShuffleUp:
        return GiveShuffled(ir::Op::kShuffleUp, AsWord(1));
      case spv::Op::OpGroupNonUniformShuffleDown:
        return GiveShuffled(ir::Op::kShuffleDown, AsWord(1));
      case spv::Op::OpGroupNonUniformQuadBroadcast:
        return GiveFromCluster(kQuadLanes, AsWord(1));
      case spv::Op::OpGroupNonUniformQuadSwap: {
        const uint64_t direction = context_.ConstantAt(Operand(1));
        if (direction > 2) RefuseInvalid("the direction of a quad swap must be 0, 1 or 2");
        return GiveShuffled(ir::Op::kShuffleXor,
                            builder_.Word(static_cast<uint32_t>(direction) + 1));
      }
      case spv::Op::OpGroupNonUniformRotateKHR:
        return GiveFromCluster(ClusterAt(2),
                               builder_.Emit(ir::Op::kAdd, ir::LaneIndex(builder_), AsWord(1)));
      default:
        return false;
    }
  }

  ir::Value ScanExclusively(ir::Op op, ir::Value value) {
    const ir::Value inclusive = ir::AmongLanes(builder_, ir::Op::kScan, {value}, op);
    if (op == ir::Op::kAdd) return builder_.Emit(ir::Op::kSub, inclusive, value);
    if (op == ir::Op::kXor) return builder_.Emit(ir::Op::kXor, inclusive, value);
    const ir::Value earlier = builder_.Emit(ir::Op::kAnd, ActiveLanes(), ir::LanesBelow(builder_));
    const ir::Value last = Shuffle(ir::Op::kShuffle, inclusive, ir::HighestLane(builder_, earlier));
    return builder_.Emit(ir::Op::kSelect, WithWord(ir::Op::kNe, earlier, 0), last,
                         IdentityOf(builder_, op, builder_.TypeOf(value)));
  }

  ir::Value Combine(ir::Op op, ir::Value value) {
    if (builder_.TypeOf(value) == ir::Type::kBool) {
      return CombineBools(op, value, LanesOfOperation());
    }
    const spv::GroupOperation operation = GroupOperation();
    if (operation == spv::GroupOperation::ExclusiveScan) return ScanExclusively(op, value);
    if (operation == spv::GroupOperation::InclusiveScan) {
      return ir::AmongLanes(builder_, ir::Op::kScan, {value}, op);
    }
    const uint32_t cluster =
        operation == spv::GroupOperation::Reduce ? ir::kSubgroupLanes : ClusterAt(2);
    return ir::AmongLanes(builder_, ir::Op::kReduce, {value, builder_.Word(cluster)}, op);
  }

  bool TranslateCombination() {
    const auto* row =
        std::ranges::find(kCombinations, instruction_.op(), &std::pair<spv::Op, ir::Op>::first);
    return row != kCombinations.end() &&
           GiveEach(1, [&](ir::Value value) { return Combine(row->second, value); });
  }

  Context& context_;
  ir::Builder& builder_;
  const Instruction& instruction_;
  const size_t first_;  // The word of the first operand after the scope.
};

}  // namespace

bool TranslateSubgroups(Context& context, const Instruction& instruction) {
  return SubgroupTranslator(context, instruction).Translate();
}

}  // namespace davit::spirv
