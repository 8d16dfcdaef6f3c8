#include "native/demangle.h"

#include <cxxabi.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace davit::native {
namespace {

// The demangler takes stack in proportion to a symbol's length.
constexpr size_t kLongestDemangled = 4096;

// Relocatable code puts "__nv_static_N_", N characters and "_" before what is private to a file.
absl::string_view WithoutFilePrefix(absl::string_view symbol) {
  absl::string_view rest = symbol;
  if (!absl::ConsumePrefix(&rest, "__nv_static_")) return symbol;
  const size_t digits = rest.find('_');
  uint32_t length = 0;
  if (digits == absl::string_view::npos || !absl::SimpleAtoi(rest.substr(0, digits), &length) ||
      digits + length + 2 >= rest.size()) {
    return symbol;
  }
  return rest.substr(digits + length + 2);
}

}  // namespace

std::string DemangledText(absl::string_view symbol) {
  std::string mangled(WithoutFilePrefix(symbol));
  if (!absl::StartsWith(mangled, "_Z") || mangled.size() > kLongestDemangled) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (demangled == nullptr) return mangled;
  std::string text = absl::StrReplaceAll(demangled.get(), {{"(anonymous namespace)::", ""}});
  const size_t scope = text.find("::");
  if (absl::StartsWith(text, "_INTERNAL_") && scope != std::string::npos) text.erase(0, scope + 2);
  return text;
}

}  // namespace davit::native
