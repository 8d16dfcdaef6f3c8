// The functions whose results are exact or correctly rounded, against the C library, bit for bit.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/ir/evaluate.h"
#include "compiler/math/functions.h"
#include "compiler/math/term.h"
#include "compiler/math/test_kernel.h"
#include "gtest/gtest.h"

namespace davit::math {
namespace {

using ir::FloatBits;
using ir::FloatValue;
using ir::Type;
using Operands = std::vector<std::pair<uint64_t, uint64_t>>;

// For each float type, without and with fast_math.
class ExactFunction : public testing::TestWithParam<std::tuple<Type, bool>> {
 protected:
  static Type type() { return std::get<0>(GetParam()); }
  static double Number(uint64_t bits) { return FloatValue(type(), bits); }
  static uint64_t Nearest(double number) { return FloatBits(type(), number); }

  static TestKernel Kernel(TestKernel::Emitter emit, Type second = type()) {
    return {std::move(emit), type(), second, std::get<1>(GetParam())};
  }

  // Folding is slower than running, so it is tried on a part of the operands.
  static void ExpectResults(TestKernel kernel, const Operands& operands,
                            absl::FunctionRef<double(double, uint64_t)> exact) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto [x, second] = operands[i];
      const uint64_t expected = Nearest(exact(Number(x), second));
      ASSERT_PRED3(SameFloat, type(), kernel.Run(x, second), expected) << x << ", " << second;
      if (i % 37 != 0) continue;
      ASSERT_PRED3(SameFloat, type(), kernel.Fold(x, second), expected) << x << ", " << second;
    }
  }

  uint64_t RandomFloat() { return random_() & ir::AllOnes(type()); }
  int RandomBetween(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  Operands Singles() {
    Operands operands;
    for (const uint64_t x : SpecialFloats(type())) operands.emplace_back(x, 0);
    for (int i = 0; i < 200; ++i) {
      operands.emplace_back(RandomFloat(), 0);
      operands.emplace_back(RandomFloat() >> RandomBetween(1, FractionBits(type())), 0);
      operands.emplace_back(Nearest(RandomBetween(-9999, 9999) / 37.0), 0);
    }
    return operands;
  }

  Operands Divisions() {
    Operands operands;
    for (const uint64_t x : SpecialFloats(type())) {
      for (const uint64_t y : SpecialFloats(type())) operands.emplace_back(x, y);
    }
    for (int i = 0; i < 150; ++i) {
      const uint64_t y = RandomFloat();
      operands.emplace_back(RandomFloat(), y);
      // On and beside a multiple, where x - y * trunc(x / y) goes wrong.
      const int doublings = i % 2 == 0 ? 0 : RandomBetween(0, FractionBits(type()));
      const uint64_t x = Nearest(std::ldexp(Number(y) * RandomBetween(-99, 99), doublings));
      for (const uint64_t near : {x - 1, x, x + 1}) {
        operands.emplace_back(near & ir::AllOnes(type()), y);
      }
    }
    return operands;
  }

 private:
  std::mt19937_64 random_{4};
};

TEST_P(ExactFunction, RemainderIsFmod) {
  ExpectResults(Kernel(Remainder), Divisions(),
                [](double x, uint64_t y) { return std::fmod(x, Number(y)); });
}

TEST_P(ExactFunction, ModuloHasTheDivisorsSignAndIsSmaller) {
  ExpectResults(Kernel(Modulo), Divisions(), [](double x, uint64_t y_bits) {
    const double y = Number(y_bits);
    const double rest = std::fmod(x, y);
    if (rest == 0) return std::copysign(0, y);
    if (std::isnan(rest) || std::signbit(rest) == std::signbit(y)) return rest;
    return Nearest(rest + y) == y_bits ? Number(y_bits - 1) : rest + y;
  });
}

TEST_P(ExactFunction, LdexpRoundsOnceForAnExponentOfAnyWidth) {
  const int reach = 2 * ExponentBias(type()) + FractionBits(type()) + 2;
  for (const Type width : {Type::kI8, Type::kI16, Type::kI32, Type::kI64}) {
    Operands operands;
    const auto add = [&](uint64_t x, uint64_t n) {
      operands.emplace_back(x, n & ir::AllOnes(width));
    };
    for (const uint64_t x : SpecialFloats(type())) {
      for (const int n : {0, reach - 3, -reach, 2 - reach}) add(x, n);
      for (const uint64_t n : {ir::SignBit(width), ir::SignBit(width) - 1}) add(x, n);
    }
    for (int i = 0; i < 200; ++i) {
      const uint64_t x = RandomFloat();
      add(x, RandomBetween(-reach, reach));
      // Into the subnormals.
      const int exponent = std::isnormal(Number(x)) ? std::ilogb(Number(x)) : 0;
      add(x, -exponent - ExponentBias(type()) - RandomBetween(0, FractionBits(type()) + 1));
    }
    ExpectResults(Kernel(Ldexp, width), operands, [&](double x, uint64_t n) {
      const int64_t exponent = std::clamp<int64_t>(ir::SignExtend(width, n), -9999, 9999);
      return std::ldexp(x, static_cast<int>(exponent));
    });
  }
}

TEST_P(ExactFunction, FrexpNormalisesSubnormalsToo) {
  TestKernel significand =
      Kernel([](ir::Builder& builder, ir::Value x, ir::Value) { return Frexp(builder, x).first; });
  TestKernel exponent =
      Kernel([](ir::Builder& builder, ir::Value x, ir::Value) { return Frexp(builder, x).second; });
  for (const auto& [x, unused] : Singles()) {
    int expected = 0;
    ASSERT_PRED3(SameFloat, type(), significand.Run(x), Nearest(std::frexp(Number(x), &expected)));
    ASSERT_EQ(static_cast<int32_t>(exponent.Run(x)), std::isfinite(Number(x)) ? expected : 0) << x;
  }
}

TEST_P(ExactFunction, ModfGivesBothPartsTheSign) {
  ExpectResults(
      Kernel([](ir::Builder& builder, ir::Value x, ir::Value) { return Modf(builder, x).first; }),
      Singles(), [](double x, uint64_t) { return std::modf(x, &x); });
  ExpectResults(
      Kernel([](ir::Builder& builder, ir::Value x, ir::Value) { return Modf(builder, x).second; }),
      Singles(), [](double x, uint64_t) { return std::trunc(x); });
}

INSTANTIATE_TEST_SUITE_P(All, ExactFunction,
                         testing::Combine(testing::Values(Type::kF16, Type::kF32, Type::kF64),
                                          testing::Bool()),
                         [](const auto& test) {
                           return std::string(ir::NameOf(std::get<0>(test.param))) +
                                  (std::get<1>(test.param) ? "_fast" : "");
                         });

}  // namespace
}  // namespace davit::math
