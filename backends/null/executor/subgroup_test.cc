// The executor knows which lanes are active, and a GPU must be told. So each checks the other: a
// kernel runs in step as it is, and again after the passes for a GPU, with lanes that drift apart.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/random_kernel.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/passes.h"

namespace davit::null {
namespace {

// One lane, which runs until it must wait for others. Its memory is its own word of the output.
class DriftingLane {
 public:
  DriftingLane(const ir::Module& module, uint32_t index)
      : module_(&module), index_(index), values_(module.value_count()), word_(index) {
    places_.push_back({.region = &module.body});
    Run();
  }

  // Null once it has ended.
  const ir::Instruction* waits_at() const { return places_.empty() ? nullptr : &Current(); }
  uint32_t word() const { return word_; }
  uint64_t Get(ir::Value value) const {
    return module_->ConstantOf(value).value_or(values_[value.id]);
  }

  void Resume(uint64_t result) {
    if (!Current().results.empty()) values_[Current().result().id] = result;
    ++places_.back().position;
    Run();
  }

 private:
  struct Place {
    const ir::Instruction* construct = nullptr;
    const ir::Region* region = nullptr;
    size_t position = 0;
  };

  const ir::Instruction& Current() const {
    return places_.back().region->body[places_.back().position];
  }

  void Pass(const ir::Values& from, const ir::Values& to) {
    std::vector<uint64_t> passed;
    for (const ir::Value value : from) passed.push_back(Get(value));
    for (size_t i = 0; i < to.size(); ++i) values_[to[i].id] = passed[i];
  }

  void Enter(const ir::Instruction& construct) {
    const ir::Region* region = &construct.regions.back();
    if (construct.op == ir::Op::kIf && Get(construct.operands[0]) != 0) --region;
    for (const ir::Region& each : construct.regions) {
      if (!each.cases.empty() && std::ranges::count(each.cases, Get(construct.operands[0])) != 0) {
        region = &each;
      }
    }
    if (construct.op == ir::Op::kLoop) Pass(construct.operands, region->parameters);
    places_.push_back({.construct = &construct, .region = region});
  }

  void Jump(const ir::Instruction& jump) {
    if (jump.label == ir::kKernelLabel) return places_.clear();
    while (places_.back().construct->label != jump.label) places_.pop_back();
    if (jump.op == ir::Op::kRepeat) {
      places_.back().position = 0;
      return Pass(jump.operands, places_.back().region->parameters);
    }
    Pass(jump.operands, places_.back().construct->results);
    places_.pop_back();
    ++places_.back().position;
  }

  uint64_t Compute(const ir::Instruction& instruction) const {
    if (instruction.op == ir::Op::kLocalId) return index_;
    if (instruction.op == ir::Op::kGroupCount) return 1;
    if (instruction.op == ir::Op::kLoad) return word_;
    std::array<uint64_t, 3> operands = {};
    std::ranges::transform(instruction.operands, operands.begin(),
                           [&](ir::Value value) { return Get(value); });
    return ir::Evaluate(instruction.op, module_->TypeOf(instruction.result()),
                        module_->TypeOf(instruction.operands[0]), operands);
  }

  void Run() {
    while (!places_.empty()) {
      const ir::Instruction& next = Current();
      if (next.op == ir::Op::kBarrier || ir::FormOf(next.op) == ir::Form::kSubgroup) return;
      if (ir::IsConstruct(next.op)) {
        Enter(next);
      } else if (ir::IsJump(next.op)) {
        Jump(next);
      } else {
        if (next.op == ir::Op::kStore) {
          word_ = static_cast<uint32_t>(Get(next.operands[1]));
        } else {
          values_[next.result().id] = Compute(next);
        }
        ++places_.back().position;
      }
    }
  }

