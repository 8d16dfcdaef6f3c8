// Vulkan's precision table, as formulas on intervals.

#include <array>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "conformance/sweep/interval.h"
#include "conformance/sweep/operation.h"
#include "conformance/sweep/precision.h"

namespace davit::sweep {
namespace table {
namespace {

using X = const Interval&;
using L = long double;
using Vector = std::array<Interval, 3>;

constexpr L kPi = std::numbers::pi_v<L>;

Interval InverseSqrt(X x) {
  return x.Through([](L a) { return 1 / std::sqrt(a); }).WithinUlps(2);
}
Interval Sqrt(X x) { return x.Constant(1) / InverseSqrt(x); }

Interval Exponential(X x, L (*function)(L)) {
  return x.Through(function).WithinUlps((x.rules().is_half() ? 1 : 3) + 2 * x.magnitude());
}
Interval Exp(X x) { return Exponential(x, expl); }

Interval Logarithm(X x, L (*function)(L)) {
  const Interval exact = x.Through(function);
  if (x.high() < 0.5 || x.low() > 2) return exact.WithinUlps(3);
  const Interval near_one = exact.Within(x.rules().is_half() ? 0x1p-7 : 0x1p-21);
  return x.low() >= 0.5 && x.high() <= 2 ? near_one : Hull(near_one, exact.WithinUlps(3));
}
Interval Log(X x) { return Logarithm(x, logl); }

// Only ever of an operand, which is too narrow to hold a peak.
Interval Wave(X x, L (*function)(L)) {
  if (x.magnitude() > kPi) return x.Unbounded();
  return x.Through(function).Within(x.rules().is_half() ? 0x1p-7 : 0x1p-11);
}

Interval Atan2(X y, X x) {
  if (y.Holds(0) && !(x.low() > 0)) return x.Unbounded();  // At the origin, or across the cut.
  return Corners(y, x, atan2l).WithinUlps(x.rules().is_half() ? 5 : 4096);
}

Interval Cathetus(X x) { return Sqrt(x.Constant(1) - x * x); }
Interval Sinh(X x) { return (Exp(x) - Exp(-x)) * x.Constant(0.5); }
Interval Cosh(X x) { return (Exp(x) + Exp(-x)) * x.Constant(0.5); }
Interval Min(X x, X y) { return Corners(x, y, fminl); }
Interval Max(X x, X y) { return Corners(x, y, fmaxl); }

Interval Clamp(X x, X low, X high) {
  return low.high() <= high.low() ? Min(Max(x, low), high) : x.Unbounded();
}

Interval IfBelow(X x, X y, X if_true, X if_false) {
  if (!x.is_bounded() || !y.is_bounded()) return x.Unbounded();
  if (x.high() < y.low()) return if_true;
  return x.low() >= y.high() ? if_false : Hull(if_true, if_false);
}
Interval IsBelow(X x, X y) { return IfBelow(x, y, x.Constant(1), x.Constant(0)); }

// The first step does nothing, unless a double need only be as precise as a float.
Interval Whole(X x, L (*function)(L)) { return x.CorrectlyRounded().Through(function); }
Interval Fraction(X x, L (*whole)(L)) { return x - x.Through(whole); }
Interval Rest(X x, X y, L (*whole)(L)) { return x - y * (x / y).Through(whole); }

// The formula, and its other arrangement.
Interval Mix(X x, X y, X a) { return Hull(x * (a.Constant(1) - a) + y * a, x + (y - x) * a); }

Interval SmoothStep(X low, X high, X x) {
  if (!(low.high() < high.low())) return x.Unbounded();
  const Interval t = Clamp((x - low) / (high - low), x.Constant(0), x.Constant(1));
  const Interval rest = x.Constant(3) - x.Constant(2) * t;
  return Hull(t * t * rest, t * (t * rest));
}

// Summed in any order.
Interval Dot(const Vector& x, const Vector& y) {
  const Vector terms = {x[0] * y[0], x[1] * y[1], x[2] * y[2]};
  return Hull(Hull(terms[0] + terms[1] + terms[2], terms[0] + terms[2] + terms[1]),
              terms[1] + terms[2] + terms[0]);
}
Interval Length(const Vector& x) { return Sqrt(Dot(x, x)); }
Interval DotOfOperands(X a, X b, X c) { return Dot({a, b, c}, {b, c, a}); }

Interval Reflect(X a, X b, X c) {
  const Interval dot = DotOfOperands(a, b, c);
  const Interval two = a.Constant(2);
  return a - Hull(Hull(two * dot * b, dot * (two * b)), two * (dot * b));
}

// Its ratio is c.
Interval Refract(X a, X b, X c) {
  const Interval dot = DotOfOperands(a, b, c);
  const Interval one = a.Constant(1);
  const Interval rest = one - dot * dot;
  const Interval k = one - Hull(c * c * rest, c * (c * rest));
  return IfBelow(k, a.Constant(0), a.Constant(0), c * a - (c * dot + Sqrt(k)) * b);
}

// It stays below the divisor, even if that is infinite.
L Modulo(L x, L y) {
  const L rest = std::fmod(x, y);
  if (std::isnan(rest) || rest == 0 || std::signbit(rest) == std::signbit(y)) return rest;
  return std::isinf(y) ? std::nextafter(y, 0.0L) : rest + y;
}

L Significand(L x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

Interval Ldexp(X x, X exponent) {
  // Beyond this, the result is undefined or may be flushed.
  if (!(exponent.magnitude() < -x.rules().format.least_exponent)) return x.Unbounded();
  return Corners(x, exponent, [](L a, L b) { return std::ldexp(a, static_cast<int>(b)); })
      .CorrectlyRounded();
}

// `call` takes the vectors $x and $y. Of a vector that it gives, the first component counts.
std::string OnVectors(const std::string& call, bool gives_vector) {
  return "$x = OpCompositeConstruct %vector $a $b $c\n$y = OpCompositeConstruct %vector $b $c "
         "$a\n" +
         (gives_vector
              ? "$v = OpExtInst %vector %glsl " + call + "\n$r = OpCompositeExtract $R $v 0"
              : "$r = " + call);
}

class Table {
 public:
  using Formula = PrecisionRow::Formula;
  using Reference = PrecisionRow::Reference;

  void Add(const std::string& name, int count, Formula allowed, Reference reference = nullptr) {
    rows.push_back({name, Apply(name, count), allowed, reference});
  }
  void Inherit(const std::string& name, int count, Formula allowed, Reference reference = nullptr) {
    rows.push_back({name, Apply(name, count), allowed, reference, true});
  }
  void InheritOnVectors(const std::string& name, const std::string& call, bool gives_vector,
                        Formula allowed) {
    rows.push_back({name, OnVectors(call, gives_vector), allowed, nullptr, true});
  }
  void Compare(const std::string& name, Formula allowed) {
    rows.push_back({name,
                    "$holds = " + name +
                        " %bool $a $b\n$n = OpSelect %int32 $holds %1 %0\n$r = OpConvertUToF $R $n",
                    allowed});
  }

  std::vector<PrecisionRow> rows;
};

void AddCore(Table& t) {
  t.Add("OpFAdd", 2, [](X a, X b, X) { return a + b; }, [](L a, L b) { return a + b; });
  t.Add("OpFSub", 2, [](X a, X b, X) { return a - b; }, [](L a, L b) { return a - b; });
  t.Add("OpFMul", 2, [](X a, X b, X) { return a * b; }, [](L a, L b) { return a * b; });
  t.Add("OpFDiv", 2, [](X a, X b, X) { return a / b; }, [](L a, L b) { return a / b; });
  t.Inherit("OpFRem", 2, [](X a, X b, X) { return Rest(a, b, truncl); }, fmodl);
  t.Inherit("OpFMod", 2, [](X a, X b, X) { return Rest(a, b, floorl); }, Modulo);
  t.Compare("OpFOrdLessThan", [](X a, X b, X) { return IsBelow(a, b); });
  t.Compare("OpFUnordGreaterThanEqual", [](X a, X b, X) { return a.Constant(1) - IsBelow(a, b); });
  t.Compare("OpFOrdNotEqual", [](X a, X b, X) { return Max(IsBelow(a, b), IsBelow(b, a)); });
  t.Inherit("Fma", 3, [](X a, X b, X c) { return a * b + c; });
  t.Inherit("Sqrt", 1, [](X a, X, X) { return Sqrt(a); }, [](L a, L) { return std::sqrt(a); });
  t.Add(
      "InverseSqrt", 1, [](X a, X, X) { return InverseSqrt(a); },
      [](L a, L) { return 1 / std::sqrt(a); });
}

void AddCommon(Table& t) {
  t.Add(
      "Round", 1, [](X a, X, X) { return Hull(Whole(a, roundl), Whole(a, nearbyintl)); },
      [](L a, L) { return std::nearbyint(a); });
  t.Add("RoundEven", 1, [](X a, X, X) { return Whole(a, nearbyintl); });
  t.Add("Trunc", 1, [](X a, X, X) { return Whole(a, truncl); });
  t.Add("Floor", 1, [](X a, X, X) { return Whole(a, floorl); });
  t.Add("Ceil", 1, [](X a, X, X) { return Whole(a, ceill); });
  t.Add("FAbs", 1, [](X a, X, X) { return a.Through(fabsl); });
  t.Add("FSign", 1,
        [](X a, X, X) { return IsBelow(a.Constant(0), a) - IsBelow(a, a.Constant(0)); });
  t.Add("Fract", 1, [](X a, X, X) { return Fraction(a, floorl); });
  t.Add("Step", 2, [](X a, X b, X) { return a.Constant(1) - IsBelow(b, a); });
  t.Add("FMin", 2, [](X a, X b, X) { return Min(a, b); }, fminl);
  t.Add("NMin", 2, [](X a, X b, X) { return Min(a, b); }, fminl);
  t.Add("FMax", 2, [](X a, X b, X) { return Max(a, b); }, fmaxl);
  t.Add("NMax", 2, [](X a, X b, X) { return Max(a, b); }, fmaxl);
  t.Add("FClamp", 3, Clamp);
  t.Add("NClamp", 3, Clamp);
  t.Inherit("FMix", 3, Mix);
  t.Inherit("SmoothStep", 3, SmoothStep);
  const std::string first = " $a\n$r = OpCompositeExtract $R $parts 0";
  t.rows.push_back({"ModfStruct", "$parts = OpExtInst %pair %glsl ModfStruct" + first,
                    [](X a, X, X) { return Fraction(a, truncl); }});
  t.rows.push_back(
      {"FrexpStruct", "$parts = OpExtInst %scaled %glsl FrexpStruct" + first,
       [](X a, X, X) { return a.low() == a.high() ? a.Through(Significand) : a.Unbounded(); },
       [](L a, L) { return Significand(a); }});
  t.rows.push_back({"Ldexp", "$n = OpConvertFToS %int32 $b\n$r = OpExtInst $R %glsl Ldexp $a $n",
                    [](X a, X b, X) { return Ldexp(a, b); }});
  t.rows.push_back({"To int32 and back", "$n = OpConvertFToS %int32 $a\n$r = OpConvertSToF $R $n",
                    [](X a, X, X) {
                      return a.magnitude() < 0x1p31 ? a.Through(truncl).CorrectlyRounded()
                                                    : a.Unbounded();
                    }});
}

void AddGeometric(Table& t) {
  t.InheritOnVectors("OpDot", "OpDot $R $x $y", false, DotOfOperands);
  t.InheritOnVectors("Length", "OpExtInst $R %glsl Length $x", false,
                     [](X a, X b, X c) { return Length({a, b, c}); });
  t.InheritOnVectors("Distance", "OpExtInst $R %glsl Distance $x $y", false,
                     [](X a, X b, X c) { return Length({a - b, b - c, c - a}); });
  t.InheritOnVectors("Cross", "Cross $x $y", true, [](X a, X b, X c) { return b * a - c * c; });
  t.InheritOnVectors("Normalize", "Normalize $x", true,
                     [](X a, X b, X c) { return a * InverseSqrt(Dot({a, b, c}, {a, b, c})); });
  t.InheritOnVectors("FaceForward", "FaceForward $x $x $y", true, [](X a, X b, X c) {
    return IfBelow(DotOfOperands(a, b, c), a.Constant(0), a, -a);
  });
  t.InheritOnVectors("Reflect", "Reflect $x $y", true, Reflect);
  t.InheritOnVectors("Refract", "Refract $x $y $c", true, Refract);
}

template <L (*kFunction)(L)>
L OfFirst(L a, L /*b*/) {
  return kFunction(a);
}

void AddTranscendental(Table& t) {
  t.Add("Exp", 1, [](X a, X, X) { return Exp(a); }, OfFirst<expl>);
  t.Add("Exp2", 1, [](X a, X, X) { return Exponential(a, exp2l); }, OfFirst<exp2l>);
  t.Add("Log", 1, [](X a, X, X) { return Log(a); }, OfFirst<logl>);
  t.Add("Log2", 1, [](X a, X, X) { return Logarithm(a, log2l); }, OfFirst<log2l>);
  t.Inherit(
      "Pow", 2, [](X a, X b, X) { return Exponential(b * Logarithm(a, log2l), exp2l); }, powl);
  t.Inherit("Radians", 1, [](X a, X, X) { return a * a.Constant(kPi / 180); });
  t.Inherit("Degrees", 1, [](X a, X, X) { return a * a.Constant(180 / kPi); });
  t.Add("Sin", 1, [](X a, X, X) { return Wave(a, sinl); }, OfFirst<sinl>);
  t.Add("Cos", 1, [](X a, X, X) { return Wave(a, cosl); }, OfFirst<cosl>);
  t.Inherit("Tan", 1, [](X a, X, X) { return Wave(a, sinl) / Wave(a, cosl); }, OfFirst<tanl>);
  t.Inherit("Asin", 1, [](X a, X, X) { return Atan2(a, Cathetus(a)); }, OfFirst<asinl>);
  t.Inherit("Acos", 1, [](X a, X, X) { return Atan2(Cathetus(a), a); }, OfFirst<acosl>);
  t.Add("Atan", 1, [](X a, X, X) { return Atan2(a, a.Constant(1)); }, OfFirst<atanl>);
  t.Add("Atan2", 2, [](X a, X b, X) { return Atan2(a, b); }, atan2l);
  t.Inherit("Sinh", 1, [](X a, X, X) { return Sinh(a); }, OfFirst<sinhl>);
  t.Inherit("Cosh", 1, [](X a, X, X) { return Cosh(a); }, OfFirst<coshl>);
  t.Inherit("Tanh", 1, [](X a, X, X) { return Sinh(a) / Cosh(a); }, OfFirst<tanhl>);
  t.Inherit(
      "Asinh", 1, [](X a, X, X) { return Log(a + Sqrt(a * a + a.Constant(1))); }, OfFirst<asinhl>);
  t.Inherit(
      "Acosh", 1, [](X a, X, X) { return Log(a + Sqrt(a * a - a.Constant(1))); }, OfFirst<acoshl>);
  t.Inherit(
      "Atanh", 1,
      [](X a, X, X) { return Log((a.Constant(1) + a) / (a.Constant(1) - a)) * a.Constant(0.5); },
      OfFirst<atanhl>);
}

}  // namespace
}  // namespace table

std::vector<PrecisionRow> PrecisionTable(Type type) {
  table::Table all;
  table::AddCore(all);
  table::AddCommon(all);
  table::AddGeometric(all);
  if (type.bytes <= 4) table::AddTranscendental(all);
  return all.rows;
}

}  // namespace davit::sweep
