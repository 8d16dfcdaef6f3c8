#include "tools/davit/data/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/checked.h"
#include "davit/scalar.hpp"
#include "tools/davit/data/host_memory.h"
#include "tools/davit/data/python_literal.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

using LiteralKind = PythonLiteral::Kind;

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr size_t kVersionBytes = 2;
constexpr size_t kDataAlignment = 64;
constexpr size_t kLongestHeader = size_t{1} << 20;
constexpr size_t kMostRuns = size_t{1} << 16;

// NumPy's codes, without the byte order.
constexpr std::array<std::pair<absl::string_view, ScalarType>, 12> kTypeCodes = {{
    {"b1", ScalarType::kBool},
    {"i1", ScalarType::kInt8},
    {"u1", ScalarType::kUint8},
    {"i2", ScalarType::kInt16},
    {"u2", ScalarType::kUint16},
    {"i4", ScalarType::kInt32},
    {"u4", ScalarType::kUint32},
    {"i8", ScalarType::kInt64},
    {"u8", ScalarType::kUint64},
    {"f2", ScalarType::kFloat16},
    {"f4", ScalarType::kFloat32},
    {"f8", ScalarType::kFloat64},
}};

absl::string_view AsText(const HostMemory& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

[[noreturn]] void ThrowDamaged(absl::string_view part) {
  throw Failure(absl::StrCat("the .npy header is damaged: cannot read its ", part));
}

// Removes the header from `file`, and gives its dictionary.
PythonLiteral TakeHeader(HostMemory& file) {
  absl::string_view rest = AsText(file);
  if (absl::StartsWith(rest, "PK")) {
    throw Failure("this is a .npz archive, not a .npy file; save one array with numpy.save");
  }
  if (!absl::ConsumePrefix(&rest, kMagic)) {
    throw Failure("this is not a .npy file; for raw bytes, use a name that does not end in .npy");
  }
  if (rest.size() < kVersionBytes) throw Failure("the file is truncated inside its header");
  const int major = static_cast<uint8_t>(rest[0]);
  const int minor = static_cast<uint8_t>(rest[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw Failure(
        absl::StrFormat(".npy version %d.%d is not supported; 1.0 to 3.0 are", major, minor));
  }
  rest.remove_prefix(kVersionBytes);
  const size_t length_bytes = major == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, rest.data(), std::min(length_bytes, rest.size()));
  if (rest.size() < length_bytes + length) throw Failure("the file is truncated inside its header");
  if (length > kLongestHeader) throw Failure("the .npy header is longer than the limit of 1 MiB");
  std::optional<PythonLiteral> header = PythonLiteral::Parse(rest.substr(length_bytes, length));
  if (!header) ThrowDamaged("dictionary");
  file.Skip(kMagic.size() + kVersionBytes + length_bytes + length);
  return *std::move(header);
}

const PythonLiteral& HeaderEntry(const PythonLiteral& header, absl::string_view key) {
  const PythonLiteral* entry = header.Find(key);
  if (entry == nullptr) ThrowDamaged(key);
  return *entry;
}

std::vector<uint64_t> ReadShape(const PythonLiteral& literal) {
  if (literal.kind != LiteralKind::kSequence) ThrowDamaged("shape");
  std::vector<uint64_t> shape;
  for (const PythonLiteral& item : literal.items) {
    // Python 2 wrote long integers with a suffix.
    if (!absl::SimpleAtoi(absl::StripSuffix(item.text, "L"), &shape.emplace_back())) {
      ThrowDamaged("shape");
    }
  }
  return shape;
}

uint64_t ItemCount(const std::vector<uint64_t>& shape) {
  uint64_t count = 1;
  for (const uint64_t extent : shape) count = SaturatingMultiply(count, extent);
  return count;
}

[[noreturn]] void ThrowUnsupportedDtype(const std::string& text, char kind) {
  const char* meaning = "";
  if (kind == 'O') meaning = " (Python objects)";
  if (kind == 'S' || kind == 'U') meaning = " (strings)";
  if (kind == 'M' || kind == 'm') meaning = " (dates or times)";
  throw Failure(absl::StrFormat(
      "dtype '%s'%s is not supported; save bools, integers, or floats of up to 64 bits", text,
      meaning));
}

// Reads a type such as "<f4".
Dtype ReadPlainDtype(const std::string& text) {
  absl::string_view rest = text;
  const bool big_endian = absl::StartsWith(rest, ">");
  if (!rest.empty() && absl::StrContains("<>|=", rest[0])) rest.remove_prefix(1);
  if (rest == "c8")
    return {"complex64", "'<c8'", 8, false, {{0, 2, ScalarType::kFloat32, big_endian}}};
  if (rest == "c16") {
    return {"complex128", "'<c16'", 16, false, {{0, 2, ScalarType::kFloat64, big_endian}}};
  }
  uint32_t bytes = 0;
  if (absl::StartsWith(rest, "V") && absl::SimpleAtoi(rest.substr(1), &bytes)) {
    return {"structured", absl::StrCat("'|V", bytes, "'"), bytes, true, {}};
  }
  for (const auto& [code, type] : kTypeCodes) {
    if (code != rest) continue;
    Dtype dtype = Dtype::Of(type);
    dtype.runs[0].big_endian = big_endian;
    return dtype;
  }
  ThrowUnsupportedDtype(text, rest.empty() ? ' ' : rest[0]);
}

void AppendField(const Dtype& field, uint64_t count, Dtype& record) {
  if (!field.is_record) {
    Dtype::Run run = field.runs[0];
    run.offset = record.item_bytes;
    run.count = SaturatingMultiply(run.count, count);
    record.runs.push_back(run);
  } else if (!field.runs.empty()) {
    if (SaturatingAdd(record.runs.size(), SaturatingMultiply(field.runs.size(), count)) >
        kMostRuns) {
      throw Failure(absl::StrCat("the dtype has more than the limit of ", kMostRuns, " fields"));
    }
    for (uint64_t i = 0; i < count; ++i) {
      for (Dtype::Run run : field.runs) {
        run.offset += record.item_bytes + i * field.item_bytes;
        record.runs.push_back(run);
      }
    }
  }
  record.item_bytes = SaturatingAdd(record.item_bytes, SaturatingMultiply(field.item_bytes, count));
}

// A name keeps its escapes, so it has bare quotes of one kind at most.
const char* QuoteFor(absl::string_view name) {
  for (size_t i = 0; i < name.size(); i += name[i] == '\\' ? 2 : 1) {
    if (name[i] == '"') return "'";
  }
  return "\"";
}

// A record is a list of (name, dtype) or (name, dtype, shape), with padding as nameless fields.
Dtype ReadDtype(const PythonLiteral& literal) {
  if (literal.kind == LiteralKind::kString) return ReadPlainDtype(literal.text);
  if (literal.kind != LiteralKind::kSequence) ThrowDamaged("descr");
  Dtype record = {"structured", "[", 0, true, {}};
  for (const PythonLiteral& entry : literal.items) {
    const std::vector<PythonLiteral>& parts = entry.items;
    if (parts.size() != 2 && parts.size() != 3) ThrowDamaged("descr");
    // A field with a title has (title, name) for its name.
    const std::string& name = parts[0].items.empty() ? parts[0].text : parts[0].items.back().text;
    const Dtype field = ReadDtype(parts[1]);
    const auto shape = parts.size() == 3 ? ReadShape(parts[2]) : std::vector<uint64_t>();
    AppendField(field, ItemCount(shape), record);
    const char* quote = QuoteFor(name);
    absl::StrAppend(&record.description, "(", quote, name, quote, ", ", field.description,
                    shape.empty() ? "" : ", " + FormatShape(shape), "), ");
  }
  record.description += "]";
  return record;
}

// Versions 1 and 2 are in Latin-1.
std::string Latin1ToUtf8(const std::string& text) {
  std::string result;
  for (const char character : text) {
    const auto code = static_cast<uint8_t>(character);
    if (code >= 0x80) result += static_cast<char>(0xc0 | (code >> 6));
    result += static_cast<char>(code >= 0x80 ? code & 0xbf : code);
  }
  return result;
}

void MakeLittleEndian(const Dtype& dtype, std::span<std::byte> data) {
  for (const Dtype::Run& run : dtype.runs) {
    if (!run.big_endian) continue;
    const uint32_t width = size_of(run.type);
    for (uint64_t item = 0; item < data.size(); item += dtype.item_bytes) {
      for (uint64_t i = 0; i < run.count; ++i) {
        std::ranges::reverse(data.subspan(item + run.offset + i * width, width));
      }
    }
  }
}

HostMemory FortranToCOrder(const NpyLayout& layout, std::span<const std::byte> source) {
  std::vector<uint64_t> extents;
  std::vector<uint64_t> strides;
  uint64_t stride = layout.dtype.item_bytes;
  for (const uint64_t extent : layout.shape) {
    if (extent == 1) continue;
    extents.push_back(extent);
    strides.push_back(std::exchange(stride, stride * extent));
  }
  HostMemory target = HostMemory::Zeros(source.size());
  std::vector<uint64_t> index(extents.size());
  uint64_t from = 0;
  for (uint64_t to = 0; to < source.size(); to += layout.dtype.item_bytes) {
    std::memcpy(&target.bytes()[to], &source[from], layout.dtype.item_bytes);
    for (size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < extents[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return target;
}

void CheckDataSize(const NpyLayout& layout, uint64_t size) {
  const uint64_t needed = SaturatingMultiply(ItemCount(layout.shape), layout.dtype.item_bytes);
  if (size == needed) return;
  throw Failure(absl::StrFormat(
      "%s: shape %s of %s needs %s bytes, but %d follow the header",
      size < needed ? "the file is truncated" : "the file holds more than one array",
      FormatShape(layout.shape), layout.dtype.name,
      needed == UINT64_MAX ? "over 2^64" : absl::StrCat(needed), size));
}

NpyArray DecodeArray(HostMemory file) {
  const bool is_utf8 = absl::StartsWith(AsText(file), absl::StrCat(kMagic, "\x03"));
  const PythonLiteral header = TakeHeader(file);
  NpyLayout layout = {ReadDtype(HeaderEntry(header, "descr")),
                      ReadShape(HeaderEntry(header, "shape"))};
  if (!is_utf8) layout.dtype.description = Latin1ToUtf8(layout.dtype.description);
  const std::string& fortran_order = HeaderEntry(header, "fortran_order").text;
  if (fortran_order != "True" && fortran_order != "False") ThrowDamaged("fortran_order");
  CheckDataSize(layout, file.bytes().size());
  MakeLittleEndian(layout.dtype, file.bytes());
  if (fortran_order == "True") file = FortranToCOrder(layout, file.bytes());
  return {std::move(layout), std::move(file)};
}

}  // namespace

Dtype Dtype::Of(ScalarType type) {
  Dtype dtype = {std::string(name_of(type)), "", size_of(type), false, {{0, 1, type, false}}};
  for (const auto& [code, coded] : kTypeCodes) {
    if (coded == type)
      dtype.description = absl::StrCat(size_of(type) == 1 ? "'|" : "'<", code, "'");
  }
  return dtype;
}

bool HasNpyExtension(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".npy"); }

bool HasNpyMagic(const HostMemory& file) { return absl::StartsWith(AsText(file), kMagic); }

NpyArray DecodeNpy(HostMemory file, const std::string& path) {
  try {
    return DecodeArray(std::move(file));
  } catch (const Failure& failure) {
    throw Failure(absl::StrCat(path, ": ", failure.what()));
  }
}

std::string EncodeNpyHeader(const NpyLayout& layout) {
  std::string text = absl::StrFormat("{'descr': %s, 'fortran_order': False, 'shape': %s, }",
                                     layout.dtype.description, FormatShape(layout.shape));
  // Version 1 is the one that every reader knows.
  const bool fits_version_1 =
      text.size() + kDataAlignment <= UINT16_MAX && std::ranges::all_of(text, absl::ascii_isascii);
  const size_t length_bytes = fits_version_1 ? 2 : 4;
  const size_t start = kMagic.size() + kVersionBytes + length_bytes;
  text.resize(RoundUp(start + text.size() + 1, kDataAlignment) - start, ' ');
  text.back() = '\n';

  std::string header(kMagic);
  header += {fits_version_1 ? '\1' : '\3', '\0'};
  for (size_t i = 0; i < length_bytes; ++i) header += static_cast<char>(text.size() >> (8 * i));
  return header + text;
}

std::string FormatShape(const std::vector<uint64_t>& shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "), shape.size() == 1 ? ",)" : ")");
}

}  // namespace davit::cli
