#include "compiler/math/test_kernel.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/verifier.h"
#include "compiler/math/term.h"
#include "gtest/gtest.h"

namespace davit::math {
namespace {

// The function must be valid IR in a real kernel, where its operands are loaded.
void ExpectValid(const TestKernel::Emitter& emit, ir::Type first, ir::Type second, bool fast_math) {
  ir::Module module;
  module.fast_math = fast_math;
  module.objects.push_back({.space = ir::Space::kBuffer, .name = "operands"});
  ir::Builder builder(module);
  const ir::Value x = builder.Load(first, builder.Word(0), {.extent = 8});
  emit(builder, x, builder.Load(second, builder.Word(0), {.offset = 8, .extent = 16}));
  builder.Exit(ir::kKernelLabel);
  EXPECT_EQ(ir::Verify(module), absl::OkStatus());
}

}  // namespace

TestKernel::TestKernel(Emitter emit, ir::Type first, ir::Type second, bool fast_math)
    : emit_(std::move(emit)), first_(module_.NewValue(first)), second_(module_.NewValue(second)) {
  ExpectValid(emit_, first, second, fast_math);
  module_.fast_math = fast_math;
  ir::Builder builder(module_);
  builder.Exit(ir::kKernelLabel, {emit_(builder, first_, second_)});
  for (uint32_t id = 0; id < module_.value_count(); ++id) {
    bits_.push_back(module_.ConstantOf({id}).value_or(0));
  }
}

uint64_t TestKernel::Run(uint64_t first, uint64_t second) {
  bits_[first_.id] = first;
  bits_[second_.id] = second;
  return bits_[RunRegion(module_.body).operands.front().id];
}

uint64_t TestKernel::Fold(uint64_t first, uint64_t second) const {
  ir::Module module;
  module.fast_math = module_.fast_math;
  ir::Builder builder(module);
  const std::optional<uint64_t> result =
      module.ConstantOf(emit_(builder, module.Constant(module_.TypeOf(first_), first),
                              module.Constant(module_.TypeOf(second_), second)));
  EXPECT_TRUE(result.has_value()) << "constant operands gave no constant";
  return result.value_or(0);
}

const ir::Instruction& TestKernel::RunRegion(const ir::Region& region) {
  for (const ir::Instruction& instruction : region.body) {
    if (ir::IsConstruct(instruction.op)) {
      const ir::Instruction& jump = RunConstruct(instruction);
      if (jump.label != instruction.label) return jump;
      Assign(instruction.results, jump.operands);
    } else if (!ir::IsJump(instruction.op)) {
      std::array<uint64_t, 3> operands = {};
      size_t count = 0;
      for (const ir::Value operand : instruction.operands) operands[count++] = bits_[operand.id];
      const ir::Value result = instruction.result();
      bits_[result.id] = ir::Evaluate(instruction.op, module_.TypeOf(result),
                                      module_.TypeOf(instruction.operands.front()), operands);
    }
  }
  return region.body.back();
}

const ir::Instruction& TestKernel::RunConstruct(const ir::Instruction& construct) {
  if (construct.op == ir::Op::kIf) {
    return RunRegion(construct.regions[bits_[construct.operands.front().id] != 0 ? 0 : 1]);
  }
  const ir::Region& body = construct.regions.front();
  const ir::Instruction* last = &construct;
  do {
    Assign(body.parameters, last->operands);
    last = &RunRegion(body);
  } while (last->op == ir::Op::kRepeat);
  return *last;
}

void TestKernel::Assign(const ir::Values& targets, const ir::Values& sources) {
  for (size_t i = 0; i < targets.size(); ++i) bits_[targets[i].id] = bits_[sources[i].id];
}

std::vector<uint64_t> SpecialFloats(ir::Type type) {
  const uint64_t normal = uint64_t{1} << FractionBits(type);
  const uint64_t one = ir::FloatBits(type, 1);
  const uint64_t infinity = ir::FloatBits(type, kInfinity);
  std::vector<uint64_t> magnitudes = {0,   1,       normal - 1,   normal,   one - 1,
                                      one, one + 1, infinity - 1, infinity, infinity + normal / 2};
  for (const double number : {0.1, 0.5, 2.0, 2.5, 3.0, 4.0, 5.0, 1001.0}) {
    magnitudes.push_back(ir::FloatBits(type, number));
  }
  std::vector<uint64_t> floats = magnitudes;
  for (const uint64_t magnitude : magnitudes) floats.push_back(magnitude | ir::SignBit(type));
  return floats;
}

bool SameFloat(ir::Type type, uint64_t left, uint64_t right) {
  return left == right ||
         (std::isnan(ir::FloatValue(type, left)) && std::isnan(ir::FloatValue(type, right)));
}

}  // namespace davit::math
