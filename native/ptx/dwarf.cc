#include "native/ptx/dwarf.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "native/ptx/constant.h"
#include "native/ptx/tokens.h"

namespace davit::native::dwarf {
namespace {

// DWARF 2 to 4 have these numbers.
enum Attribute : uint16_t {
  kLocation = 0x02,
  kName = 0x03,
  kByteSize = 0x0b,
  kBitSize = 0x0d,
  kLowAddress = 0x11,
  kHighAddress = 0x12,
  kUpperBound = 0x2f,
  kAbstractOrigin = 0x31,
  kCount = 0x37,
  kMemberLocation = 0x38,
  kDeclaration = 0x3c,
  kType = 0x49,
  kCallFile = 0x58,
  kCallLine = 0x59,
  kLinkageName = 0x2007,
};
// clang-format off
enum Form : uint8_t {
  kAddr = 0x01, kBlock2 = 0x03, kBlock4, kData2, kData4, kData8, kString, kBlock, kBlock1, kData1,
  kFlag, kSdata, kStrp, kUdata, kRefAddr, kRef1, kRef2, kRef4, kRef8, kRefUdata,
  kSecOffset = 0x17, kExprloc, kFlagPresent,
};
// clang-format on
constexpr uint64_t kOpAddress = 0x03;
constexpr uint64_t kOpRegister = 0x90;
constexpr uint64_t kOpPlusConstant = 0x23;

// These bound the work on a file that is made to cost much.
constexpr size_t kMostAttributes = 64;
constexpr size_t kMostLocations = 256;
constexpr size_t kLongestName = 4096;

struct Section {
  std::string bytes;
  absl::flat_hash_map<size_t, absl::string_view> symbols;  // Where the assembler would put values.
};

// From its opening brace.
Section ReadSection(Tokens& tokens) {
  Section section;
  uint32_t width = 1;
  tokens.Expect("{");
  while (!tokens.AtEnd() && !tokens.Accept("}")) {
    if (tokens.Accept(",")) continue;
    if (tokens.Is(Token::Kind::kDirective) && absl::StartsWith(tokens.next().text, ".b")) {
      width = std::min(BytesOf(TypeNamed(tokens.Take().text.substr(1))), 8U);
      continue;
    }
    uint64_t value = 0;
    if (tokens.Is(Token::Kind::kName) || tokens.Is(Token::Kind::kDirective)) {
      const absl::string_view symbol = tokens.Take().text;
      if (tokens.Accept(":")) continue;
      section.symbols[section.bytes.size()] = symbol;
      if (tokens.Accept("+") && tokens.Is(Token::Kind::kNumber)) value = ReadInteger(tokens);
      if (tokens.Accept("-")) tokens.Take();
    } else {
      value = ReadInteger(tokens);
    }
    for (uint32_t i = 0; i < width; ++i) section.bytes.push_back(static_cast<char>(value >> 8 * i));
  }
  return section;
}

// Past its end it gives zeros.
class Cursor {
 public:
  explicit Cursor(absl::string_view bytes) : bytes_(bytes) {}

  size_t place() const { return place_; }
  bool AtEnd() const { return place_ == bytes_.size(); }
  void Skip(uint64_t count) { place_ += std::min<uint64_t>(count, bytes_.size() - place_); }

  uint64_t Fixed(uint32_t width) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < width && !AtEnd(); ++i) {
      value |= uint64_t{static_cast<uint8_t>(bytes_[place_++])} << 8 * i;
    }
    return value;
  }

