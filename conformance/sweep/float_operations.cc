// Halves and floats are computed as doubles and then rounded. For + - * / and sqrt that equals
// rounding once, since a double has more than twice their precision.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/amber/half.h"
#include "conformance/sweep/operation.h"

namespace davit::sweep {
namespace {

struct Reals {
  Reals(Type type, const Operands& bits)
      : a(type.Decode(bits[0])), b(type.Decode(bits[1])), c(type.Decode(bits[2])) {}

  double a, b, c;
};

using Real = std::optional<double>;

Operation Rounding(Type type, const std::string& name, const std::string& code,
                   const std::function<Real(const Reals&)>& real) {
  return {name, type, code, [=](const Operands& operands) {
            const Real value = real(Reals(type, operands));
            return value ? Expected(Rounded(type, *value)) : std::nullopt;
          }};
}

double FusedMultiplyAdd(Type type, const Reals& v) {
  if (type != kFloat32) return std::fma(v.a, v.b, v.c);  // For halves, no tie is lost in a double.
  return std::fma(static_cast<float>(v.a), static_cast<float>(v.b), static_cast<float>(v.c));
}

void AddComparisons(Type type, std::vector<Operation>& rows) {
  using Relation = bool (*)(std::partial_ordering);
  const auto relations = std::to_array<std::pair<const char*, Relation>>({
      {"Equal", [](auto order) { return std::is_eq(order); }},
      {"NotEqual", [](auto order) { return std::is_neq(order); }},
      {"LessThan", [](auto order) { return std::is_lt(order); }},
      {"LessThanEqual", [](auto order) { return std::is_lteq(order); }},
      {"GreaterThan", [](auto order) { return std::is_gt(order); }},
      {"GreaterThanEqual", [](auto order) { return std::is_gteq(order); }},
  });
  for (const auto& relation : relations) {
    for (const bool unordered : {false, true}) {
      const std::string name = (unordered ? "OpFUnord" : "OpFOrd") + std::string(relation.first);
      rows.push_back({name, kInt32, Predicate(name, 2), [=](const Operands& operands) {
                        const Reals v(type, operands);
                        return std::isunordered(v.a, v.b) ? unordered
                                                          : relation.second(v.a <=> v.b);
                      }});
    }
  }
  rows.push_back({"OpIsNan", kInt32, Predicate("OpIsNan", 1),
                  [=](const Operands& bits) { return std::isnan(type.Decode(bits[0])); }});
  rows.push_back({"OpIsInf", kInt32, Predicate("OpIsInf", 1),
                  [=](const Operands& bits) { return std::isinf(type.Decode(bits[0])); }});
  rows.push_back(
      {"!(a < b)", kInt32,
       "$less = OpFOrdLessThan %bool $a $b\n$not = OpLogicalNot %bool $less\n"
       "$r = OpSelect $R $not %1 %0",
       [=](const Operands& bits) { return !(Reals(type, bits).a < Reals(type, bits).b); }});
}

template <typename Integer>
uint64_t IntegerToFloat(Type to, Integer value) {
  // Through a double, a 64-bit integer would be rounded twice on its way to a float.
  return Rounded(to, to == kFloat32 ? static_cast<float>(value) : static_cast<double>(value));
}

uint64_t Saturated(Type to, bool is_signed, double value) {
  const int magnitude_bits = static_cast<int>(Width(to)) - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1, magnitude_bits);
  if (std::isnan(value)) return 0;
  if (value >= limit) return AllBits(to) >> (is_signed ? 1 : 0);
  if (!is_signed) return static_cast<uint64_t>(std::max(value, 0.0));
  return static_cast<int64_t>(std::max(value, -limit));
}

}  // namespace

uint64_t Rounded(Type type, double value) {
  if (type.bytes == 2) return amber::ToHalf(value);
  if (type.bytes == 4) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(value);
}

