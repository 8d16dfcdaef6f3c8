// Splits AmberScript into statements and words.

#ifndef DAVIT_CONFORMANCE_AMBER_TOKENS_H_
#define DAVIT_CONFORMANCE_AMBER_TOKENS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "conformance/amber/scalar.h"

namespace davit::amber {

// A case that cannot be read, or that fails. The message starts with "file:line: ".
class CaseError : public std::runtime_error {
 public:
  CaseError(const std::string& file, size_t line, const std::string& message)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + message) {}
};

// The most that a file or a buffer may hold.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr uint64_t kMaxBytes = uint64_t{1} << 14;  // Or a fuzzer's time goes on FILL.
#else
inline constexpr uint64_t kMaxBytes = uint64_t{1} << 30;
#endif

// Throws std::runtime_error with the path and the cause.
std::string ReadFile(const std::filesystem::path& path);

inline std::string Quote(std::string_view text) { return '"' + std::string(text) + '"'; }

// A statement is a line, which a backslash continues. Methods that take `what` throw a CaseError
// that names it when the next word does not fit.
class Tokens {
 public:
  // `text` must outlive this and the words that it returns.
  Tokens(std::string file, std::string_view text);

  size_t line() const { return line_; }
  [[noreturn]] void Fail(const std::string& message) const;

  // Moves to the next word, on whichever line. False at the end of the text.
  bool NextStatement();
  // The same inside the `block` that began at `first_line`. False once it has taken the END.
  bool NextInBlock(std::string_view block, size_t first_line);
  void EndStatement();

  // The next word of this statement; empty at its end.
  std::string_view Peek();
  bool Accept(std::string_view word);
  void Require(std::string_view word);
  // A word, or a string without its quotes.
  std::string Word(std::string_view what);
  // The position of the next word among `choices`.
  size_t Choice(std::initializer_list<std::string_view> choices);
  bool AtNumber();
  Number AnyNumber(std::string_view what);
  Number NumberFor(Scalar type);
  uint32_t Unsigned(std::string_view what);

  // Ends the statement, and takes the lines after it as they are, up to END.
  std::string Body(std::string_view block);

 private:
  void SkipBlanks();
  [[noreturn]] void Unexpected(std::string_view what);

  std::string file_;
  std::string_view rest_;
  size_t line_ = 1;
};

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_TOKENS_H_
