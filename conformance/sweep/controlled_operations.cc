// Operations under the float-control modes. The reference is the host's own hardware, switched to
// round toward zero, which Davit's compiler never uses.

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "conformance/sweep/operation.h"

namespace davit::sweep {
namespace {

using Precise = long double;
// Volatile, so that the host's compiler leaves the arithmetic where the mode is set.
using Calculation = std::function<Precise(const volatile Precise&, const volatile Precise&,
                                          const volatile Precise&)>;

Precise CalculatedTowardZero(const Calculation& calculate, Precise a, Precise b, Precise c) {
  const int saved = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  const volatile Precise result = calculate(a, b, c);
  std::fesetround(saved);
  return result;
}

class ControlledTable {
 public:
  ControlledTable(Type type, Controls controls) : type_(type), controls_(controls) {}

  // Cutting to a long double and then to the type equals cutting once. Rounding to the nearest has
  // no such rule, so the default sweeps' row of that name gives the result.
  void AddRounded(const std::string& name, int count, const Calculation& calculate) {
    if (CutsAt(type_)) return Add(name, Apply(name, count), calculate);
    for (const Operation& nearest : FloatOperations(type_)) {
      if (nearest.name != name) continue;
      rows.push_back({name, type_, nearest.code,
                      [type = type_, modes = controls_, nearest](Operands x) -> Expected {
                        for (uint64_t& bits : x) bits = modes.Flushed(type, bits);
                        return modes.Flushed(type, nearest.expected(x).value_or(0));
                      }});
    }
  }

  // For one that is exact in a long double, or rounds toward zero.
  void Add(const std::string& name, const std::string& code, const Calculation& calculate) {
    AddOfType(name, type_, code, [type = type_, modes = controls_, calculate](const Operands& x) {
      const auto value = [&](size_t i) { return type.Decode(modes.Flushed(type, x.at(i))); };
      return CalculatedTowardZero(calculate, value(0), value(1), value(2));
    });
  }

  void AddOfType(const std::string& name, Type result, const std::string& code,
                 const std::function<Precise(const Operands&)>& exact) {
    rows.push_back({name, result, code,
                    [result, modes = controls_, cuts = CutsAt(result), exact](const Operands& x) {
                      return modes.Flushed(result, Narrowed(result, exact(x), cuts));
                    }});
  }

  bool CutsAt(Type type) const { return (controls_.toward_zero & type.bytes) != 0; }

  std::vector<Operation> rows;

 private:
  static uint64_t Narrowed(Type type, Precise value, bool cuts) {
    if (!std::isfinite(value) || value == 0) return Rounded(type, static_cast<double>(value));
    const Precise unit = LastPlace(FormatOf(type), value);
    if (!cuts) return Rounded(type, static_cast<double>(std::nearbyint(value / unit) * unit));
    const Precise cut =
        std::fmin(std::trunc(std::fabs(value) / unit) * unit, FormatOf(type).largest);
    return Rounded(type, static_cast<double>(std::copysign(cut, value)));
  }

  Type type_;
  Controls controls_;
};

void AddControlledConversions(ControlledTable& table, Type type, Controls controls) {
  const std::string bits = "$bits = OpBitcast %int" + std::to_string(Width(type)) + " $a\n";
  for (const Type to : kTypes) {
    if (!IsFloat(to)) continue;
    table.AddOfType("OpConvertUToF to " + NameOf(to), to, bits + "$r = OpConvertUToF $R $bits",
                    [](const Operands& x) { return static_cast<Precise>(x[0]); });
    table.AddOfType("OpConvertSToF to " + NameOf(to), to, bits + "$r = OpConvertSToF $R $bits",
                    [=](const Operands& x) { return static_cast<Precise>(Signed(type, x[0])); });
    if (to == type) continue;
    table.AddOfType("OpFConvert to " + NameOf(to), to, Apply("OpFConvert", 1),
                    [=](const Operands& x) { return type.Decode(controls.Flushed(type, x[0])); });
  }
}

}  // namespace

Format FormatOf(Type type) {
  if (type.bytes == 2) return {11, -14, 65504};
  if (type.bytes == 4) return {24, -126, std::numeric_limits<float>::max()};
  return {53, -1022, std::numeric_limits<double>::max()};
}

long double LastPlace(const Format& format, long double value) {
  const int exponent = value == 0 ? format.least_exponent : std::ilogb(value);
  return std::ldexp(1.0L, std::max(exponent, format.least_exponent) - format.digits + 1);
}

uint64_t Controls::Flushed(Type type, uint64_t bits) const {
  const uint64_t exponent = bits & Rounded(type, std::numeric_limits<double>::infinity());
  return (flush & type.bytes) != 0 && exponent == 0 ? bits & ~(AllBits(type) >> 1) : bits;
}

std::vector<Operation> ControlledOperations(Type type, Controls controls) {
  using V = const volatile Precise&;
  ControlledTable table(type, controls);
  table.AddRounded("OpFAdd", 2, [](V a, V b, V) { return a + b; });
  table.AddRounded("OpFSub", 2, [](V a, V b, V) { return a - b; });
  table.AddRounded("OpFMul", 2, [](V a, V b, V) { return a * b; });
  table.AddRounded("OpFDiv", 2, [](V a, V b, V) { return a / b; });
  table.AddRounded("Sqrt", 1, [](V a, V, V) { return std::sqrt(a); });
  table.AddRounded("Fma", 3, [](V a, V b, V c) { return std::fma(a, b, c); });
  table.Add("OpFNegate", Apply("OpFNegate", 1), [](V a, V, V) { return -a; });
  table.Add("FAbs", Apply("FAbs", 1), [](V a, V, V) { return std::fabs(a); });
  table.Add("Floor", Apply("Floor", 1), [](V a, V, V) { return std::floor(a); });
  table.Add("OpFRem", Apply("OpFRem", 2), [](V a, V b, V) { return std::fmod(a, b); });
  table.Add("Ldexp", "$n = OpConvertFToS %int32 $b\n$r = OpExtInst $R %glsl Ldexp $a $n",
            [](V a, V b, V) {
              const Precise exponent = std::isnan(b) ? 0 : std::fmin(std::fmax(b, -4000), 4000);
              return std::ldexp(a, static_cast<int>(exponent));
            });
  if (table.CutsAt(type)) {
    table.Add("Fract", Apply("Fract", 1), [](V a, V, V) { return a - std::floor(a); });
    table.Add("a * b - c", "$p = OpFMul $T $a $b\n$r = OpFSub $R $p $c",
              [](V a, V b, V c) { return std::fma(a, b, -c); });
  }
  AddControlledConversions(table, type, controls);
  table.rows.push_back(
      {"OpSelect", type, "$less = OpFOrdLessThan %bool $a $b\n$r = OpSelect $R $less $a $b",
       [=](const Operands& x) { return type.Decode(x[0]) < type.Decode(x[1]) ? x[0] : x[1]; }});
  return table.rows;
}

}  // namespace davit::sweep
