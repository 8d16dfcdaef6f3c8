// The operations that the sweeps cover, each with what it must give.

#ifndef DAVIT_CONFORMANCE_SWEEP_OPERATION_H_
#define DAVIT_CONFORMANCE_SWEEP_OPERATION_H_

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/amber/scalar.h"

namespace davit::sweep {

// Integers are unsigned here: in SPIR-V the operation says how to read them.
using Type = amber::Scalar;

inline constexpr Type kInt32 = {amber::Kind::kUnsigned, 4};
inline constexpr Type kFloat32 = {amber::Kind::kFloat, 4};
inline constexpr auto kTypes = std::to_array<Type>({{amber::Kind::kUnsigned, 1},
                                                    {amber::Kind::kUnsigned, 2},
                                                    kInt32,
                                                    {amber::Kind::kUnsigned, 8},
                                                    {amber::Kind::kFloat, 2},
                                                    kFloat32,
                                                    {amber::Kind::kFloat, 8}});

inline bool IsFloat(Type type) { return type.kind == amber::Kind::kFloat; }
inline uint32_t Width(Type type) { return 8 * type.bytes; }
inline uint64_t AllBits(Type type) { return UINT64_MAX >> (64 - Width(type)); }
inline int64_t Signed(Type type, uint64_t bits) {
  return static_cast<int64_t>(bits << (64 - Width(type))) >> (64 - Width(type));
}
// "int8", "float32": the type's id in the kernels and, but at 32 bits, the capability for it.
inline std::string NameOf(Type type) {
  return (IsFloat(type) ? "float" : "int") + std::to_string(Width(type));
}
// The bits of the float nearest to `value`.
uint64_t Rounded(Type type, double value);

struct Format {
  int digits;          // Bits of precision.
  int least_exponent;  // Of a normal number.
  long double largest;
};
Format FormatOf(Type type);
// The gap between the format's numbers at `value`, which is finite, and just beyond it.
long double LastPlace(const Format& format, long double value);

// The float-control modes of a kernel. Each is the sum of the sizes in bytes that have the mode.
struct Controls {
  uint32_t toward_zero = 0;
  uint32_t flush = 0;

  uint64_t Flushed(Type type, uint64_t bits) const;
};

using Operands = std::array<uint64_t, 3>;
// Absent where the result is left open. Bits beyond the result's width do not count.
using Expected = std::optional<uint64_t>;

struct Operation {
  std::string name;
  Type result;
  // SPIR-V that defines $r, of type $R, from $a, $b and $c, of type $T. Other ids that start with $
  // are its own, and one that starts with $exact is decorated NoContraction.
  std::string code;
  std::function<Expected(const Operands&)> expected;  // Null where no bits are promised.
};

// Code for one instruction, such as "OpIAdd", or "SAbs" of GLSL.std.450, on `count` operands.
std::string Apply(const std::string& instruction, int count);
// The same for one that gives a bool. The result is an int32, 0 or 1.
std::string Predicate(const std::string& instruction, int count);

std::vector<Operation> IntegerOperations(Type type);
// At 32 bits, IntegerOperations has them.
std::vector<Operation> BitFieldOperations(Type type);
std::vector<Operation> FloatOperations(Type type);
// To each of the other types.
std::vector<Operation> Conversions(Type type);
// Those whose results are the same on every backend, though not correctly rounded.
std::vector<Operation> FloatFunctions(Type type);
std::vector<Operation> ControlledOperations(Type type, Controls controls);

}  // namespace davit::sweep

#endif  // DAVIT_CONFORMANCE_SWEEP_OPERATION_H_