std::vector<Operation> FloatOperations(Type type) {
  using V = const Reals&;
  std::vector<Operation> rows;
  const auto add = [&](const std::string& name, int count, const std::function<Real(V)>& real) {
    rows.push_back(Rounding(type, name, Apply(name, count), real));
  };
  add("OpFAdd", 2, [](V v) { return v.a + v.b; });
  add("OpFSub", 2, [](V v) { return v.a - v.b; });
  add("OpFMul", 2, [](V v) { return v.a * v.b; });
  add("OpFDiv", 2, [](V v) { return v.a / v.b; });
  add("OpFNegate", 1, [](V v) { return -v.a; });
  add("Sqrt", 1, [](V v) { return std::sqrt(v.a); });
  add("Fma", 3, [=](V v) { return FusedMultiplyAdd(type, v); });
  add("FAbs", 1, [](V v) { return std::abs(v.a); });
  add("Floor", 1, [](V v) { return std::floor(v.a); });
  add("Ceil", 1, [](V v) { return std::ceil(v.a); });
  add("Trunc", 1, [](V v) { return std::trunc(v.a); });
  add("RoundEven", 1, [](V v) { return std::nearbyint(v.a); });
  // Which of two zeros these give is left open, and so is what the F forms do with NaN.
  add("NMin", 2, [](V v) { return v.a == 0 && v.b == 0 ? Real() : std::fmin(v.a, v.b); });
  add("NMax", 2, [](V v) { return v.a == 0 && v.b == 0 ? Real() : std::fmax(v.a, v.b); });
  add("FMin", 2, [](V v) { return std::islessgreater(v.a, v.b) ? std::min(v.a, v.b) : Real(); });
  add("FMax", 2, [](V v) { return std::islessgreater(v.a, v.b) ? std::max(v.a, v.b) : Real(); });
  rows.push_back(Rounding(type, "a * b + c, with NoContraction",
                          "$exact1 = OpFMul $T $a $b\n$exact2 = OpFAdd $T $exact1 $c\n"
                          "$r = OpCopyObject $R $exact2",
                          [=](V v) { return type.Decode(Rounded(type, v.a * v.b)) + v.c; }));
  // NOLINTBEGIN(misc-redundant-expression): these are not 0 and 1 for every float.
  rows.push_back(Rounding(type, "a - a", "$r = OpFSub $R $a $a", [](V v) { return v.a - v.a; }));
  rows.push_back(Rounding(type, "a / a", "$r = OpFDiv $R $a $a", [](V v) { return v.a / v.a; }));
  // NOLINTEND(misc-redundant-expression)
  AddComparisons(type, rows);
  return rows;
}

std::vector<Operation> Conversions(Type type) {
  std::vector<Operation> rows;
  for (const Type to : kTypes) {
    const auto add = [&](const std::string& name, const std::function<uint64_t(uint64_t)>& exact) {
      rows.push_back({name + " to " + NameOf(to), to, Apply(name, 1),
                      [exact](const Operands& operands) { return exact(operands[0]); }});
    };
    if (to == type) continue;
    if (IsFloat(type) && IsFloat(to)) {
      add("OpFConvert", [=](uint64_t a) { return Rounded(to, type.Decode(a)); });
    } else if (IsFloat(type)) {
      add("OpConvertFToU", [=](uint64_t a) { return Saturated(to, false, type.Decode(a)); });
      add("OpConvertFToS", [=](uint64_t a) { return Saturated(to, true, type.Decode(a)); });
    } else if (IsFloat(to)) {
      add("OpConvertUToF", [=](uint64_t a) { return IntegerToFloat(to, a); });
      add("OpConvertSToF", [=](uint64_t a) { return IntegerToFloat(to, Signed(type, a)); });
    } else {
      add("OpUConvert", [](uint64_t a) { return a; });
      add("OpSConvert", [=](uint64_t a) { return Signed(type, a); });
    }
  }
  return rows;
}

std::vector<Operation> FloatFunctions(Type type) {
  std::vector<Operation> rows;
  const auto add = [&](int count, const std::vector<std::string>& names) {
    for (const std::string& name : names) rows.push_back({name, type, Apply(name, count), nullptr});
  };
  add(1, {"Round", "Fract", "FSign"});
  add(2, {"OpFRem", "OpFMod", "FMin", "FMax", "NMin", "NMax", "Step"});
  add(3, {"FMix", "SmoothStep", "FClamp", "NClamp"});
  rows.push_back({"a * b + c", type, "$p = OpFMul $T $a $b\n$r = OpFAdd $R $p $c", nullptr});
  rows.push_back({"Ldexp", type,
                  "$n = OpConvertFToS %int32 $b\n$r = OpExtInst $R %glsl Ldexp $a $n", nullptr});
  if (type == kFloat32) add(1, {"OpQuantizeToF16"});
  if (type.bytes <= 4) {
    add(1, {"Exp", "Exp2", "Log", "Log2", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh",
            "Cosh", "Tanh", "Asinh", "Acosh", "Atanh", "Radians", "Degrees"});
    add(2, {"Pow", "Atan2"});
  }
  return rows;
}

}  // namespace davit::sweep