  uint64_t Leb128() {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Fixed(1);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  absl::string_view Text() {
    const absl::string_view text = bytes_.substr(place_, bytes_.find('\0', place_) - place_);
    Skip(text.size() + 1);
    return text;
  }

 private:
  absl::string_view bytes_;
  size_t place_ = 0;
};

struct Abbreviation {
  uint64_t tag = 0;
  bool has_children = false;
  std::vector<std::pair<uint64_t, uint64_t>> attributes;  // With their forms.
};

absl::flat_hash_map<uint64_t, Abbreviation> ReadAbbreviations(Cursor cursor) {
  absl::flat_hash_map<uint64_t, Abbreviation> all;
  while (const uint64_t code = cursor.Leb128()) {
    Abbreviation& each = all[code] = {.tag = cursor.Leb128()};
    each.has_children = cursor.Fixed(1) != 0;
    while (const uint64_t attribute = cursor.Leb128()) {
      if (each.attributes.size() == kMostAttributes) return {};
      each.attributes.emplace_back(attribute, cursor.Leb128());
    }
    cursor.Skip(1);
  }
  return all;
}

struct Parts {
  Section info;
  Section abbreviations;
  Section locations;
  absl::flat_hash_map<absl::string_view, uint32_t> labels;  // With their lines.
};

Parts FindParts(absl::string_view ptx) {
  Parts parts;
  if (!absl::StrContains(ptx, ".debug_info")) return parts;
  for (Tokens tokens(ptx, ""); !tokens.AtEnd();) {
    const Token token = tokens.Take();
    if (token.kind == Token::Kind::kName && tokens.Is(":")) parts.labels[token.text] = token.line;
    if (token.text != ".section") continue;
    if (tokens.Accept(".debug_info")) {
      parts.info = ReadSection(tokens);
    } else if (tokens.Accept(".debug_abbrev")) {
      parts.abbreviations = ReadSection(tokens);
    } else if (tokens.Accept(".debug_loc")) {
      parts.locations = ReadSection(tokens);
    }
  }
  return parts;
}

// The registers in the list of locations at `offset`. The number of one spells its name.
std::vector<std::string> ReadRegisters(const Section& locations, uint64_t offset) {
  std::vector<std::string> names;
  Cursor cursor(locations.bytes);
  cursor.Skip(offset);
  for (size_t i = 0; i < kMostLocations && locations.symbols.contains(cursor.place()); ++i) {
    cursor.Skip(2 * sizeof(uint64_t));
    const uint64_t bytes = cursor.Fixed(2);
    if (Cursor block = cursor; block.Fixed(1) == kOpRegister) {
      std::string& name = names.emplace_back();
      for (uint64_t number = block.Leb128(); number != 0; number >>= 8) {
        name.insert(name.begin(), static_cast<char>(number));
      }
    }
    cursor.Skip(bytes);
  }
  return names;
}

class EntryReader {
 public:
  explicit EntryReader(const Parts& parts) : parts_(parts), cursor_(parts.info.bytes) {}

  Entries Run() && {
    cursor_.Skip(4);
    const uint64_t version = cursor_.Fixed(2);
    cursor_.Skip(4);
    if (version < 2 || version > 4 || cursor_.Fixed(1) != sizeof(uint64_t)) return {};
    reference_bytes_ = version == 2 ? 8 : 4;
    const auto abbreviations = ReadAbbreviations(Cursor(parts_.abbreviations.bytes));
    while (!cursor_.AtEnd()) {
      const uint64_t place = cursor_.place();
      const uint64_t code = cursor_.Leb128();
      if (code == 0) {
        if (!parents_.empty()) parents_.pop_back();
        continue;
      }
      const auto found = abbreviations.find(code);
      if (found == abbreviations.end() || !ReadEntry(place, found->second)) break;
    }
    return std::move(entries_);
  }

 private:
  bool ReadEntry(uint64_t place, const Abbreviation& abbreviation) {
    Entry entry = {.tag = abbreviation.tag};
    for (const auto& [attribute, form] : abbreviation.attributes) {
      if (!ReadAttribute(attribute, form, entry)) return false;
    }
    entries_[place] = std::move(entry);
    if (!parents_.empty()) entries_[parents_.back()].children.push_back(place);
    if (abbreviation.has_children) parents_.push_back(place);
    return true;
  }

