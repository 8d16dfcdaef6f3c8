#include "conformance/amber/tokens.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "conformance/amber/scalar.h"

namespace davit::amber {
namespace {

constexpr std::string_view kBlanks = " \t\r\f,";
constexpr std::string_view kWordEnds = " \t\r\f,\n#%\\";

std::string_view From(std::string_view text, size_t position) {
  return text.substr(std::min(position, text.size()));
}

std::string_view AfterBlanks(std::string_view text) {
  return From(text, text.find_first_not_of(kBlanks));
}

// END closes a body where it is a word of its own, and the last on its line.
bool ClosesBody(std::string_view text, size_t position) {
  const unsigned char before = position == 0 ? ' ' : text[position - 1];
  const std::string_view after = AfterBlanks(text.substr(position + 3));
  return std::isalnum(before) == 0 && before != '_' &&
         (after.empty() || after.front() == '\n' || after.front() == '#');
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) throw std::runtime_error("cannot read " + path.string() + ": " + error.message());
  if (size > kMaxBytes) throw std::runtime_error(path.string() + " is past the limit of 1 GiB");
  std::string text(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(text.data(), static_cast<std::streamsize>(size))) {
    throw std::runtime_error("cannot read " + path.string() + "; check its permissions");
  }
  return text;
}

Tokens::Tokens(std::string file, std::string_view text) : file_(std::move(file)), rest_(text) {
  if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
}

void Tokens::Fail(const std::string& message) const { throw CaseError(file_, line_, message); }

void Tokens::Unexpected(std::string_view what) {
  std::string found(Peek().substr(0, 40));
  std::ranges::replace_if(found, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  Fail("expected " + std::string(what) + ", but found " +
       (found.empty() ? "the end of the line" : Quote(found)));
}

void Tokens::SkipBlanks() {
  rest_ = AfterBlanks(rest_);
  while (rest_.starts_with('\\') && AfterBlanks(rest_.substr(1)).starts_with('\n')) {
    rest_ = AfterBlanks(rest_.substr(rest_.find('\n') + 1));
    ++line_;
  }
  if (rest_.starts_with('#')) rest_ = From(rest_, rest_.find('\n'));
}

bool Tokens::NextStatement() {
  for (SkipBlanks(); rest_.starts_with('\n'); SkipBlanks()) {
    rest_.remove_prefix(1);
    ++line_;
  }
  return !rest_.empty();
}

bool Tokens::NextInBlock(std::string_view block, size_t first_line) {
  if (!NextStatement()) throw CaseError(file_, first_line, std::string(block) + " has no END");
  return !Accept("END");
}

void Tokens::EndStatement() {
  if (!Peek().empty()) Unexpected("the end of the line");
}

std::string_view Tokens::Peek() {
  SkipBlanks();
  if (rest_.empty() || rest_.front() == '\n') return {};
  if (rest_.front() == '"') {
    const size_t close = rest_.find_first_of("\"\n", 1);
    if (close == std::string_view::npos || rest_[close] != '"') Fail("a string has no closing \"");
    return rest_.substr(0, close + 1);
  }
  return rest_.substr(0, std::max<size_t>(rest_.find_first_of(kWordEnds), 1));
}

bool Tokens::Accept(std::string_view word) {
  if (Peek() != word) return false;
  rest_.remove_prefix(word.size());
  return true;
}

void Tokens::Require(std::string_view word) {
  if (!Accept(word)) Unexpected(word);
}

std::string Tokens::Word(std::string_view what) {
  const std::string_view word = Peek();
  if (word.empty()) Unexpected(what);
  rest_.remove_prefix(word.size());
  return std::string(word.front() == '"' ? word.substr(1, word.size() - 2) : word);
}

size_t Tokens::Choice(std::initializer_list<std::string_view> choices) {
  std::string list;
  size_t position = 0;
  for (const std::string_view choice : choices) {
    if (Accept(choice)) return position;
    if (position++ > 0) list += position == choices.size() ? " or " : ", ";
    list += choice;
  }
  Unexpected(list);
}

bool Tokens::AtNumber() { return ParseNumber(Peek()).has_value(); }

Number Tokens::AnyNumber(std::string_view what) {
  const std::string_view word = Peek();
  const std::optional<Number> number = ParseNumber(word);
  if (!number) Unexpected(what);
  rest_.remove_prefix(word.size());
  return *number;
}

Number Tokens::NumberFor(Scalar type) {
  if (type.kind == Kind::kFloat) return AnyNumber("a number");
  if (!ParseNumber(Peek()).value_or(Number{}).integer) Unexpected("an integer");
  return AnyNumber("an integer");
}

uint32_t Tokens::Unsigned(std::string_view what) {
  const uint64_t value = ParseNumber(Peek()).value_or(Number{}).integer.value_or(UINT64_MAX);
  if (value > UINT32_MAX) Unexpected(std::string(what) + " from 0 to 4294967295");
  AnyNumber(what);
  return static_cast<uint32_t>(value);
}

std::string Tokens::Body(std::string_view block) {
  EndStatement();
  size_t end = rest_.find("END");
  while (end != std::string_view::npos && !ClosesBody(rest_, end)) end = rest_.find("END", end + 3);
  if (end == std::string_view::npos) Fail(std::string(block) + " has no END");
  const std::string_view lines = rest_.substr(0, end);
  line_ += std::ranges::count(lines, '\n');
  rest_.remove_prefix(end + 3);
  return std::string(lines.substr(1));
}

}  // namespace davit::amber
