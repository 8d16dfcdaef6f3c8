#include "driver_api/frontend/source_limits.h"

#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "compiler/program_limits.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/scanner.h"

namespace davit::driver {
namespace {

// `a + b + c` and `a, b, c` nest to the left without any bracket.
constexpr uint64_t kMaxOperators = 16'384;
constexpr uint64_t kMaxCommas = 2 * compiler::kMaxValueScalars;

// Follows the statements of a program, one token at a time.
class NestingMeter {
 public:
  absl::Status Add(absl::string_view token) {
    // An `else` goes on with the `if` before it, one level down.
    if (statement_ended_ && token != "else") {
      depth_ -= levels_.back().controls;
      levels_.back().controls = 0;
    }
    statement_ended_ = false;
    if (token == "if" || token == "for" || token == "while" || token == "do" || token == "switch") {
      ++levels_.back().controls;
      ++depth_;
    } else if (token.size() == 1 && absl::ascii_ispunct(token[0])) {
      AddPunctuation(token[0]);
    }
    if (depth_ > compiler::kMaxNesting) {
      return PastLimit("brackets and statements are nested more than the limit of %d deep",
                       compiler::kMaxNesting);
    }
    if (operators_ > kMaxOperators) {
      return PastLimit("an expression has more than the limit of %d operators; split it",
                       kMaxOperators);
    }
    if (commas_ > kMaxCommas)
      return PastLimit("a statement lists more than the limit of %d values", kMaxCommas);
    return absl::OkStatus();
  }

 private:
  // One open bracket.
  struct Level {
    bool holds_statements = true;
    uint32_t weight = 0;     // What the bracket itself adds to the depth.
    uint32_t controls = 0;   // The ifs and loops that enclose the current statement within it.
    uint64_t operators = 0;  // Of the expression around it, when it opened.
  };

  void AddPunctuation(char mark) {
    switch (mark) {
      case '(':
      case '[':
      case '{':
        Open(mark == '{');
        break;
      case ')':
      case ']':
      case '}':
        CloseBracket();
        statement_ended_ = mark == '}';
        break;
      case ',':
        ++commas_;
        operators_ = levels_.back().operators;
        break;
      case ';':
        commas_ = 0;
        operators_ = levels_.back().operators;
        statement_ended_ = levels_.back().holds_statements;
        break;
      default:
        ++operators_;
    }
  }

  void Open(bool brace) {
    // `if (a) {` is one level, not two.
    const uint32_t weight = brace && levels_.back().controls != 0 ? 0 : 1;
    if (brace) operators_ = 0;
    levels_.push_back({.holds_statements = brace, .weight = weight, .operators = operators_});
    depth_ += weight;
  }

  void CloseBracket() {
    if (levels_.size() == 1) return;
    const Level closed = levels_.back();
    levels_.pop_back();
    depth_ -= closed.weight + closed.controls;
    // An index or a call is one more step of the expression around it.
    operators_ = closed.holds_statements ? 0 : closed.operators + 1;
  }

  std::vector<Level> levels_ = {Level{}};
  uint32_t depth_ = 0;
  uint64_t operators_ = 0;
  uint64_t commas_ = 0;
  bool statement_ended_ = false;
};

}  // namespace

absl::Status CheckSourceNesting(absl::string_view text, absl::string_view path) {
  Scanner scanner(text);
  NestingMeter meter;
  Tokens line;
  SourcePlace place(path);
  while (scanner.NextLine(line)) {
    place.Follow(line, scanner.line());
    if (line[0] == "#") continue;
    for (const absl::string_view token : line) {
      if (const absl::Status status = meter.Add(token); !status.ok()) {
        return At(absl::StrCat(place.path(), ":", place.line()), status);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
