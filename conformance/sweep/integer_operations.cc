#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/sweep/operation.h"

namespace davit::sweep {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

// Operands read both ways, in a type too wide for any result to overflow.
struct Integers {
  Integers(Type type, const Operands& bits)
      : a(bits[0]),
        b(bits[1]),
        c(bits[2]),
        x(Signed(type, bits[0])),
        y(Signed(type, bits[1])),
        z(Signed(type, bits[2])),
        width(Width(type)) {}

  UnsignedWide a, b, c;
  Wide x, y, z;
  uint32_t width;
};

using Exact = std::optional<Wide>;

class IntegerTable {
 public:
  explicit IntegerTable(Type type) : type_(type) {}

  void Add(const std::string& name, Type result, const std::string& code,
           const std::function<Exact(const Integers&)>& exact) {
    rows.push_back({name, result, code, [type = type_, exact](const Operands& operands) {
                      const Exact value = exact(Integers(type, operands));
                      return value ? Expected(static_cast<uint64_t>(*value)) : std::nullopt;
                    }});
  }
  void Add(const std::string& name, int count, const std::function<Exact(const Integers&)>& exact) {
    Add(name, type_, Apply(name, count), exact);
  }
  void Compare(const std::string& name, const std::function<Exact(const Integers&)>& exact) {
    Add(name, kInt32, Predicate(name, 2), exact);
  }
  // The second of the two results.
  void High(const std::string& name, const std::function<Exact(const Integers&)>& exact) {
    Add(name, type_, "$pair = " + name + " %pair $a $b\n$r = OpCompositeExtract $R $pair 1", exact);
  }

  std::vector<Operation> rows;

