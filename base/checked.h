// Size arithmetic that reports overflow.

#ifndef DAVIT_BASE_CHECKED_H_
#define DAVIT_BASE_CHECKED_H_

#include <cstdint>
#include <optional>

namespace davit {

constexpr std::optional<uint64_t> CheckedAdd(uint64_t left, uint64_t right) {
  uint64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) return std::nullopt;
  return sum;
}

constexpr std::optional<uint64_t> CheckedMultiply(uint64_t left, uint64_t right) {
  uint64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) return std::nullopt;
  return product;
}

// For sums and products that are only compared with a limit: overflow gives the largest value.
constexpr uint64_t SaturatingAdd(uint64_t left, uint64_t right) {
  return CheckedAdd(left, right).value_or(UINT64_MAX);
}

constexpr uint64_t SaturatingMultiply(uint64_t left, uint64_t right) {
  return CheckedMultiply(left, right).value_or(UINT64_MAX);
}

constexpr uint64_t DivideRoundingUp(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// Saturates.
constexpr uint64_t RoundUp(uint64_t value, uint64_t multiple) {
  return SaturatingMultiply(DivideRoundingUp(value, multiple), multiple);
}

}  // namespace davit

#endif  // DAVIT_BASE_CHECKED_H_
