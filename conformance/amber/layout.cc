#include "conformance/amber/layout.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "conformance/amber/scalar.h"

namespace davit::amber {
namespace {

uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

struct Shape {
  Scalar type;
  uint64_t columns = 1;
  uint64_t rows = 1;
  bool array = false;
};

std::optional<Shape> ShapeNamed(std::string_view name) {
  Shape shape;
  shape.array = name.ends_with("[]");
  if (shape.array) name.remove_suffix(2);
  if (const size_t open = name.find('<'); open != std::string_view::npos && name.ends_with('>')) {
    const bool matrix = open == 6 && name.starts_with("mat") && name[4] == 'x';
    if (!matrix && (open != 4 || !name.starts_with("vec"))) return std::nullopt;
    const auto extent = [](char digit) { return digit >= '2' && digit <= '4' ? digit - '0' : 0; };
    shape.rows = extent(name[open - 1]);
    if (matrix) shape.columns = extent(name[3]);
    name = name.substr(open + 1, name.size() - open - 2);
  }
  const std::optional<Scalar> type = ScalarNamed(name);
  if (!type || shape.rows == 0 || shape.columns == 0) return std::nullopt;
  shape.type = *type;
  return shape;
}

// Amber pads a column to four scalars where std140 would pad it to 16 bytes. The two differ for
// other widths than 32 bits, and cases are written for Amber's.
std::optional<Layout> LayOut(const Shape& shape, Rules rules, uint64_t matrix_stride) {
  const bool repeated = shape.array || shape.columns > 1;
  const bool padded = shape.rows == 3 || (repeated && rules == Rules::kStd140);
  Layout layout;
  layout.alignment = (padded ? 4 : shape.rows) * shape.type.bytes;
  const uint64_t column_bytes = shape.rows * shape.type.bytes;
  if (matrix_stride != 0 && (shape.columns == 1 || matrix_stride < column_bytes)) {
    return std::nullopt;
  }
  const uint64_t column_stride = matrix_stride != 0 ? matrix_stride : layout.alignment;
  for (uint64_t column = 0; column < shape.columns; ++column) {
    for (uint64_t row = 0; row < shape.rows; ++row) {
      layout.fields.push_back({shape.type, (column * column_stride) + (row * shape.type.bytes)});
    }
  }
  layout.stride = shape.columns * column_stride;
  layout.size = repeated ? layout.stride : column_bytes;
  return layout;
}

// Channels of one width, or a packed word, which a script gives whole.
std::optional<Layout> FormatNamed(std::string_view name) {
  for (const uint32_t bytes : {1, 2, 4}) {
    if (name.ends_with("_PACK" + std::to_string(8 * bytes))) {
      std::optional<Layout> packed = LayOut({{Kind::kUnsigned, bytes}}, Rules::kStd430, 0);
      if (packed) packed->channels.clear();
      return packed;
    }
  }
  const size_t split = name.find('_');
  if (split == std::string_view::npos || split < 2) return std::nullopt;
  const std::string_view mode = name.substr(split + 1);
  const std::string width(name.substr(1, std::isdigit(name[2] & 0xff) != 0 ? 2 : 1));
  std::string channels;
  for (name = name.substr(0, split); !name.empty(); name.remove_prefix(1 + width.size())) {
    if (!name.substr(1).starts_with(width)) return std::nullopt;
    channels += name.front();
  }

  std::optional<Scalar> type;
  if (mode == "SFLOAT") {
    type = ScalarNamed("float" + width);
  } else if (mode == "SINT" || mode == "SNORM" || mode == "SSCALED") {
    type = ScalarNamed("int" + width);
  } else if (mode == "UINT" || mode == "UNORM" || mode == "USCALED" || mode == "SRGB") {
    type = ScalarNamed("uint" + width);
  }
  if (!type || channels.size() > 4 || channels.find_first_not_of("RGBADS") != std::string::npos) {
    return std::nullopt;
  }
  std::optional<Layout> layout = LayOut({*type, 1, channels.size()}, Rules::kStd430, 0);
  if (!layout) return std::nullopt;
  if (channels == "BGR") layout->stride = layout->size;  // Only RGB counts as a vec3.
  layout->channels = mode == "SRGB" ? "" : channels;
  layout->normalized = mode.ends_with("NORM");
  return layout;
}

}  // namespace

std::optional<Scalar> ScalarNamed(std::string_view name) {
  static constexpr auto kScalars = std::to_array<std::pair<std::string_view, Scalar>>({
      {"int8", {Kind::kSigned, 1}},
      {"int16", {Kind::kSigned, 2}},
      {"int32", {Kind::kSigned, 4}},
      {"int64", {Kind::kSigned, 8}},
      {"uint8", {Kind::kUnsigned, 1}},
      {"uint16", {Kind::kUnsigned, 2}},
      {"uint32", {Kind::kUnsigned, 4}},
      {"uint64", {Kind::kUnsigned, 8}},
      {"float16", {Kind::kFloat, 2}},
      {"float32", {Kind::kFloat, 4}},
      {"float64", {Kind::kFloat, 8}},
      {"float", {Kind::kFloat, 4}},
      {"double", {Kind::kFloat, 8}},
  });
  for (const auto& [known, scalar] : kScalars) {
    if (known == name) return scalar;
  }
  return std::nullopt;
}

std::optional<Layout> LayoutNamed(std::string_view name, Rules rules, uint64_t matrix_stride) {
  if (const std::optional<Shape> shape = ShapeNamed(name)) {
    return LayOut(*shape, rules, matrix_stride);
  }
  return matrix_stride == 0 ? FormatNamed(name) : std::nullopt;
}

bool AddMember(Layout& whole, const Layout& member, std::optional<uint64_t> offset) {
  const uint64_t start = offset.value_or(RoundUp(whole.size, member.alignment));
  if (start < whole.size) return false;
  for (const Field& field : member.fields) {
    whole.fields.push_back({field.type, start + field.offset});
  }
  whole.size = start + member.size;
  whole.alignment = std::max(whole.alignment, member.alignment);
  return true;
}

bool FinishStruct(Layout& whole, Rules rules, std::optional<uint64_t> stride) {
  if (rules == Rules::kStd140) whole.alignment = RoundUp(whole.alignment, 16);
  whole.stride = stride.value_or(RoundUp(whole.size, whole.alignment));
  whole.channels.clear();
  return std::exchange(whole.size, whole.stride) <= whole.stride;
}

}  // namespace davit::amber
