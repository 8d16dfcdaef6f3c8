// Comparisons, tests and selections.

#include <array>
#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "native/arithmetic/arithmetic.h"
#include "native/arithmetic/encoding.h"
#include "native/arithmetic/format.h"
#include "native/arithmetic/lanes.h"
#include "native/arithmetic/mode.h"
#include "native/arithmetic/rule.h"

namespace davit::native::arithmetic {
namespace {

template <typename T>
void QuickCompare(const Rows& rows) {
  const uint32_t orders = ModeOf(rows).choice;
  ComputeRow(rows, [&](uint32_t lane) -> uint64_t {
    const T a = FromRegister<T>((*rows.sources[0])[lane]);
    const T b = FromRegister<T>((*rows.sources[1])[lane]);
    return (OrderOf(a, b) & orders) != 0 ? 1 : 0;
  });
}

// Compares the elements that start at bit `shift`.
bool Holds(Mode mode, Format format, const Operands& in, uint32_t shift) {
  const uint64_t a = Extend(in.a >> shift, format);
  const uint64_t b = Extend(in.b >> shift, format);
  const bool flush = mode.Has(kFlush);
  const uint32_t order = IsFloating(format)
                             ? OrderOf(ValueOf(a, format, flush), ValueOf(b, format, flush))
                             : OrderOf(IntegerOf(a, format), IntegerOf(b, format));
  return (order & mode.choice) != 0;
}

bool WithPredicate(Mode mode, bool holds, const Operands& in) {
  const bool other = (in.c & 1) != 0;
  if (mode.Has(kThenAnd)) return holds && other;
  return mode.Has(kThenXor) ? holds != other : holds || other;  // With no operand, it is false.
}

// The second result is for the upper element, or else for the opposite comparison.
void SetPredicates(const Rows& rows) {
  const Mode mode = ModeOf(rows);
  VisitLanes(rows.lanes, [&](uint32_t lane) {
    const Operands in = OperandsOf(rows, lane);
    const bool first = Holds(mode, mode.first(), in, 0);
    const bool second = IsPacked(mode.first()) ? Holds(mode, mode.first(), in, 16) : !first;
    (*rows.results[1])[lane] = WithPredicate(mode, second, in) ? 1 : 0;
    (*rows.results[0])[lane] = WithPredicate(mode, first, in) ? 1 : 0;
  });
}

uint64_t SetValue(Mode mode, const Operands& in) {
  const Format format = mode.first();
  const uint64_t truth = IsFloating(format) ? OneOf(format) : UINT64_MAX;
  const auto element = [&](uint32_t shift) -> uint64_t {
    return WithPredicate(mode, Holds(mode, mode.second(), in, shift), in) ? truth : 0;
  };
  if (!IsPacked(mode.second())) return Extend(element(0), format);
  return Extend((element(0) & 0xffff) | element(16) << 16, 32, IsSignedInteger(format));
}

template <typename T>
T SelectByPredicate(T a, T b, uint32_t predicate) {
  return (predicate & 1) != 0 ? a : b;
}

uint64_t SelectBySign(Mode mode, const Operands& in) {
  const bool takes_first = mode.second() == kF32
                               ? ValueOf(Extend(in.c, kF32), kF32, mode.Has(kFlush)) >= 0
                               : IntegerOf(in.c, kS32) >= 0;
  return Extend(takes_first ? in.a : in.b, mode.first());
}

// To testp, a zero is normal.
enum FloatClass : uint8_t { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNotANumber = 8 };

FloatClass ClassOf(uint64_t bits, Format format) {
  const uint64_t magnitude = MagnitudeOf(bits, format);
  if (magnitude > InfinityOf(format)) return kNotANumber;
  if (magnitude == InfinityOf(format)) return kInfinite;
  return magnitude != 0 && magnitude < LeastNormalOf(format) ? kSubnormal : kNormal;
}

template <uint32_t kClasses>
uint64_t TestClass(Mode mode, const Operands& in) {
  return (ClassOf(in.a, mode.first()) & kClasses) != 0 ? 1 : 0;
}

constexpr absl::string_view kSignedOrders = "eq|ne|lt|le|gt|ge";
constexpr absl::string_view kUnsignedOrders = "eq|ne|lt|le|gt|ge|lo|ls|hi|hs";
constexpr absl::string_view kUnsignedOrdersThen = "eq|ne|lt|le|gt|ge|lo|ls|hi|hs and|or|xor";
constexpr absl::string_view kFloatOrders = "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan";
constexpr absl::string_view kFloatOrdersThen =
    "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan and|or|xor";
constexpr absl::string_view kFlushedOrders =
    "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan [ftz]";
constexpr absl::string_view kFlushedOrdersThen =
    "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan [ftz] and|or|xor";

constexpr FormatSet kTruths = kWords | kU16 | kS16 | kF32 | kF16 | kBf16;
constexpr FormatSet kSelectable = kUntyped | kIntegers | kF32 | kF64;

constexpr auto kComparisonRules = std::to_array<Rule>({
    {"setp", kSignedOrders, {kS16}, "11", QuickCompare<int16_t>},
    {"setp", kSignedOrders, {kS32}, "11", QuickCompare<int32_t>},
    {"setp", kSignedOrders, {kS64}, "11", QuickCompare<int64_t>},
    {"setp", kUnsignedOrders, {kU32 | kB32}, "11", QuickCompare<uint32_t>},
    {"setp", kUnsignedOrders, {kU64 | kB64}, "11", QuickCompare<uint64_t>},
    {"setp", kFloatOrders, {kF32}, "11", QuickCompare<float>},
    {"setp", kFloatOrders, {kF64}, "11", QuickCompare<double>},
    {"setp", kSignedOrders, {kSigned}, "11", SetPredicates, true},
    {"setp", "eq|ne|lt|le|gt|ge and|or|xor", {kSigned}, "11p", SetPredicates, true},
    {"setp", kUnsignedOrders, {kUnsigned | kUntyped}, "11", SetPredicates, true},
    {"setp", kUnsignedOrdersThen, {kUnsigned | kUntyped}, "11p", SetPredicates, true},
    {"setp", kFlushedOrders, {kF32 | kHalves}, "11", SetPredicates, true},
    {"setp", kFlushedOrdersThen, {kF32 | kHalves}, "11p", SetPredicates, true},
    {"setp", kFloatOrders, {kF64 | kBfloats}, "11", SetPredicates, true},
    {"setp", kFloatOrdersThen, {kF64 | kBfloats}, "11p", SetPredicates, true},
    {"set", kSignedOrders, {kTruths, kSigned}, "22", ByLane<SetValue>},
    {"set", "eq|ne|lt|le|gt|ge and|or|xor", {kTruths, kSigned}, "22p", ByLane<SetValue>},
    {"set", kUnsignedOrders, {kTruths, kUnsigned | kUntyped}, "22", ByLane<SetValue>},
    {"set", kUnsignedOrdersThen, {kTruths, kUnsigned | kUntyped}, "22p", ByLane<SetValue>},
    {"set", kFlushedOrders, {kTruths, kF32 | kF16}, "22", ByLane<SetValue>},
    {"set", kFlushedOrdersThen, {kTruths, kF32 | kF16}, "22p", ByLane<SetValue>},
    {"set", kFloatOrders, {kTruths, kF64 | kBf16}, "22", ByLane<SetValue>},
    {"set", kFloatOrdersThen, {kTruths, kF64 | kBf16}, "22p", ByLane<SetValue>},
    {"set", kFlushedOrders, {kWords | kF16x2, kF16x2}, "22", ByLane<SetValue>},
    {"set", kFlushedOrdersThen, {kWords | kF16x2, kF16x2}, "22p", ByLane<SetValue>},
    {"set", kFloatOrders, {kWords | kBf16x2, kBf16x2}, "22", ByLane<SetValue>},
    {"set", kFloatOrdersThen, {kWords | kBf16x2, kBf16x2}, "22p", ByLane<SetValue>},
    {"selp", "", {kB16 | kU16}, "11p", Quick<SelectByPredicate<uint16_t>>},
    {"selp", "", {kS16}, "11p", Quick<SelectByPredicate<int16_t>>},
    {"selp", "", {kB32 | kU32 | kF32}, "11p", Quick<SelectByPredicate<uint32_t>>},
    {"selp", "", {kS32}, "11p", Quick<SelectByPredicate<int32_t>>},
    {"selp", "", {kB64 | kLongs | kF64}, "11p", Quick<SelectByPredicate<uint64_t>>},
    {"slct", "", {kSelectable, kS32}, "112", ByLane<SelectBySign>},
    {"slct", "[ftz]", {kSelectable, kF32}, "112", ByLane<SelectBySign>},
    {"testp", "finite", {kF32 | kF64}, "1", ByLane<TestClass<kNormal | kSubnormal>>},
    {"testp", "infinite", {kF32 | kF64}, "1", ByLane<TestClass<kInfinite>>},
    {"testp", "number", {kF32 | kF64}, "1", ByLane<TestClass<kNormal | kSubnormal | kInfinite>>},
    {"testp", "notanumber", {kF32 | kF64}, "1", ByLane<TestClass<kNotANumber>>},
    {"testp", "normal", {kF32 | kF64}, "1", ByLane<TestClass<kNormal>>},
    {"testp", "subnormal", {kF32 | kF64}, "1", ByLane<TestClass<kSubnormal>>},
});

}  // namespace

std::span<const Rule> ComparisonRules() { return kComparisonRules; }

}  // namespace davit::native::arithmetic
