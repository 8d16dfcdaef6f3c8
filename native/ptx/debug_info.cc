#include "native/ptx/debug_info.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "base/checked.h"
#include "native/ptx/constant.h"
#include "native/ptx/module.h"
#include "native/ptx/tokens.h"

namespace davit::native::dwarf {
namespace {

// DWARF 2 to 4 have these numbers.
enum Tag : uint8_t { kArray = 0x01, kParameter = 0x05, kSubrange = 0x21, kVariable = 0x34 };
enum Attribute : uint8_t {
  kLocation = 0x02,
  kName = 0x03,
  kByteSize = 0x0b,
  kLowAddress = 0x11,
  kHighAddress = 0x12,
  kUpperBound = 0x2f,
  kAbstractOrigin = 0x31,
  kCount = 0x37,
  kType = 0x49,
  kCallFile = 0x58,
  kCallLine = 0x59,
};
// clang-format off
enum Form : uint8_t {
  kAddr = 0x01, kBlock2 = 0x03, kBlock4, kData2, kData4, kData8, kString, kBlock, kBlock1, kData1,
  kFlag, kSdata, kStrp, kUdata, kRefAddr, kRef1, kRef2, kRef4, kRef8, kRefUdata,
  kSecOffset = 0x17, kExprloc, kFlagPresent,
};
// clang-format on
constexpr uint64_t kOpAddress = 0x03;
constexpr uint64_t kOpPlusConstant = 0x23;
// Pointers, references, and references to what may be moved.
constexpr bool IsPointerTag(uint64_t tag) { return tag == 0x0f || tag == 0x10 || tag == 0x42; }

// These bound the work on a file that is made to cost much.
constexpr size_t kMostAttributes = 64;
constexpr uint32_t kLongestChain = 64;
constexpr size_t kLongestName = 256;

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
      if (tokens.Accept("+") || tokens.Accept("-")) tokens.Take();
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
  std::vector<std::pair<uint64_t, uint64_t>> attributes;  // With their forms.
};

absl::flat_hash_map<uint64_t, Abbreviation> ReadAbbreviations(Cursor cursor) {
  absl::flat_hash_map<uint64_t, Abbreviation> all;
  while (const uint64_t code = cursor.Leb128()) {
    Abbreviation& each = all[code] = {.tag = cursor.Leb128()};
    cursor.Skip(1);  // Whether it has children.
    while (const uint64_t attribute = cursor.Leb128()) {
      if (each.attributes.size() == kMostAttributes) return {};
      each.attributes.emplace_back(attribute, cursor.Leb128());
    }
    cursor.Skip(1);
  }
  return all;
}

using LabelLines = absl::flat_hash_map<absl::string_view, uint32_t>;

struct Entry {
  uint64_t tag = 0;
  absl::string_view name;
  uint64_t type = 0;  // These two are places of entries, or zero.
  uint64_t origin = 0;
  uint64_t low = 0;  // These two are places of the labels round its code.
  uint64_t high = 0;
  Location call;
  uint64_t bytes = 0;
  uint64_t count = 0;  // Of a subrange; or of an array, over all its dimensions.
  absl::string_view symbol;
  uint64_t offset = 0;
};

// The first unit, since PTX has no more. Entries are found by reference, so their tree is not kept.
class Unit {
 public:
  Unit(const Section& info, const Section& abbreviations) : info_(info), cursor_(info.bytes) {
    cursor_.Skip(4);
    const uint64_t version = cursor_.Fixed(2);
    cursor_.Skip(4);
    if (version < 2 || version > 4 || cursor_.Fixed(1) != sizeof(uint64_t)) return;
    reference_bytes_ = version == 2 ? 8 : 4;
    ReadEntries(ReadAbbreviations(Cursor(abbreviations.bytes)));
  }

  std::vector<DebugVariable> Variables() const {
    std::vector<DebugVariable> variables;
    for (const uint64_t place : located_) {
      const Entry& entry = EntryAt(place);
      // A variable of an inlined function has only its location to itself.
      const Entry& declared = entry.origin == 0 ? entry : EntryAt(entry.origin);
      variables.push_back(
          {std::string(declared.name.substr(0, kLongestName)), entry.symbol, entry.offset});
      Measure(declared.type, variables.back());
    }
    return variables;
  }

  std::vector<DebugCall> Calls(const LabelLines& labels) const {
    const auto line_of = [&](uint64_t place) -> uint32_t {
      const auto symbol = info_.symbols.find(place);
      const auto label = symbol == info_.symbols.end() ? labels.end() : labels.find(symbol->second);
      return label == labels.end() ? 0 : label->second;
    };
    std::vector<DebugCall> calls;
    for (const uint64_t place : inlined_) {
      const Entry& entry = EntryAt(place);
      const DebugCall call = {line_of(entry.low), line_of(entry.high), entry.call};
      if (call.first_line != 0 && call.first_line < call.last_line) calls.push_back(call);
    }
    return calls;
  }

