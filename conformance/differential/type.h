// GLSL's scalar and vector types.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_TYPE_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_TYPE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace davit::differential {

// One bit each, so that a union of them is a set.
using Components = uint32_t;
inline constexpr Components kBool = 1 << 0;
inline constexpr Components kInt8 = 1 << 1;
inline constexpr Components kUint8 = 1 << 2;
inline constexpr Components kInt16 = 1 << 3;
inline constexpr Components kUint16 = 1 << 4;
inline constexpr Components kInt = 1 << 5;
inline constexpr Components kUint = 1 << 6;
inline constexpr Components kInt64 = 1 << 7;
inline constexpr Components kUint64 = 1 << 8;
inline constexpr Components kHalf = 1 << 9;
inline constexpr Components kFloat = 1 << 10;
inline constexpr Components kDouble = 1 << 11;

inline constexpr Components kSigned = kInt8 | kInt16 | kInt | kInt64;
inline constexpr Components kUnsigned = kUint8 | kUint16 | kUint | kUint64;
inline constexpr Components kIntegers = kSigned | kUnsigned;
inline constexpr Components kFloats = kHalf | kFloat | kDouble;
inline constexpr Components kNumbers = kIntegers | kFloats;
inline constexpr Components kAll = kBool | kNumbers;

struct Type {
  Components component = kUint;  // Exactly one.
  uint32_t length = 1;

  bool Is(Components set) const { return (component & set) != 0; }
  Type scalar() const { return {component, 1}; }
  uint32_t bits() const;  // Of a component.
  std::string name() const;

  bool operator==(const Type&) const = default;
};

// Each scalar comes before its vectors.
std::vector<Type> AllTypes();

// Throws std::logic_error if there is none.
Type TypeNamed(std::string_view name);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_TYPE_H_
