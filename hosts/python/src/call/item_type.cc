#include "hosts/python/src/call/item_type.h"

#include <nanobind/stl/string.h>

#include <optional>
#include <string_view>

namespace davit::python {
namespace {

namespace nb = nanobind;

// `long` has the platform's size only while the format is native.
ItemType TypeOfLetter(char letter, bool is_native) {
  constexpr std::string_view kLetters = "bhiqBHIQ?efd";
  if (letter == 'l' || letter == 'n') letter = is_native ? 'q' : 'i';
  if (letter == 'L' || letter == 'N') letter = is_native ? 'Q' : 'I';
  const size_t place = kLetters.find(letter);
  if (place == std::string_view::npos) return {};
  if (letter == '?') return {ItemType::kBool, 8};
  const auto bits = static_cast<uint8_t>(8U << (place % 4));
  if (place < 8) return {place < 4 ? ItemType::kInt : ItemType::kUint, bits};
  return {ItemType::kFloat, bits};
}

ItemType ComplexOf(ItemType part) {
  if (part.code != ItemType::kFloat) return {};
  return {ItemType::kComplex, static_cast<uint8_t>(2 * part.bits)};
}

}  // namespace

ItemType ItemType::Of(ScalarType type) {
  const detail::ScalarTraits traits = detail::traits_of(type);
  if (traits.bytes == 0) return {};
  const auto bits = static_cast<uint8_t>(8 * traits.bytes);
  if (traits.is_float) return {kFloat, bits};
  return {traits.is_signed ? kInt : kUint, bits};
}

ItemType ItemType::OfFormat(const char* format) {
  std::optional<ItemType> common;
  bool is_native = true;
  bool is_swapped = false;
  bool is_complex = false;
  bool in_name = false;
  for (const char letter : std::string_view(format == nullptr ? "B" : format)) {
    if (letter == ':') in_name = !in_name;
    if (in_name) continue;
    if (std::string_view("@^=<>!").find(letter) != std::string_view::npos) {
      is_native = letter == '@' || letter == '^';
      is_swapped = letter == '>' || letter == '!';
    } else if (letter == 'O') {
      return {kObjects, 0};
    } else if (letter == 'Z') {
      is_complex = true;
    } else if (std::string_view(":T{}(), x0123456789").find(letter) == std::string_view::npos) {
      const ItemType part = TypeOfLetter(letter, is_native);
      if (is_swapped && part.bits != 8) return {kSwapped, 0};
      const ItemType field = is_complex ? ComplexOf(part) : part;
      common = common.value_or(field) == field ? field : ItemType{};
      is_complex = false;
    }
  }
  return common.value_or(ItemType{});
}

ItemType ItemType::OfDtype(nb::handle dtype) {
  if (nb::cast<bool>(dtype.attr("hasobject"))) return {kObjects, 0};
  if (!nb::cast<bool>(dtype.attr("isnative"))) return {kSwapped, 0};
  if (const nb::object fields = dtype.attr("fields"); !fields.is_none()) {
    std::optional<ItemType> common;
    for (const nb::handle entry : nb::object(fields.attr("values")())) {
      const ItemType field = OfDtype(nb::object(entry[0].attr("base")));
      common = common.value_or(field) == field ? field : ItemType{};
    }
    return common.value_or(ItemType{});
  }
  if (nb::cast<std::string>(dtype.attr("name")) == "bfloat16") return {kBfloat, 16};
  const auto letter = nb::cast<std::string>(dtype.attr("char"));
  if (letter == "F" || letter == "D")
    return ComplexOf(TypeOfLetter(letter == "F" ? 'f' : 'd', true));
  return TypeOfLetter(letter.at(0), /*is_native=*/true);
}

std::string ItemType::Name() const {
  switch (code) {
    case kInt:
      return "int" + std::to_string(bits);
    case kUint:
      return "uint" + std::to_string(bits);
    case kFloat:
      return "float" + std::to_string(bits);
    case kBfloat:
      return "bfloat" + std::to_string(bits);
    case kComplex:
      return "complex" + std::to_string(bits);
    case kBool:
      return "bool";
    default:
      return "items of another type";
  }
}

}  // namespace davit::python