  const ir::Module* module_;
  uint32_t index_;
  std::vector<uint64_t> values_;
  std::vector<Place> places_;
  uint32_t word_;
};

// An operation takes place once all the lanes in its mask wait at one of that kind, with that mask.
// A lane that has ended never comes, as on a GPU that runs one workgroup after another.
class DriftingGroup {
 public:
  explicit DriftingGroup(const ir::Module& module) {
    for (uint32_t index = 0; index < module.workgroup_size[0]; ++index) {
      lanes_.emplace_back(module, index);
    }
  }

  Words Run() && {
    for (bool moved = true; moved;) {
      moved = PassBarrier();
      for (uint32_t index = 0; index < lanes_.size(); ++index) moved = Meet(index) || moved;
    }
    EXPECT_TRUE(std::ranges::none_of(lanes_, &DriftingLane::waits_at)) << "deadlock";
    return Tabulate(lanes_.size(), [&](uint32_t index) { return lanes_[index].word(); });
  }

 private:
  bool PassBarrier() {
    const auto holds_it_up = [](const DriftingLane& lane) {
      return lane.waits_at() != nullptr && lane.waits_at()->op != ir::Op::kBarrier;
    };
    if (std::ranges::any_of(lanes_, holds_it_up)) return false;
    bool any = false;
    for (DriftingLane& lane : lanes_) {
      if (lane.waits_at() == nullptr) continue;
      lane.Resume(0);
      any = true;
    }
    return any;
  }

  uint64_t OperandOf(uint32_t index, size_t operand) const {
    return lanes_[index].Get(lanes_[index].waits_at()->operands[operand]);
  }

  uint64_t Shuffled(ir::Op op, uint32_t index, uint64_t mask) const {
    const uint32_t own = index % 32;
    uint64_t source = OperandOf(index, 1) % 32;
    if (op == ir::Op::kShuffleXor) source ^= own;
    if (op == ir::Op::kShuffleUp) source = own - source;
    if (op == ir::Op::kShuffleDown) source += own;
    if (source >= 32) source = own;
    if ((mask >> source & 1) != 0) return OperandOf(index - own + source, 0);
    ADD_FAILURE() << "lane " << index << " reads an inactive one";
    return 0;
  }

  bool Meet(uint32_t index) {
    const ir::Instruction* at = lanes_[index].waits_at();
    if (at == nullptr || at->op == ir::Op::kBarrier) return false;
    const size_t last = ir::OwnOperandCount(at->op);
    const uint64_t mask = OperandOf(index, last);
    if (static_cast<uint32_t>(std::countr_zero(mask)) != index % 32) return false;
    std::vector<uint32_t> members;
    uint64_t votes = 0;
    for (uint64_t left = mask; left != 0; left &= left - 1) {
      const uint32_t member = index / 32 * 32 + std::countr_zero(left);
      const ir::Instruction* theirs = member < lanes_.size() ? lanes_[member].waits_at() : nullptr;
      if (theirs == nullptr || theirs->op != at->op || OperandOf(member, last) != mask)
        return false;
      if (at->op == ir::Op::kBallot) votes |= OperandOf(member, 0) << member % 32;
      members.push_back(member);
    }
    std::vector<uint64_t> results(members.size(), votes);
    for (size_t i = 0; i < members.size() && ir::IsShuffle(at->op); ++i) {
      results[i] = Shuffled(at->op, members[i], mask);
    }
    for (size_t i = 0; i < members.size(); ++i) lanes_[members[i]].Resume(results[i]);
    return true;
  }

