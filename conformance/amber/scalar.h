// Numbers as a script writes them, and as a buffer holds them.

#ifndef DAVIT_CONFORMANCE_AMBER_SCALAR_H_
#define DAVIT_CONFORMANCE_AMBER_SCALAR_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace davit::amber {

// A literal. It has no type until it meets a buffer.
struct Number {
  // Two's complement. Absent when the literal is not whole, and so fits no integer.
  std::optional<uint64_t> integer;
  double real = 0;
};

// Decimal, hexadecimal, `nan` or `inf`. Hexadecimal gives a value, never a float's bits.
std::optional<Number> ParseNumber(std::string_view text);

enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };

struct Scalar {
  Kind kind = Kind::kUnsigned;
  uint32_t bytes = 4;

  bool operator==(const Scalar&) const = default;

  // Integers wrap. Halves round toward zero, as they do in Amber: cases were checked against that.
  uint64_t Encode(const Number& number) const;
  double Decode(uint64_t bits) const;
  // What `number` stands for when an expectation compares it with this type.
  double Expected(const Number& number) const;
  // Exact for 64-bit integers too.
  std::partial_ordering Compare(uint64_t bits, const Number& number) const;
  std::string Print(uint64_t bits) const;
  std::string Print(const Number& number) const;

  uint64_t Load(const std::byte* place) const;
  void Store(uint64_t bits, std::byte* place) const;
};

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_SCALAR_H_
