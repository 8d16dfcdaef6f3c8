#include "conformance/amber/scalar.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/amber/half.h"
#include "davit/scalar.hpp"

namespace davit::amber {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
std::string Shortest(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

int64_t SignExtend(uint64_t bits, uint32_t bytes) {
  const uint32_t unused = 64 - (8 * bytes);
  return static_cast<int64_t>(bits << unused) >> unused;
}

}  // namespace

std::optional<Number> ParseNumber(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  const std::optional<uint64_t> magnitude =
      digits.starts_with("0x") ? detail::parse_whole<uint64_t>(digits.substr(2), 16)
                               : detail::parse_whole<uint64_t>(digits, 10);
  if (magnitude) {
    const auto real = static_cast<double>(*magnitude);
    return negative ? Number{0 - *magnitude, 0 - real} : Number{magnitude, real};
  }
  const std::optional<double> real = detail::parse_whole<double>(text);
  if (!real) return std::nullopt;
  if (std::abs(*real) <= 0x1p53 && std::trunc(*real) == *real) {
    return Number{static_cast<uint64_t>(static_cast<int64_t>(*real)), *real};
  }
  return Number{std::nullopt, *real};
}

uint64_t Scalar::Encode(const Number& number) const {
  if (kind != Kind::kFloat) return number.integer.value_or(0) & (UINT64_MAX >> (64 - 8 * bytes));
  if (bytes == 8) return std::bit_cast<uint64_t>(number.real);
  const auto single = static_cast<float>(number.real);
  return bytes == 4 ? std::bit_cast<uint32_t>(single) : ToHalf(single, Rounding::kTowardZero);
}

double Scalar::Decode(uint64_t bits) const {
  if (kind == Kind::kSigned) return static_cast<double>(SignExtend(bits, bytes));
  if (kind == Kind::kUnsigned) return static_cast<double>(bits);
  if (bytes == 8) return std::bit_cast<double>(bits);
  if (bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return FromHalf(static_cast<uint16_t>(bits));
}

double Scalar::Expected(const Number& number) const {
  // Amber widens a half and compares it as a float, so the literal keeps a float's precision.
  if (kind == Kind::kFloat && bytes == 2) return static_cast<float>(number.real);
  return Decode(Encode(number));
}

std::partial_ordering Scalar::Compare(uint64_t bits, const Number& number) const {
  if (kind == Kind::kUnsigned) return bits <=> Encode(number);
  if (kind == Kind::kSigned) return SignExtend(bits, bytes) <=> SignExtend(Encode(number), bytes);
  return Decode(bits) <=> Expected(number);
}

std::string Scalar::Print(uint64_t bits) const {
  if (kind == Kind::kUnsigned) return std::to_string(bits);
  if (kind == Kind::kSigned) return std::to_string(SignExtend(bits, bytes));
  return bytes == 8 ? Shortest(Decode(bits)) : Shortest(static_cast<float>(Decode(bits)));
}

std::string Scalar::Print(const Number& number) const {
  return kind == Kind::kFloat ? Shortest(number.real) : Print(Encode(number));
}

uint64_t Scalar::Load(const std::byte* place) const {
  uint64_t bits = 0;
  std::memcpy(&bits, place, bytes);
  return bits;
}

void Scalar::Store(uint64_t bits, std::byte* place) const { std::memcpy(place, &bits, bytes); }

}  // namespace davit::amber
