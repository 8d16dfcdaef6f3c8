#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace davit::null {
namespace {

using ir::Type;

constexpr uint32_t kEdgeCount = 16;
constexpr uint32_t kSampleCount = kEdgeCount * kEdgeCount + 64;

std::array<uint64_t, kEdgeCount> EdgesOf(Type type) {
  const uint64_t sign = ir::SignBit(type);
  if (!ir::IsFloat(type)) {
    return {0, 1, 2, 3, 7, 8, 31, 32, 33, 64, sign - 1, sign, sign + 1, ~0ULL, ~1ULL, 0x1000001};
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::array<uint64_t, kEdgeCount> edges = {1, sign + 3};  // Subnormals.
  size_t count = 2;
  for (const double value : {0.0, -0.0, 0.5, -1.5, 2.5, 1.0 / 3, 255.5, -32769.0, 0x1p31, 0x1p32,
                             -0x1p63, kInfinity, -kInfinity, std::nan("")}) {
    edges[count++] = ir::FloatBits(type, value);
  }
  return edges;
}

// The first two operands meet in every pair of edge values; the rest is random.
std::vector<uint64_t> SampleOperands(const std::vector<Type>& types) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> operands(size_t{3} * kSampleCount);
  for (size_t position = 0; position < types.size(); ++position) {
    const std::array<uint64_t, kEdgeCount> edges = EdgesOf(types[position]);
    for (size_t sample = 0; sample < kSampleCount; ++sample) {
      const size_t edge = position == 0 ? sample : position == 1 ? sample / kEdgeCount : random();
      const uint64_t bits =
          sample < size_t{kEdgeCount} * kEdgeCount ? edges[edge % kEdgeCount] : random();
      operands[3 * sample + position] = bits & ir::AllOnes(types[position]);
    }
  }
  return operands;
}

std::vector<Type> OperandTypes(ir::Op op, Type result, Type first) {
  switch (ir::FormOf(op)) {
    case ir::Form::kWord:
    case ir::Form::kFloatUnary:
    case ir::Form::kApproximate:
    case ir::Form::kConvert:
      return {first};
    case ir::Form::kShift:
      return {first, Type::kI32};
    case ir::Form::kDot:
    case ir::Form::kFloatTernary:
      return {first, first, first};
    case ir::Form::kSelect:
      return {first, result, result};
    default:
      return {first, first};
  }
}

// Each sample goes to a lane of its own, or if `uniform`, to a workgroup.
std::string OperationText(ir::Op op, Type result, const std::vector<Type>& types, bool uniform) {
  std::string text = absl::Substitute(
      "workgroup_size $0 1 1\nbuffer @in slot 0\nbuffer @out slot 1\n%i:i32 = $1 i32(0)\n",
      uniform ? 1 : kSampleCount, uniform ? "group_id" : "local_id");
  std::string operands;
  for (size_t i = 0; i < types.size(); ++i) {
    absl::SubstituteAndAppend(&text, "%$0:$1 = load @in[%i * 24 + $2] within 24\n", i,
                              ir::NameOf(types[i]), 8 * i);
    absl::StrAppend(&operands, i == 0 ? "%" : ", %", i);
  }
  return absl::StrCat(text, "%r:", ir::NameOf(result), " = ", ir::NameOf(op), " ", operands,
                      "\nstore @out[%i * 8 + 0] within 8 %r\nexit $0\n");
}

bool IsNanBits(Type type, uint64_t bits) {
  return ir::IsFloat(type) && std::isnan(ir::FloatValue(type, bits));
}

// Returns false if the verifier knows no such operation.
bool ExpectFoldedResults(ir::Op op, Type result, Type first, bool uniform) {
  const std::vector<Type> types = OperandTypes(op, result, first);
  const auto module = ir::Parse(OperationText(op, result, types, uniform));
  if (!module.ok()) return false;
  std::vector<uint64_t> in = SampleOperands(types);
  for (const InstructionSet set : InstructionSets()) {
    std::vector<uint64_t> out(kSampleCount);
    RunModule(
        *module, {Bound(in), Bound(out)},
        {.launch = {.grid = {uniform ? kSampleCount : 1, 1, 1}}, .set = set, .as_written = true});
    for (size_t i = 0; i < kSampleCount; ++i) {
      const uint64_t folded =
          ir::Evaluate(op, result, first, {in[3 * i], in[3 * i + 1], in[3 * i + 2]});
      if (out[i] == folded || (IsNanBits(result, out[i]) && IsNanBits(result, folded))) continue;
      ADD_FAILURE() << ir::Print(*module) << std::hex << "on " << in[3 * i] << ", " << in[3 * i + 1]
                    << ", " << in[3 * i + 2] << " gave " << out[i] << ", not " << folded;
      break;
    }
  }
  return true;
}

TEST(NullArithmetic, EveryOperationAgreesWithTheFolderOnEveryInstructionSet) {
  for (auto op = ir::Op{0}; ir::IsArithmetic(op); op = ir::Op(static_cast<int>(op) + 1)) {
    int forms = 0;
    for (size_t pair = 0; pair < ir::kTypeCount * ir::kTypeCount; ++pair) {
      const auto result = static_cast<Type>(pair / ir::kTypeCount);
      const auto first = static_cast<Type>(pair % ir::kTypeCount);
      if (ExpectFoldedResults(op, result, first, /*uniform=*/false) &&
          ExpectFoldedResults(op, result, first, /*uniform=*/true)) {
        ++forms;
      }
    }
    EXPECT_GT(forms, 0) << ir::NameOf(op);
  }
}

TEST(NullArithmetic, TheApproximatePowerOfTwoIsAllButCorrectlyRounded) {
  const auto exp2 = [](double x) {
    const uint64_t bits = ir::FloatBits(Type::kF32, x);
    return ir::FloatValue(Type::kF32,
                          ir::Evaluate(ir::Op::kApproxExp2, Type::kF32, Type::kF32, {bits}));
  };
  for (int step = -149 * 64; step < 128 * 64; ++step) {
    const double exact = std::exp2(step / 64.0);
    const double ulp = std::ldexp(1, std::max(std::ilogb(exact) - 23, -149));
    ASSERT_NEAR(exp2(step / 64.0), exact, step % 64 == 0 ? 0 : 0.51 * ulp) << step;
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const double x : {128.0, 1e30, kInfinity}) EXPECT_EQ(exp2(x), kInfinity);
  for (const double x : {-151.0, -1e30, -kInfinity}) EXPECT_EQ(exp2(x), 0);
  EXPECT_TRUE(std::isnan(exp2(std::nan(""))));
}

TEST(NullArithmetic, TheHostsFloatEnvironmentIsNeitherUsedNorChanged) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  constexpr unsigned int kFlushSubnormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
#endif
  Words data = {1, 0x3f800000};
  RunText(R"(
    buffer @data slot 0
    %tiny:f32, %one:f32 = load @data[0] within 8
    %twice:f32 = fadd %tiny, %tiny
    %sum:f32 = fadd %one, f32(0x00800000)
    store @data[0] within 8 %twice, %sum
    exit $0
  )",
          {Bound(data)});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
#if defined(__x86_64__)
  EXPECT_EQ(_mm_getcsr() & kFlushSubnormals, kFlushSubnormals);
#endif
  std::fesetenv(&saved);
  EXPECT_EQ(data, Words({2, 0x3f800000}));
}

}  // namespace
}  // namespace davit::null
