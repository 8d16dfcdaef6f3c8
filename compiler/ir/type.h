// The IR's types. All are scalar, and an integer has no sign: its operations do.

#ifndef DAVIT_COMPILER_IR_TYPE_H_
#define DAVIT_COMPILER_IR_TYPE_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace davit::ir {

enum class Type : uint8_t { kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64 };
inline constexpr size_t kTypeCount = 8;

constexpr bool IsInteger(Type type) { return type >= Type::kI8 && type <= Type::kI64; }
constexpr bool IsFloat(Type type) { return type >= Type::kF16; }

constexpr uint32_t BitsOf(Type type) {
  constexpr std::array<uint32_t, kTypeCount> kBits = {1, 8, 16, 32, 64, 16, 32, 64};
  return kBits[static_cast<size_t>(type)];
}

// In memory, a bool is one byte. Storing one writes 0 or 1, and any byte but 0 loads as true.
constexpr uint32_t BytesOf(Type type) { return (BitsOf(type) + 7) / 8; }

constexpr const char* NameOf(Type type) {
  constexpr std::array<const char*, kTypeCount> kNames = {"bool", "i8",  "i16", "i32",
                                                          "i64",  "f16", "f32", "f64"};
  return kNames[static_cast<size_t>(type)];
}

constexpr uint64_t AllOnes(Type type) { return UINT64_MAX >> (64 - BitsOf(type)); }
constexpr uint64_t SignBit(Type type) { return uint64_t{1} << (BitsOf(type) - 1); }

constexpr int64_t SignExtend(Type type, uint64_t bits) {
  return static_cast<int64_t>((bits ^ SignBit(type)) - SignBit(type));
}

// `bits` is 8, 16, 32 or 64.
constexpr Type IntegerType(uint32_t bits) {
  if (bits == 8) return Type::kI8;
  if (bits == 16) return Type::kI16;
  return bits == 32 ? Type::kI32 : Type::kI64;
}

// `bits` is 16, 32 or 64.
constexpr Type FloatType(uint32_t bits) {
  if (bits == 16) return Type::kF16;
  return bits == 32 ? Type::kF32 : Type::kF64;
}

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_TYPE_H_