 private:
  Type type_;
};

using In = const Integers&;

void AddArithmetic(IntegerTable& table) {
  table.Add("OpIAdd", 2, [](In v) { return v.a + v.b; });
  table.Add("OpISub", 2, [](In v) { return v.a - v.b; });
  table.Add("OpIMul", 2, [](In v) { return v.a * v.b; });
  table.Add("OpSNegate", 1, [](In v) { return -v.x; });
  table.Add("OpUDiv", 2, [](In v) { return v.b == 0 ? UINT64_MAX : v.a / v.b; });
  table.Add("OpSDiv", 2, [](In v) { return v.y == 0 ? -1 : v.x / v.y; });
  table.Add("OpUMod", 2, [](In v) { return v.b == 0 ? 0 : v.a % v.b; });
  table.Add("OpSRem", 2, [](In v) { return v.y == 0 ? 0 : v.x % v.y; });
  table.Add("OpSMod", 2, [](In v) { return v.y == 0 ? 0 : ((v.x % v.y) + v.y) % v.y; });
  table.High("OpIAddCarry", [](In v) { return (v.a + v.b) >> v.width; });
  table.High("OpISubBorrow", [](In v) { return v.a < v.b; });
  table.High("OpUMulExtended", [](In v) { return (v.a * v.b) >> v.width; });
  table.High("OpSMulExtended", [](In v) { return (v.x * v.y) >> v.width; });
  table.Add("SAbs", 1, [](In v) { return v.x < 0 ? -v.x : v.x; });
  table.Add("SSign", 1, [](In v) { return std::clamp<Wide>(v.x, -1, 1); });
  table.Add("UMin", 2, [](In v) { return std::min(v.a, v.b); });
  table.Add("UMax", 2, [](In v) { return std::max(v.a, v.b); });
  table.Add("SMin", 2, [](In v) { return std::min(v.x, v.y); });
  table.Add("SMax", 2, [](In v) { return std::max(v.x, v.y); });
  table.Add("UClamp", 3, [](In v) { return v.b > v.c ? Exact() : std::clamp(v.a, v.b, v.c); });
  table.Add("SClamp", 3, [](In v) { return v.y > v.z ? Exact() : std::clamp(v.x, v.y, v.z); });
}

void AddLogic(IntegerTable& table) {
  table.Add("OpNot", 1, [](In v) { return ~v.a; });
  table.Add("OpBitwiseAnd", 2, [](In v) { return v.a & v.b; });
  table.Add("OpBitwiseOr", 2, [](In v) { return v.a | v.b; });
  table.Add("OpBitwiseXor", 2, [](In v) { return v.a ^ v.b; });
  table.Add("OpShiftLeftLogical", 2, [](In v) { return v.a << (v.b % v.width); });
  table.Add("OpShiftRightLogical", 2, [](In v) { return v.a >> (v.b % v.width); });
  table.Add("OpShiftRightArithmetic", 2, [](In v) { return v.x >> (v.b % v.width); });
  table.Compare("OpIEqual", [](In v) { return v.a == v.b; });
  table.Compare("OpINotEqual", [](In v) { return v.a != v.b; });
  table.Compare("OpULessThan", [](In v) { return v.a < v.b; });
  table.Compare("OpULessThanEqual", [](In v) { return v.a <= v.b; });
  table.Compare("OpUGreaterThan", [](In v) { return v.a > v.b; });
  table.Compare("OpUGreaterThanEqual", [](In v) { return v.a >= v.b; });
  table.Compare("OpSLessThan", [](In v) { return v.x < v.y; });
  table.Compare("OpSLessThanEqual", [](In v) { return v.x <= v.y; });
  table.Compare("OpSGreaterThan", [](In v) { return v.x > v.y; });
  table.Compare("OpSGreaterThanEqual", [](In v) { return v.x >= v.y; });
}

// A narrow value in a wide register must lose its high bits before the next operation sees it.
void AddChains(IntegerTable& table, Type type) {
  const auto wrap = [type](UnsignedWide value) {
    return static_cast<uint64_t>(value) & AllBits(type);
  };
  table.Add("a * b + c", type, "$p = OpIMul $T $a $b\n$r = OpIAdd $R $p $c",
            [](In v) { return (v.a * v.b) + v.c; });
  table.Add("(a + b) >> 1", type, "$s = OpIAdd $T $a $b\n$r = OpShiftRightLogical $R $s %1",
            [=](In v) { return wrap(v.a + v.b) >> 1; });
  table.Add("min(a * b, c), signed", type,
            "$p = OpIMul $T $a $b\n$r = OpExtInst $R %glsl SMin $p $c",
            [=](In v) { return std::min<Wide>(Signed(type, wrap(v.a * v.b)), v.z); });
  table.Add("a / a", type, "$r = OpUDiv $R $a $a", [](In v) { return v.a == 0 ? -1 : 1; });
}

Wide HighestBit(UnsignedWide value) {
  return Wide{std::bit_width(static_cast<uint64_t>(value))} - 1;
}

// A field's offset is b, and its length c, both modulo one more than the width.
void AddBitFields(IntegerTable& table, Type type) {
  const uint32_t width = Width(type);
  table.Add("OpBitCount", 1, [](In v) { return std::popcount(static_cast<uint64_t>(v.a)); });
  table.Add("OpBitReverse", 1, [width](In v) {
    UnsignedWide reversed = 0;
    for (uint32_t bit = 0; bit < width; ++bit) reversed |= ((v.a >> bit) & 1) << (width - 1 - bit);
    return reversed;
  });
  table.Add("FindILsb", 1, [](In v) { return HighestBit(v.a & -v.a); });
  if (type == kInt32) {  // GLSL.std.450 has no other.
    table.Add("FindUMsb", 1, [](In v) { return HighestBit(v.a); });
    table.Add("FindSMsb", 1, [](In v) { return HighestBit(v.x < 0 ? ~v.x : v.x); });
  }

  using OnField = UnsignedWide (*)(In, UnsignedWide, UnsignedWide);
  const std::string start =
      std::string("$m = ") + (type == kInt32 ? "OpCopyObject" : "OpUConvert") + " $T %" +
      std::to_string(width + 1) +
      "\n$at = OpUMod $T $b $m\n$n = OpUMod $T $c $m\n$not = OpNot $T $a\n$r = ";
  const auto field = [&](const std::string& name, const std::string& operands, OnField exact) {
    table.Add(name, type, start + name + " $R " + operands + " $at $n", [exact, width](In v) {
      const UnsignedWide offset = v.b % (width + 1);
      const UnsignedWide length = v.c % (width + 1);
      if (offset + length > width) return Exact();
      return Exact(exact(v, offset, (UnsignedWide{1} << length) - 1));
    });
  };
  field("OpBitFieldUExtract", "$a", [](In v, auto at, auto mask) { return (v.a >> at) & mask; });
  field("OpBitFieldSExtract", "$a", [](In v, auto at, auto mask) {
    const UnsignedWide sign = (mask + 1) / 2;
    return (((v.a >> at) & mask) ^ sign) - sign;
  });
  field("OpBitFieldInsert", "$a $not",
        [](In v, auto at, auto mask) { return (v.a & ~(mask << at)) | ((~v.a & mask) << at); });
}

}  // namespace

std::vector<Operation> IntegerOperations(Type type) {
  IntegerTable table(type);
  AddArithmetic(table);
  AddLogic(table);
  AddChains(table, type);
  if (type == kInt32) AddBitFields(table, type);
  return table.rows;
}

std::vector<Operation> BitFieldOperations(Type type) {
  IntegerTable table(type);
  AddBitFields(table, type);
  return table.rows;
}

}  // namespace davit::sweep
