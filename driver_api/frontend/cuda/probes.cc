#include "driver_api/frontend/cuda/probes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "driver_api/frontend/cuda/symbols.h"
#include "driver_api/frontend/cuda/types.h"

namespace davit::driver {
namespace {

// Its names are reserved ones, which no macro of the user's may take. An enumeration becomes its
// integer type.
constexpr absl::string_view kProbeText = R"(
#if __cplusplus >= 201402L
template <class _Type, bool = __is_enum(_Type)> struct __davit_plain { typedef _Type __type; };
template <class _Type> struct __davit_plain<_Type, true> { typedef __underlying_type(_Type) __type; };
template <class _Type, class = size_t> struct __davit_pointee { enum : size_t { __bytes = 0 }; };
template <class _Type> struct __davit_pointee<_Type*, decltype(sizeof(_Type[1]))> {
  enum : size_t { __bytes = sizeof(_Type) };
};
template <class _Type, size_t _Bytes> struct __davit_is;
template <class... _Types> struct __davit_list;
template <class _Kernel> struct __davit_describe;
template <class... _Types> struct __davit_describe<void(_Types...)> {
  typedef __davit_list<__davit_is<typename __davit_plain<_Types>::__type,
                                  __davit_pointee<_Types>::__bytes>...> __type;
};
template <class _List> __device__ char __davit_probe;
template <class _Type> __device__ constexpr _Type& __davit_in_memory(_Type& __it) { return __it; }
struct __davit_at_run_time {
  template <class _Type> __device__ _Type operator->*(_Type __it) const { return __it; }
};
#endif
)";

// The arguments in "name<...>".
std::vector<std::string> TemplateArguments(absl::string_view text) {
  const size_t open = text.find('<');
  if (open == absl::string_view::npos || !absl::ConsumeSuffix(&text, ">")) return {};
  return SplitTypeList(text.substr(open + 1));
}

}  // namespace

SourceFile ProbeHeader() { return {"davit/probes.h", std::string(kProbeText)}; }

std::string ProbeFor(absl::string_view kernel) {
  return absl::StrCat("&", kProbeMark, "<__davit_describe<decltype(", kernel, ")>::__type>");
}

bool NeedsProbe(const native::Entry& entry) {
  return std::ranges::any_of(entry.parameters, [](const native::Parameter& parameter) {
    if (!parameter.is_declared) return true;
    return parameter.kind == native::Parameter::Kind::kPointer
               ? parameter.element_size == 0
               : parameter.scalar_type == DAVIT_TYPE_MIXED && parameter.bytes <= sizeof(uint64_t);
  });
}

void ApplyProbe(absl::string_view probe_symbol, native::Entry& entry) {
  const std::vector<std::string> list = TemplateArguments(Demangle(probe_symbol).name);
  if (list.size() != 1) return;
  const std::vector<std::string> parameters = TemplateArguments(list[0]);
  if (parameters.size() != entry.parameters.size()) return;
  for (size_t position = 0; position < parameters.size(); ++position) {
    const std::vector<std::string> facts = TemplateArguments(parameters[position]);
    uint64_t pointee_bytes = 0;
    if (facts.size() == 2 && absl::SimpleAtoi(absl::StripSuffix(facts[1], "ul"), &pointee_bytes))
      DeclareType(facts[0], pointee_bytes, entry.parameters[position]);
  }
}

}  // namespace davit::driver
