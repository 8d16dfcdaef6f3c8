#include "tools/davit/data/python_literal.h"

#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace davit::cli {
namespace {

class LiteralReader {
 public:
  explicit LiteralReader(absl::string_view source) : rest_(source) {}

  bool Read(PythonLiteral& literal, int depth) {
    if (depth > kDeepest) return false;
    if (Take("{")) return ReadItems(literal, "}", depth);
    if (Take("[")) return ReadItems(literal, "]", depth);
    if (Take("(")) return ReadItems(literal, ")", depth);
    if (Take("'") || Take("u'")) return ReadString(literal, '\'');
    if (Take("\"")) return ReadString(literal, '"');
    return ReadWord(literal);
  }

  bool AtEnd() const { return absl::StripAsciiWhitespace(rest_).empty(); }

 private:
  static constexpr int kDeepest = 32;

  bool Take(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  bool ReadItems(PythonLiteral& literal, absl::string_view closer, int depth) {
    const bool has_keys = closer == "}";
    literal.kind = has_keys ? PythonLiteral::Kind::kDictionary : PythonLiteral::Kind::kSequence;
    while (!Take(closer)) {
      if (has_keys && !(Read(literal.items.emplace_back(), depth + 1) && Take(":"))) return false;
      if (!Read(literal.items.emplace_back(), depth + 1)) return false;
      if (!Take(",")) return Take(closer);
    }
    return true;
  }

  bool ReadString(PythonLiteral& literal, char quote) {
    size_t length = 0;
    while (length < rest_.size() && rest_[length] != quote) length += rest_[length] == '\\' ? 2 : 1;
    if (length >= rest_.size()) return false;
    literal.kind = PythonLiteral::Kind::kString;
    literal.text = std::string(rest_.substr(0, length));
    rest_.remove_prefix(length + 1);
    return true;
  }

  bool ReadWord(PythonLiteral& literal) {
    size_t length = 0;
    while (length < rest_.size() && absl::ascii_isalnum(rest_[length])) ++length;
    literal.text = std::string(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return length > 0;
  }

  absl::string_view rest_;
};

}  // namespace

std::optional<PythonLiteral> PythonLiteral::Parse(absl::string_view source) {
  LiteralReader reader(source);
  PythonLiteral literal;
  if (!reader.Read(literal, 0) || !reader.AtEnd()) return std::nullopt;
  return literal;
}

const PythonLiteral* PythonLiteral::Find(absl::string_view key) const {
  if (kind != Kind::kDictionary) return nullptr;
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i].kind == Kind::kString && items[i].text == key) return &items[i + 1];
  }
  return nullptr;
}

}  // namespace davit::cli
