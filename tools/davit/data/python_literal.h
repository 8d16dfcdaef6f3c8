// The part of Python's literal syntax that .npy headers are written in.

#ifndef DAVIT_TOOLS_DAVIT_DATA_PYTHON_LITERAL_H_
#define DAVIT_TOOLS_DAVIT_DATA_PYTHON_LITERAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace davit::cli {

struct PythonLiteral {
  enum class Kind : uint8_t { kString, kWord, kSequence, kDictionary };

  // Nothing if `source` is not one literal.
  static std::optional<PythonLiteral> Parse(absl::string_view source);

  // Null unless this is a dictionary with that key.
  const PythonLiteral* Find(absl::string_view key) const;

  Kind kind = Kind::kWord;
  std::string text;  // A number or a name such as True; or a string, with its escapes as written.
  std::vector<PythonLiteral> items;  // A dictionary's keys and values take turns.
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_PYTHON_LITERAL_H_
