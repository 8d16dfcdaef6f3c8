#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/random_kernel.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"

namespace davit::null {
namespace {

// Runs one lane of a RandomKernel alone, straight from the definitions in ir.h.
class LoneLane {
 public:
  LoneLane(const ir::Module& module, uint32_t lane)
      : module_(module), lane_(lane), values_(module.value_count()) {
    Run(module.body);
  }

  uint32_t word() const { return static_cast<uint32_t>(word_); }

 private:
  uint64_t Get(ir::Value value) const {
    return module_.ConstantOf(value).value_or(values_[value.id]);
  }

  void Pass(const ir::Values& from, const ir::Values& to) {
    std::vector<uint64_t> passed;
    for (const ir::Value value : from) passed.push_back(Get(value));
    for (size_t i = 0; i < to.size(); ++i) values_[to[i].id] = passed[i];
  }

  // These return the jump that ended the region.
  const ir::Instruction& Run(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.body) {
      if (ir::IsConstruct(instruction.op)) {
        const ir::Instruction& exit = RunConstruct(instruction);
        if (exit.label != instruction.label) return exit;
        Pass(exit.operands, instruction.results);
      } else if (instruction.op == ir::Op::kStore) {
        word_ = Get(instruction.operands[1]);
      } else if (!ir::IsJump(instruction.op)) {
        values_[instruction.result().id] = Compute(instruction);
      }
    }
    return region.body.back();
  }

  const ir::Instruction& RunConstruct(const ir::Instruction& construct) {
    if (construct.op == ir::Op::kLoop) {
      const ir::Instruction* jump = &construct;
      do {
        Pass(jump->operands, construct.regions[0].parameters);
        jump = &Run(construct.regions[0]);
      } while (jump->op == ir::Op::kRepeat);
      return *jump;
    }
    if (construct.op == ir::Op::kIf && Get(construct.operands[0]) != 0) {
      return Run(construct.regions[0]);
    }
    for (const ir::Region& region : construct.regions) {
      for (const uint64_t bits : region.cases) {
        if (bits == Get(construct.operands[0])) return Run(region);
      }
    }
    return Run(construct.regions.back());
  }

  uint64_t Compute(const ir::Instruction& instruction) const {
    if (instruction.op == ir::Op::kLocalId) return lane_;
    if (instruction.op == ir::Op::kGroupCount) return 1;
    if (instruction.op == ir::Op::kLoad) return word_;
    return ir::Evaluate(instruction.op, module_.TypeOf(instruction.result()), ir::Type::kI32,
                        {Get(instruction.operands[0]), Get(instruction.operands[1])});
  }

  const ir::Module& module_;
  uint32_t lane_;
  std::vector<uint64_t> values_;
  uint64_t word_ = 0;
};

TEST(NullControlFlow, LanesInStepComputeWhatEachWouldAlone) {
  for (uint32_t seed = 0; seed < 600; ++seed) {
    const uint32_t lanes = std::array{1U, 5U, 32U, 70U}[seed % 4];
    const std::string text = RandomKernel(seed).Write(lanes);
    const auto module = ir::Parse(text);
    ASSERT_TRUE(module.ok()) << module.status() << text;
    Words out(lanes);
    // The passes would fold much of it away.
    RunModule(*module, {Bound(out)},
              {.set = seed % 5 == 0 ? InstructionSet::kBaseline : HostInstructionSet(),
               .as_written = seed % 3 != 0});
    ASSERT_EQ(out, Tabulate(lanes, [&](uint32_t lane) { return LoneLane(*module, lane).word(); }))
        << text;
  }
}

TEST(NullControlFlow, LanesMeetAgainAfterALoop) {
  Words out(100);
  RunText(R"(
    workgroup_size 100 1 1
    buffer @out slot 0
    workgroup @tile size 400
    %lane:i32 = local_id i32(0)
    loop $1 (%i:i32 = i32(0)) {
      %done:bool = eq %i, %lane
      if $2 %done {
        store @tile[%lane * 4 + 0] within 4 %i
        exit $1
      } else {
        exit $2
      }
      %next:i32 = add %i, i32(1)
      repeat $1 %next
    }
    barrier
    %other:i32 = sub i32(99), %lane
    %seen:i32 = load @tile[%other * 4 + 0] within 4
    store @out[%lane * 4 + 0] within 4 %seen
    exit $0
  )",
          {Bound(out)});
  EXPECT_EQ(out, Tabulate(100, [](uint32_t lane) { return 99 - lane; }));
}

TEST(NullControlFlow, BranchesNestAThousandDeep) {
  std::string text = "workgroup_size 1024 1 1\nbuffer @out slot 0\n%lane:i32 = local_id i32(0)\n";
  for (int depth = 1; depth <= 1000; ++depth) {
    absl::SubstituteAndAppend(&text, "%c$0:bool = ule i32($0), %lane\n%r$0:i32 = if $$$0 %c$0 {\n",
                              depth);
  }
  text += "%r1001:i32 = add %lane, i32(5000)\n";
  for (int depth = 1000; depth >= 1; --depth) {
    absl::SubstituteAndAppend(&text, "exit $$$0 %r$1\n} else {\nexit $$1 i32($0)\n}\n", depth,
                              depth + 1);
  }
  Words out(1024);
  RunText(text + "store @out[%lane * 4 + 0] within 4 %r1\nexit $0\n", {Bound(out)});
  EXPECT_EQ(out, Tabulate(1024, [](uint32_t lane) { return lane + (lane < 1000 ? 1 : 5000); }));
}

TEST(NullControlFlow, ALongKernelReusesItsRegisters) {
  constexpr uint32_t kLength = 100'000;
  std::string text = "workgroup_size 8 1 1\nbuffer @out slot 0\n%0:i32 = local_id i32(0)\n";
  for (uint32_t i = 1; i <= kLength; ++i) {
    absl::StrAppend(&text, "%", i, ":i32 = add %", i - 1, ", %0\n");
  }
  absl::StrAppend(&text, "store @out[%0 * 4 + 0] within 4 %", kLength, "\nexit $0\n");
  const auto module = ir::Parse(text);
  ASSERT_TRUE(module.ok()) << module.status();
  const auto code = LowerToSteps(*module);
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_LE(code->assembly.register_bytes, 1024);
  Words out(8);
  RunModule(*module, {Bound(out)});
  EXPECT_EQ(out, Tabulate(8, [](uint32_t lane) { return lane * (kLength + 1); }));
}

}  // namespace
}  // namespace davit::null
