// Reads the notation of forms.h.

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/differential/composer.h"
#include "conformance/differential/forms.h"
#include "conformance/differential/kernel.h"
#include "conformance/differential/random.h"
#include "conformance/differential/scope.h"
#include "conformance/differential/type.h"

namespace davit::differential {
namespace {

// Text may follow a macro directly, so each comes before any that it starts with.
constexpr auto kMacros = std::to_array<std::string_view>(
    {"noteP", "noteQ", "note", "n", "call", "c", "uniformCall", "max", "bits", "length", "shift",
     "swizzle", "k", "d", "T", "A", "P", "Q", "S"});

constexpr auto kNestedHoles = std::to_array<std::string_view>(
    {"block", "branch", "loop", "case", "jump", "uniformLoop", "uniformCase", "uniformJump"});

size_t NameLength(std::string_view text) {
  const auto in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return std::ranges::find_if_not(text, in_name) - text.begin();
}

uint64_t AllOnes(uint32_t bits) { return UINT64_MAX >> (64 - bits); }

std::string IntegerLiteral(uint64_t value) {
  return std::to_string(value) + (value > UINT32_MAX ? "ul" : "u");
}

// Mostly those at which an identity or a range turns.
uint64_t IntegerConstant(uint32_t bits, Random& random) {
  const uint64_t power = uint64_t{1} << random.Below(bits);
  const uint64_t small = random.Below(20);
  const uint64_t noise = random.Bits();
  const uint64_t top = uint64_t{1} << (bits - 1);
  return AllOnes(bits) & random.Among<uint64_t>({0, 1, UINT64_MAX, top, top - 1, power, power,
                                                 power - 1, small, small, 0 - small, noise,
                                                 noise | 1, noise | 1, noise | 1, noise | 1});
}

}  // namespace

Node Composer::Fill(std::string_view form, const Slot& slot) {
  const std::string text = Macros(Alternatives(form), slot);
  Node node;
  for (size_t i = 0; i < text.size(); ++i) {
    node.text += text[i];
    if (text[i] != '$' || std::isdigit(static_cast<unsigned char>(text[i + 1])) != 0) continue;
    const std::string_view rest = std::string_view(text).substr(i + 1);
    const std::string_view name = rest.substr(0, NameLength(rest));
    node.text += static_cast<char>('0' + node.children.size());
    node.children.push_back(Hole(name, slot));
    i += name.size();
  }
  return node;
}

std::string Composer::Alternatives(std::string_view form) {
  std::string text;
  for (size_t i = 0; i < form.size(); ++i) {
    if (!form.substr(i).starts_with("<<") || form[i + 2] == ' ') {
      text += form[i];
      continue;
    }
    const size_t end = form.find(">>", i);
    std::istringstream list{std::string(form.substr(i + 2, end - i - 2))};
    std::vector<std::string> words;
    for (std::string word; list >> word;) words.push_back(word);
    text += random_.Among(words);
    i = end + 1;
  }
  return text;
}

std::string Composer::Macros(std::string_view form, const Slot& slot) {
  std::string text;
  for (size_t i = 0; i < form.size(); ++i) {
    if (form[i] != '#') {
      text += form[i];
      continue;
    }
    const auto name = std::ranges::find_if(
        kMacros, [&](std::string_view known) { return form.substr(i + 1).starts_with(known); });
    if (name == kMacros.end()) throw std::logic_error("an unknown macro in " + std::string(form));
    text += Macro(*name, slot);
    i += name->size();
  }
  return text;
}

std::string Composer::Macro(std::string_view name, const Slot& slot) {
  const Type type = slot.type;
  if (name == "T") return type.name();
  if (name == "A") return slot.other.name();
  if (name == "P") return palette_.p.name();
  if (name == "Q") return palette_.q.name();
  if (name == "S") return type.scalar().name();
  if (name.starts_with("note")) return "note_" + Macro(name == "note" ? "T" : name.substr(4), slot);
  if (name == "n") return slot.number;
  if (name == "c") return Constant(type);
  if (name == "max") return type.name() + "(" + IntegerLiteral(AllOnes(type.bits() - 1)) + ")";
  if (name == "bits") return std::to_string(type.bits());
  if (name == "length") return std::to_string(type.length);
  if (name == "shift") return std::to_string(random_.Below(random_.OneIn(2) ? type.bits() : 5));
  if (name == "swizzle") return Swizzle(4, type.length);
  if (name == "k") return std::to_string(1 + random_.Below(7));
  if (name == "d") return random_.Among({"1", "2", "3", "4", "7", "8", "10", "15", "64", "127"});
  return Call(slot, name == "uniformCall");
}

std::string Composer::Constant(Type type) {
  std::string text = type.name() + "(";
  for (uint32_t i = 0; i < type.length; ++i) {
    if (i > 0) text += ", ";
    if (!type.Is(kFloats)) {
      text += IntegerLiteral(IntegerConstant(type.bits(), random_));
    } else if (palette_.Has(kExact)) {
      text += std::to_string(static_cast<int>(random_.Below(65)) - 32);
    } else {
      text += random_.Among(
          {"0.0", "-0.0", "1.0", "-1.0", "2.0", "0.25", "0.1", "3.0", "-7.3", "1000.5", "0.00003"});
    }
  }
  return text + ")";
}

std::string Composer::Swizzle(uint32_t from, uint32_t to) {
  std::string letters;
  while (letters.size() < to) letters += "xyzw"[random_.Below(from)];
  return letters;
}

Node Composer::Hole(std::string_view name, const Slot& slot) {
  if (std::ranges::count(kNestedHoles, name) != 0) return NestedHole(name, slot);
  if (name == "place") return Fill(slot.place, {.scope = slot.scope, .depth = 0});
  Slot inner{.scope = slot.scope, .type = slot.type, .depth = slot.depth, .uniform = slot.uniform};
  if (name == "same" || name == "agreed") {
    inner.type = {name == "same" ? kUint : kBool};
    inner.uniform = true;
  } else if (name == "S" || name == "V") {
    inner.type.length = name == "S" ? 1 : 4;
  } else if (name == "B") {
    inner.type.component = kBool;
  } else if (name == "P" || name == "Q") {
    inner.type = name == "P" ? palette_.p : palette_.q;
  } else if (name != "T") {
    inner.type = name == "A" ? slot.other : TypeNamed(name);
  }
  return Expression(inner);
}

Node Composer::NestedHole(std::string_view name, const Slot& slot) {
  const bool uniform = name == "block" || name.starts_with("uniform");
  Scope scope = uniform ? slot.scope : slot.scope.Diverged();
  if (name == "jump" || name == "uniformJump") return Compose(random_.Among(scope.Jumps()), scope);
  const Exit exit = uniform ? Exit::kTogether : Exit::kFreely;
  if (name == "case" || name == "uniformCase") scope.breaks = exit;
  if (name == "loop" || name == "uniformLoop") {
    scope.breaks = scope.continues = exit;
    ++scope.loops;
    scope.variables.push_back({{}, "i" + slot.number, uniform ? Access::kUniform : Access::kRead});
  }
  return Block(scope);
}

}  // namespace davit::differential