  bool ReadAttribute(uint64_t attribute, uint64_t form, Entry& entry) {
    if (form == kString) {
      const absl::string_view text = cursor_.Text().substr(0, kLongestName);
      if (attribute == kName) entry.name = std::string(text);
      if (attribute == kLinkageName) entry.linkage_name = std::string(text);
      return true;
    }
    if (attribute == kLowAddress) entry.first_line = LineOfLabel();
    if (attribute == kHighAddress) entry.last_line = LineOfLabel();
    const std::optional<uint64_t> value = ReadValue(form);
    if (!value) return false;
    if (form == kBlock || form == kBlock1 || form == kBlock2 || form == kBlock4 ||
        form == kExprloc) {
      if (attribute == kLocation) ReadLocation(cursor_, *value, entry);
      if (Cursor block = cursor_;
          attribute == kMemberLocation && block.Fixed(1) == kOpPlusConstant) {
        entry.offset = block.Leb128();
      }
      cursor_.Skip(*value);
      return true;
    }
    if (attribute == kLocation) entry.registers = ReadRegisters(parts_.locations, *value);
    if (attribute == kCallFile) entry.call.file = static_cast<uint32_t>(*value);
    if (attribute == kCallLine) entry.call.line = static_cast<uint32_t>(*value);
    if (attribute == kType) entry.type = *value;
    if (attribute == kAbstractOrigin) entry.origin = *value;
    if (attribute == kByteSize) entry.bytes = *value;
    if (attribute == kCount) entry.count = *value;
    if (attribute == kUpperBound) entry.count = *value + 1;
    if (attribute == kMemberLocation) entry.offset = *value;
    if (attribute == kDeclaration) entry.is_declaration = *value != 0;
    if (attribute == kBitSize) entry.is_bit_field = true;
    return true;
  }

  // For a block, its length.
  std::optional<uint64_t> ReadValue(uint64_t form) {
    switch (form) {
        // clang-format off
      case kFlagPresent: return 1;
      case kBlock1: case kData1: case kFlag: case kRef1: return cursor_.Fixed(1);
      case kBlock2: case kData2: case kRef2: return cursor_.Fixed(2);
      case kBlock4: case kData4: case kRef4: case kStrp: case kSecOffset: return cursor_.Fixed(4);
      case kAddr: case kData8: case kRef8: return cursor_.Fixed(8);
      case kRefAddr: return cursor_.Fixed(reference_bytes_);
      case kBlock: case kExprloc: case kSdata: case kUdata: case kRefUdata: return cursor_.Leb128();
      default: return std::nullopt;
        // clang-format on
    }
  }

  // Only a symbol, or a symbol plus a constant, is a place in memory.
  void ReadLocation(Cursor cursor, uint64_t bytes, Entry& entry) const {
    const size_t start = cursor.place();
    const auto symbol = parts_.info.symbols.find(start + 1);
    if (cursor.Fixed(1) != kOpAddress || symbol == parts_.info.symbols.end()) return;
    cursor.Skip(sizeof(uint64_t));
    if (cursor.place() - start < bytes) {
      if (cursor.Fixed(1) != kOpPlusConstant) return;
      entry.offset = cursor.Leb128();
    }
    if (cursor.place() - start == bytes) entry.symbol = symbol->second;
  }

  // Zero if none is at the cursor.
  uint32_t LineOfLabel() const {
    const auto symbol = parts_.info.symbols.find(cursor_.place());
    if (symbol == parts_.info.symbols.end()) return 0;
    const auto label = parts_.labels.find(symbol->second);
    return label == parts_.labels.end() ? 0 : label->second;
  }

  const Parts& parts_;
  Cursor cursor_;
  uint32_t reference_bytes_ = 0;
  Entries entries_;
  std::vector<uint64_t> parents_;
};

}  // namespace

Entries ReadEntries(absl::string_view ptx) {
  const Parts parts = FindParts(ptx);
  return EntryReader(parts).Run();
}

}  // namespace davit::native::dwarf