  std::vector<DriftingLane> lanes_;
};

// Each lane's word starts as its number.
Words InStep(const ir::Module& module) {
  Words out = Tabulate(module.workgroup_size[0], [](uint32_t lane) { return lane; });
  RunModule(module, {Bound(out)}, {.as_written = true});
  return out;
}

Words BothWays(const std::string& text) {
  absl::StatusOr<ir::Module> module = ir::Parse(text);
  EXPECT_TRUE(module.ok()) << module.status() << text;
  if (!module.ok()) return {};
  Words in_step = InStep(*module);
  ir::Fold(*module);
  ir::DeriveLaneMasks(*module);
  ir::JoinSubgroupSums(*module);
  ir::ExpandReductions(*module, {});
  EXPECT_EQ(ir::Verify(*module), absl::OkStatus()) << text;
  ir::Fold(*module);
  ir::RemoveDeadCode(*module);
  EXPECT_EQ(DriftingGroup(*module).Run(), in_step) << text;
  return in_step;
}

std::string OfLanes(uint32_t lanes, absl::string_view body) {
  return absl::StrCat("workgroup_size ", lanes,
                      " 1 1\nbuffer @out slot 0\n%lane:i32 = local_id i32(0)\n", body,
                      "\nstore @out[%lane * 4 + 0] within 4 %result\nexit $0\n");
}

// Ends the lanes for which `lane % divisor` is zero.
std::string EndEvery(int divisor) {
  return absl::Substitute(R"(
    %rest$0:i32 = urem %lane, i32($0)
    %ends$0:bool = eq %rest$0, i32(0)
    if $$end$0 %ends$0 {
      exit $$0
    } else {
      exit $$end$0
    }
  )",
                          divisor);
}

TEST(Subgroups, DerivedMasksAreTheActiveLanes) {
  for (uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    const uint32_t lanes = std::array{5U, 32U, 45U}[seed % 3];
    BothWays(RandomKernel(seed, /*with_subgroups=*/true).Write(lanes));
  }
}

TEST(Subgroups, ABallotCountsOnlyTheLanesThatExistAndAreActive) {
  const Words out = BothWays(OfLanes(37, EndEvery(2) + "%result:i32 = ballot true"));
  EXPECT_EQ(out, Tabulate(37, [](uint32_t lane) {
              if (lane % 2 == 0) return lane;
              return lane < 32 ? 0xAAAAAAAA : 0b01010U;
            }));
}

TEST(Subgroups, AShuffleFromAnInactiveLaneGivesItsOwnValue) {
  const Words out = BothWays(OfLanes(40, EndEvery(3) + "%result:i32 = shuffle.down %lane, i32(1)"));
  EXPECT_EQ(out, Tabulate(40, [](uint32_t lane) {
              return lane % 3 == 1 && lane != 31 ? lane + 1 : lane;
            }));
}

TEST(Subgroups, FloatsAreCombinedInTheSameOrderWhicheverLanesAreActive) {
  for (const char* operation :
       {"reduce fadd %x, i32(32)", "reduce fmul %x, i32(8)", "scan fadd %x"}) {
    for (const int divisor : {2, 3, 7, 100}) {
      BothWays(OfLanes(77, absl::StrCat(EndEvery(divisor), R"(
        %number:f32 = utof %lane
        %x:f32 = fdiv f32(1000), %number
        %y:f32 = )",
                                        operation, "\n%result:i32 = bitcast %y")));
    }
  }
}

