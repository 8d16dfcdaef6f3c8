#include "conformance/differential/type.h"

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace davit::differential {
namespace {

struct Spelling {
  std::string_view scalar;
  std::string_view vector;
  uint32_t bits;
};

// In the order of the components' bits.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"bool", "bvec", 1},
    {"int8_t", "i8vec", 8},
    {"uint8_t", "u8vec", 8},
    {"int16_t", "i16vec", 16},
    {"uint16_t", "u16vec", 16},
    {"int", "ivec", 32},
    {"uint", "uvec", 32},
    {"int64_t", "i64vec", 64},
    {"uint64_t", "u64vec", 64},
    {"float16_t", "f16vec", 16},
    {"float", "vec", 32},
    {"double", "dvec", 64},
});

}  // namespace

uint32_t Type::bits() const { return kSpellings.at(std::countr_zero(component)).bits; }

std::string Type::name() const {
  const Spelling& spelling = kSpellings.at(std::countr_zero(component));
  if (length == 1) return std::string(spelling.scalar);
  return std::string(spelling.vector) + std::to_string(length);
}

std::vector<Type> AllTypes() {
  std::vector<Type> types;
  for (Components component = kBool; component <= kDouble; component <<= 1) {
    for (uint32_t length = 1; length <= 4; ++length) types.push_back({component, length});
  }
  return types;
}

Type TypeNamed(std::string_view name) {
  Components component = kBool;
  for (const Spelling& spelling : kSpellings) {
    if (name == spelling.scalar) return {component, 1};
    if (name.substr(0, name.size() - 1) == spelling.vector) {
      return {component, static_cast<uint32_t>(name.back() - '0')};
    }
    component <<= 1;
  }
  throw std::logic_error("a form names the unknown type " + std::string(name));
}

}  // namespace davit::differential
