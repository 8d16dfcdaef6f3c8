#include "driver_api/frontend/cuda/symbols.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "driver_api/frontend/cuda/probes.h"
#include "driver_api/frontend/cuda/types.h"
#include "native/demangle.h"

namespace davit::driver {
namespace {

// The toolkit's headers define hundreds of constants, and a cubin or a debugging build keeps its
// probes.
bool IsIncidental(absl::string_view name) {
  const auto prefixes = {"__cccl", "cooperative_groups::", "cub::", "cuda::", "nv::", "thrust::"};
  return absl::StrContains(name, kProbeMark) ||
         std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return absl::StartsWith(name, prefix); });
}

int NestingChange(char character) {
  return int{absl::StrContains("<([{", character)} - int{absl::StrContains(">)]}", character)};
}

// Where the bracket that ends `text` opens; or npos.
size_t OpeningOfLast(absl::string_view text) {
  int64_t depth = 0;
  for (size_t index = text.size(); index-- > 0;) {
    depth += NestingChange(text[index]);
    if (depth == 0) return index;
  }
  return absl::string_view::npos;
}

}  // namespace

std::vector<std::string> SplitTypeList(absl::string_view list) {
  std::vector<std::string> types;
  int64_t depth = 0;
  size_t start = 0;
  for (size_t index = 0; !list.empty() && index <= list.size(); ++index) {
    if (index < list.size()) depth += NestingChange(list[index]);
    if (index < list.size() && (list[index] != ',' || depth != 0)) continue;
    types.emplace_back(absl::StripAsciiWhitespace(list.substr(start, index - start)));
    start = index + 1;
  }
  return types;
}

Signature Demangle(absl::string_view symbol) {
  const std::string demangled = native::DemangledText(symbol);
  const absl::string_view text = absl::StripPrefix(demangled, "void ");
  const size_t open = absl::EndsWith(text, ")") ? OpeningOfLast(text) : absl::string_view::npos;
  if (open == absl::string_view::npos) return {.name = std::string(text)};
  return {std::string(text.substr(0, open)),
          SplitTypeList(text.substr(open + 1, text.size() - open - 2))};
}

absl::string_view UnqualifiedName(absl::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.rfind(':') + 1);
}

void NameContents(native::Contents& contents) {
  std::vector<Signature> signatures;
  absl::flat_hash_map<std::string, size_t> uses;
  for (const native::Entry& entry : contents.entries)
    ++uses[signatures.emplace_back(Demangle(entry.symbol)).name];
  for (size_t index = 0; index < signatures.size(); ++index) {
    native::Entry& entry = contents.entries[index];
    const auto& [name, types] = signatures[index];
    const bool is_overload = uses[name] > 1 && name != entry.symbol;
    entry.name = is_overload ? absl::StrCat(name, "(", absl::StrJoin(types, ", "), ")") : name;
    entry.dynamic_shared_name = native::DemangledText(entry.dynamic_shared_name);
    if (types.size() != entry.parameters.size()) continue;
    for (size_t position = 0; position < types.size(); ++position)
      DeclareType(types[position], 0, entry.parameters[position]);
  }
  for (native::Global& global : contents.globals)
    global.name = native::DemangledText(global.symbol);
  std::erase_if(contents.globals,
                [](const native::Global& each) { return IsIncidental(each.name); });
  // CUB puts this kernel into whatever nvcc compiles with it.
  std::erase_if(contents.entries, [](const native::Entry& each) {
    return IsIncidental(each.name) && UnqualifiedName(each.name) == "EmptyKernel";
  });
}

}  // namespace davit::driver