TEST(Subgroups, FloatsAreAddedInPairs) {
  // From left to right, each 1 would be lost beside 2^24.
  const Words out = BothWays(OfLanes(4, R"(
    %first:bool = eq %lane, i32(0)
    %x:f32 = select %first, f32(16777216), f32(1)
    %sum:f32 = reduce fadd %x, i32(32)
    %result:i32 = ftou %sum)"));
  EXPECT_EQ(out, Words(4, 16777218));
}

TEST(Subgroups, LanesThatHaveReturnedDoNotHoldUpABarrier) {
  // The loop's length looks as if it could differ, so its end is a rendezvous.
  const Words out = BothWays(OfLanes(40, absl::StrCat(R"(
    %none:i32 = ushr %lane, i32(20)
    %zero:i32 = mul %none, %lane
    %three:i32 = add %zero, i32(3)
    loop $1 (%i:i32 = i32(0)) {
      %done:bool = eq %i, %three
      if $2 %done {
        exit $1
      } else {
        exit $2
      }
      %place:i32 = urem %lane, i32(5)
      %mine:bool = eq %place, %i
      if $3 %mine {
        exit $0
      } else {
        exit $3
      }
      barrier
      %next:i32 = add %i, i32(1)
      repeat $1 %next
    }
    %result:i32 = reduce add i32(100), i32(32))")));
  EXPECT_EQ(out, Tabulate(40, [](uint32_t lane) {
              if (lane % 5 < 3) return lane;
              return lane < 32 ? 1200U : 400U;
            }));
}

TEST(Subgroups, SumsThatShareShufflesRoundAsTheyDoAlone) {
  const std::string text = OfLanes(64, R"(
    %a:f32 = utof %lane
    %b:f32 = sqrt %a
    %c:f32 = sqrt %b
    %x:f32 = reduce fadd %c, i32(32)
    %y:f32 = reduce fadd %b, i32(32)
    %z:f32 = reduce fadd %a, i32(32)
    %late:f32 = fdiv %b, %y
    %w:f32 = reduce fadd %late, i32(32)
    %xy:f32 = fma %x, %y, %z
    %all:f32 = fmul %xy, %w
    %result:i32 = bitcast %all)");
  BothWays(text);
  ir::Module module = ir::Parse(text).value_or(ir::Module());
  ASSERT_TRUE(ir::DeriveLaneMasks(module));
  ir::JoinSubgroupSums(module);
  const auto count = [&](ir::Op op) {
    return std::ranges::count(module.body.body, op, &ir::Instruction::op);
  };
  EXPECT_EQ(count(ir::Op::kShuffleXor), 6);
  EXPECT_EQ(count(ir::Op::kReduce), 1);
}

TEST(Subgroups, ATestOfTheIdTakesABallotOnlyIfItMayCutThroughASubgroup) {
  const auto takes_ballot = [](absl::string_view test) {
    const std::string text = OfLanes(96, absl::StrCat(R"(
      %group:i32 = group_id i32(0)
      %first:i32 = mul %group, i32(96)
      %id:i32 = add %first, %lane
      %spread:i32 = shl %lane, i32(5)
      %scattered:i32 = add %lane, %spread
      %goes:bool = )",
                                                      test, R"(
      %result:i32 = if $1 %goes {
        %sum:i32 = reduce add %lane, i32(32)
        exit $1 %sum
      } else {
        exit $0
      })"));
    ir::Module module = ir::Parse(text).value_or(ir::Module());
    EXPECT_TRUE(ir::DeriveLaneMasks(module)) << text;
    return ir::Print(module).find("ballot") != std::string::npos;
  };
  for (const char* test : {"ult %lane, i32(32)", "sle %id, i32(63)", "ule i32(64), %id",
                           "ult i32(31), %lane", "ult %id, %first"}) {
    EXPECT_FALSE(takes_ballot(test)) << test;
  }
  for (const char* test : {"ult %lane, i32(31)", "sle %id, i32(64)", "ult i32(64), %id",
                           "ult %scattered, i32(64)", "ult %lane, %spread"}) {
    EXPECT_TRUE(takes_ballot(test)) << test;
  }
}

TEST(Subgroups, UniformControlFlowTakesNoBallot) {
  absl::StatusOr<ir::Module> module = ir::Parse(OfLanes(64, R"(
    %subgroup:i32 = ushr %lane, i32(5)
    %is_first:bool = eq %subgroup, i32(0)
    %result:i32 = if $1 %is_first {
      %sum:i32 = reduce add %lane, i32(32)
      exit $1 %sum
    } else {
      exit $0
    })"));
  ASSERT_TRUE(module.ok()) << module.status();
  ASSERT_TRUE(ir::DeriveLaneMasks(*module));
  const std::string text = ir::Print(*module);
  EXPECT_EQ(text.find("ballot"), std::string::npos) << text;
  EXPECT_NE(text.find("i32(32), i32(-1)"), std::string::npos) << text;
}

}  // namespace
}  // namespace davit::null
