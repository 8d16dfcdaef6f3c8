#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/text.h"

namespace davit::null {
namespace {

// Three subgroups, so the last strip is not whole.
constexpr uint32_t kChainLanes = 81;

// `body` has the varying words %0 and %1 and the uniform %2, and gives %result.
std::string ChainKernel(absl::string_view body) {
  return absl::StrCat("workgroup_size ", kChainLanes, R"( 1 1
    buffer @in slot 0
    buffer @out slot 1
    %lane:i32 = local_id i32(0)
    %group:i32 = group_id i32(0)
    %0:i32, %1:i32 = load @in[%lane * 8 + 0] within 8
    %2:i32 = load @in[%group * 8 + 0] within 4
    %row:i32 = mul %group, i32()",
                      kChainLanes, ")\n%id:i32 = add %row, %lane\n", body,
                      "\nstore @out[%id * 4 + 0] within 4 %result\nexit $0\n");
}

// Straight-line arithmetic in which any operand may be at hand, in a register or uniform.
class RandomArithmetic {
 public:
  explicit RandomArithmetic(uint32_t seed) : random_(seed) {}

  std::string Write(uint32_t length) && {
    std::string hash = "%0";
    for (uint32_t i = 1; i <= length; ++i) {
      words_.push_back(Operation());
      if (Below(3) == 0 || i == length) {
        hash = Emit("i32", "add", {Emit("i32", "mul", {hash, "i32(31)"}), words_.back()});
      }
    }
    return absl::StrCat(text_, "%result:i32 = add ", hash, ", ", words_.back());
  }

 private:
  size_t Below(size_t count) { return random_() % count; }
  const char* OneOf(const std::vector<const char*>& names) { return names[Below(names.size())]; }

  std::string Emit(const char* type, const char* op, const std::vector<std::string>& operands) {
    std::string name = absl::StrCat("%v", ++names_);
    absl::StrAppend(&text_, name, ":", type, " = ", op);
    for (const std::string& operand : operands) {
      absl::StrAppend(&text_, &operand == operands.data() ? " " : ", ", operand);
    }
    text_ += "\n";
    return name;
  }

  std::string Word() { return Below(3) == 0 ? words_.back() : words_[Below(words_.size())]; }
  // Never a NaN, nor one that makes any.
  std::string Float() { return Emit("f32", OneOf({"stof", "utof"}), {Word()}); }

  std::string Condition() {
    if (Below(3) == 0) return Emit("bool", OneOf({"feq", "fne", "flt", "fle"}), {Float(), Float()});
    return Emit("bool", OneOf({"eq", "ne", "ult", "ule", "slt", "sle"}), {Word(), Word()});
  }

  std::string Operation() {
    switch (Below(8)) {
      case 0:
        return Emit("i32", "select", {Condition(), Word(), Word()});
      case 1:
        return Emit("i32", OneOf({"zext", "sext"}),
                    {Emit(OneOf({"i8", "i16"}), "narrow", {Word()})});
      case 2:
        return Emit("i32", "bitcast", {Emit("f32", "fma", {Float(), Float(), Float()})});
      case 3:
        return Emit(
            "i32", "bitcast",
            {Emit("f32", OneOf({"fadd", "fsub", "fmul", "fmin", "fmax"}), {Float(), Float()})});
      case 4:
        return Emit("i32", "ftos", {Emit("f32", "ftof", {Emit("f16", "ftof", {Float()})})});
      default:
        return Emit("i32",
                    OneOf({"add", "sub", "mul", "umulhi", "smulhi", "umin", "smax", "xor", "or",
                           "shl", "ushr", "sshr", "urem"}),
                    {Word(), Word()});
    }
  }

  std::mt19937 random_;
  std::string text_;
  uint32_t names_ = 0;
  std::vector<std::string> words_ = {"i32(5)", "%2", "%1", "%0"};
};

TEST(NullChains, GiveWhatSingleStepsWould) {
  for (uint32_t seed = 0; seed < 120; ++seed) {
    ExpectAllWaysAgree(ChainKernel(RandomArithmetic(seed).Write(seed % 20 == 0 ? 150 : 12)),
                       {RandomWords(2 * kChainLanes, seed), Words(kChainLanes)});
  }
}

TEST(NullChains, AClampKeepsTheSignsOfZerosAndTheBitsOfNans) {
  constexpr std::array<uint32_t, 9> kFloats = {
      0, 0x80000000, 0x3f800000, 0xbf800000, 0x7f800000, 0xff800000, 0x7fc00001, 0xff800002, 1};
  const Words pairs = Tabulate(
      2 * kChainLanes, [&](uint32_t i) { return kFloats[i % 2 == 0 ? i / 2 % 9 : i / 2 / 9]; });
  for (const char* other : {"%1", "%2"}) {
    for (const char* compared : {"%a, %b", "%b, %a"}) {
      for (const char* picked : {"%a, %b", "%b, %a"}) {
        const std::string body = absl::Substitute(R"(
          %a:f32 = bitcast %0
          %b:f32 = bitcast $0
          %less:bool = flt $1
          %picked:f32 = select %less, $2
          %result:i32 = bitcast %picked)",
                                                  other, compared, picked);
        ExpectAllWaysAgree(ChainKernel(body), {pairs, Words(size_t{9} * kChainLanes)},
                           {.grid = {9, 1, 1}});
      }
    }
  }
}

TEST(NullChains, ARunOfArithmeticIsOneStepThatStoresOnlyItsEnd) {
  if (VectorStepsOf(HostInstructionSet()).wide == nullptr) GTEST_SKIP() << "needs steps for AVX2";
  const auto assemble = [](absl::string_view body) {
    return LowerToSteps(ir::Parse(ChainKernel(body)).value()).value().assembly;
  };
  const Assembly one = assemble("%result:i32 = add %0, %1");
  const Assembly five = assemble(R"(
    %sum:i32 = add %0, %1
    %a:f32 = stof %sum
    %b:f32 = bitcast %1
    %c:f32 = fma %b, %b, %a
    %d:f32 = fsub %b, %c
    %result:i32 = ftos %d)");
  EXPECT_EQ(five.steps.size(), one.steps.size());
  EXPECT_EQ(five.links.size(), one.links.size() + 4);
  EXPECT_EQ(five.register_bytes, one.register_bytes);
}

TEST(NullUniforms, WhatALaunchFixesIsComputedOnceForAllItsWorkgroups) {
  const std::string text = ChainKernel(R"(
    %count:i32 = group_count i32(0)
    %square:i32 = mul %count, %count
    %result:i32 = add %square, %id)");
  EXPECT_EQ(LowerToSteps(ir::Parse(text).value()).value().assembly.body, 2);
  const Words out(size_t{3} * kChainLanes);
  EXPECT_EQ(ExpectAllWaysAgree(text, {Words(1), out}, {.grid = {3, 1, 1}})[1],
            Tabulate(3 * kChainLanes, [](uint32_t i) { return 9 + i; }));
}

}  // namespace
}  // namespace davit::null