 private:
  void ReadEntries(const absl::flat_hash_map<uint64_t, Abbreviation>& abbreviations) {
    uint64_t array = 0;  // The one whose dimensions come next.
    while (!cursor_.AtEnd()) {
      const uint64_t place = cursor_.place();
      const uint64_t code = cursor_.Leb128();
      if (code == 0) continue;
      const auto found = abbreviations.find(code);
      if (found == abbreviations.end()) return;
      Entry entry = {.tag = found->second.tag, .count = found->second.tag == kArray ? 1U : 0U};
      for (const auto& [attribute, form] : found->second.attributes) {
        if (!ReadAttribute(attribute, form, entry)) return;
      }
      if (entry.tag == kArray) array = place;
      if (entry.tag == kSubrange && array != 0) {
        entries_[array].count = SaturatingMultiply(entries_[array].count, entry.count);
      }
      const bool is_variable = entry.tag == kVariable || entry.tag == kParameter;
      if (is_variable && !entry.symbol.empty()) located_.push_back(place);
      if (entry.call.line != 0) inlined_.push_back(place);
      entries_[place] = entry;
    }
  }

  bool ReadAttribute(uint64_t attribute, uint64_t form, Entry& entry) {
    if (form == kString) {
      const absl::string_view text = cursor_.Text();
      if (attribute == kName) entry.name = text;
      return true;
    }
    if (attribute == kLowAddress) entry.low = cursor_.place();
    if (attribute == kHighAddress) entry.high = cursor_.place();
    const std::optional<uint64_t> value = ReadValue(form);
    if (!value) return false;
    if (form == kBlock || form == kBlock1 || form == kBlock2 || form == kBlock4 ||
        form == kExprloc) {
      if (attribute == kLocation) ReadLocation(cursor_, *value, entry);
      cursor_.Skip(*value);
      return true;
    }
    if (attribute == kCallFile) entry.call.file = static_cast<uint32_t>(*value);
    if (attribute == kCallLine) entry.call.line = static_cast<uint32_t>(*value);
    if (attribute == kType) entry.type = *value;
    if (attribute == kAbstractOrigin) entry.origin = *value;
    if (attribute == kByteSize) entry.bytes = *value;
    if (attribute == kCount) entry.count = *value;
    if (attribute == kUpperBound) entry.count = *value + 1;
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
    const auto symbol = info_.symbols.find(start + 1);
    if (cursor.Fixed(1) != kOpAddress || symbol == info_.symbols.end()) return;
    cursor.Skip(sizeof(uint64_t));
    if (cursor.place() - start < bytes) {
      if (cursor.Fixed(1) != kOpPlusConstant) return;
      entry.offset = cursor.Leb128();
    }
    if (cursor.place() - start == bytes) entry.symbol = symbol->second;
  }

  const Entry& EntryAt(uint64_t place) const {
    static constexpr Entry kMissing;
    const auto found = entries_.find(place);
    return found == entries_.end() ? kMissing : found->second;
  }

  // Through arrays, qualifiers and other names, to a type that has a size.
  void Measure(uint64_t type, DebugVariable& variable) const {
    uint64_t count = 1;
    bool is_array = false;
    for (uint32_t links = 0; type != 0 && links < kLongestChain; ++links) {
      const Entry& entry = EntryAt(type);
      const uint64_t bytes = IsPointerTag(entry.tag) ? sizeof(uint64_t) : entry.bytes;
      if (entry.tag == kArray) {
        is_array = true;
        count = SaturatingMultiply(count, entry.count);
      } else if (bytes != 0) {
        variable.bytes = SaturatingMultiply(count, bytes);
        variable.element_bytes = is_array ? bytes : 0;
        return;
      }
      type = entry.type;
    }
  }

  const Section& info_;
  Cursor cursor_;
  uint32_t reference_bytes_ = 0;
  absl::flat_hash_map<uint64_t, Entry> entries_;
  std::vector<uint64_t> located_;
  std::vector<uint64_t> inlined_;
};

struct Parts {
  Section info;
  Section abbreviations;
  LabelLines labels;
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
    }
  }
  return parts;
}

}  // namespace
}  // namespace davit::native::dwarf

namespace davit::native {

std::vector<DebugVariable> ReadDebugVariables(absl::string_view ptx) {
  const dwarf::Parts parts = dwarf::FindParts(ptx);
  return dwarf::Unit(parts.info, parts.abbreviations).Variables();
}

std::vector<DebugCall> ReadDebugCalls(absl::string_view ptx) {
  const dwarf::Parts parts = dwarf::FindParts(ptx);
  return dwarf::Unit(parts.info, parts.abbreviations).Calls(parts.labels);
}

}  // namespace davit::native
