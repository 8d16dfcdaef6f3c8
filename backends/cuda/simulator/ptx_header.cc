#include "backends/cuda/simulator/ptx_header.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace davit::cuda::simulator {
namespace {

// Words, such as ".u32" or "ld.shared.u32", and single marks.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { Take(); }

  std::string_view next() const { return next_; }

  std::string_view Take() {
    const std::string_view taken = next_;
    SkipBlanks();
    size_t length = 0;
    while (length < rest_.size() && IsInWord(rest_[length])) ++length;
    next_ = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(next_.size());
    return taken;
  }

  bool TakeIf(std::string_view token) { return next_ == token && !Take().empty(); }

 private:
  static bool IsInWord(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '$';
  }

  void SkipBlanks() {
    while (!rest_.empty()) {
      if (rest_.starts_with("//")) {
        SkipPast("\n");
      } else if (rest_.starts_with("/*")) {
        SkipPast("*/");
      } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  void SkipPast(std::string_view end) {
    const size_t found = rest_.find(end);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  }

  std::string_view rest_;
  std::string_view next_;
};

// The first number in a word: 90 for "sm_90a". Zero if it has none.
uint32_t NumberIn(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_of("0123456789"), word.size()));
  uint32_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

// Reads the likes of ".align 8 .b8 name[16]", and places it after `used` bytes.
Entry::Parameter PlaceVariable(Tokens& tokens, uint64_t& used) {
  uint64_t alignment = 1;
  uint64_t bytes = 1;
  while (tokens.next().starts_with(".") && !tokens.TakeIf(".ptr")) {
    const std::string_view word = tokens.Take();
    if (word == ".align") {
      alignment = NumberIn(tokens.Take());
    } else {
      bytes *= word.starts_with(".v") ? NumberIn(word) : NumberIn(word) / 8;
    }
  }
  // What follows .ptr describes the memory that it points to.
  while (tokens.next().starts_with(".")) {
    if (tokens.Take().ends_with(".align")) tokens.Take();
  }
  alignment = std::max({alignment, bytes, uint64_t{1}});
  tokens.Take();
  while (tokens.TakeIf("[")) {
    bytes *= tokens.next() == "]" ? 0 : NumberIn(tokens.Take());
    tokens.Take();
  }
  const uint64_t offset = (used + alignment - 1) / alignment * alignment;
  used = offset + bytes;
  return {offset, bytes};
}

std::array<uint32_t, 3> ReadExtents(Tokens& tokens) {
  std::array<uint32_t, 3> extents = {1, 1, 1};
  for (uint32_t& extent : extents) {
    extent = NumberIn(tokens.Take());
    if (!tokens.TakeIf(",")) break;
  }
  return extents;
}

Entry ReadEntry(Tokens& tokens) {
  Entry entry = {.name = std::string(tokens.Take())};
  for (int depth = 0; !tokens.next().empty();) {
    const std::string_view token = tokens.Take();
    if (token == "{") {
      ++depth;
    } else if (token == "}") {
      if (--depth == 0) break;
    } else if (token == ".param" && depth == 0) {
      entry.parameters.push_back(PlaceVariable(tokens, entry.parameter_bytes));
    } else if (token == ".shared") {
      PlaceVariable(tokens, entry.static_shared_bytes);
    } else if (token == ".reqntid") {
      entry.required_block = ReadExtents(tokens);
    } else if (token == ".maxntid") {
      const auto [x, y, z] = ReadExtents(tokens);
      entry.max_threads = uint64_t{x} * y * z;
    }
  }
  return entry;
}

}  // namespace

PtxHeader ReadPtxHeader(std::string_view text) {
  PtxHeader header;
  Tokens tokens(text);
  while (!tokens.next().empty()) {
    const std::string_view token = tokens.Take();
    if (token == ".version") {
      const std::string_view version = tokens.Take();
      const std::string_view minor = version.substr(version.find('.') + 1);
      header.version = static_cast<int>(NumberIn(version) * 10 + NumberIn(minor));
    } else if (token == ".target") {
      header.target = static_cast<int>(NumberIn(tokens.Take()));
    } else if (token == ".entry") {
      header.entries.push_back(ReadEntry(tokens));
    }
  }
  return header;
}

}  // namespace davit::cuda::simulator
