#include "driver_api/frontend/hlsl_parameters.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/scanner.h"

namespace davit::driver {
namespace {

// What follows one attribute up to the next `;` or `{`, less other attributes and qualifiers.
struct MarkedDeclaration {
  absl::string_view path;
  int64_t line = 0;
  Tokens tokens;
};

std::vector<MarkedDeclaration> FindMarkedDeclarations(absl::string_view text,
                                                      absl::string_view path) {
  std::vector<MarkedDeclaration> found;
  if (!absl::StrContains(text, "push_constant")) return found;
  Scanner scanner(text);
  SourcePlace place(path);
  int64_t brackets = 0;
  absl::string_view previous;
  bool collecting = false;
  for (Tokens line; scanner.NextLine(line);) {
    place.Follow(line, scanner.line());
    if (line[0] == "#") continue;
    for (const absl::string_view token : line) {
      if (token == "[" || token == "]") {
        brackets += token == "[" ? 1 : -1;
      } else if (brackets >= 2 && previous == ":" && token == "push_constant") {
        found.push_back({.path = place.path(), .line = place.line(), .tokens = {}});
        collecting = true;
      } else if (token == ";" || token == "{") {
        collecting = false;
      } else if (collecting && brackets == 0 && token != "const" && token != "uniform") {
        found.back().tokens.push_back(token);
      }
      previous = token;
    }
  }
  return found;
}

bool DeclaresBlock(const Tokens& tokens) {
  return std::ranges::any_of(tokens, [](absl::string_view token) {
    return token == "cbuffer" || token == "ConstantBuffer";
  });
}

bool IsTypeAndName(const Tokens& tokens) {
  return tokens.size() == 2 && tokens[0] != "struct" &&
         std::ranges::all_of(tokens, [](absl::string_view token) {
           return absl::ascii_isalpha(token[0]) || token[0] == '_';
         });
}

}  // namespace

std::string RespellParameters(absl::string_view text) {
  std::string result;
  size_t copied = 0;
  for (const MarkedDeclaration& declaration : FindMarkedDeclarations(text, "")) {
    if (DeclaresBlock(declaration.tokens) || !IsTypeAndName(declaration.tokens)) continue;
    const absl::string_view type = declaration.tokens[0];
    const auto start = static_cast<size_t>(type.data() - text.data());
    absl::StrAppend(&result, text.substr(copied, start - copied), "ConstantBuffer<", type, ">");
    copied = start + type.size();
  }
  absl::StrAppend(&result, text.substr(copied));
  return result;
}

absl::Status CheckParameters(absl::string_view preprocessed, absl::string_view path) {
  for (const MarkedDeclaration& declaration : FindMarkedDeclarations(preprocessed, path)) {
    if (DeclaresBlock(declaration.tokens)) continue;
    return Invalid(
        "%s:%d: [[vk::push_constant]] cannot mark this declaration; declare a struct, then write "
        "[[vk::push_constant]] ConstantBuffer<STRUCT> NAME;",
        declaration.path, declaration.line);
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
