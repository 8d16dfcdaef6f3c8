#include "driver_api/plans/native_values.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/checked.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/plans/native_kernel.h"

namespace davit::driver {
namespace {

// One of the kernel's own parameters, among a launch's.
struct PassedValue {
  uint32_t end() const { return offset + declared->bytes; }
  std::string name() const { return NameParameter(position, declared->name); }
  bool is_pointer() const { return declared->kind == native::Parameter::Kind::kPointer; }
  // Or a struct that nothing tells from a scalar.
  bool is_scalar() const {
    return declared->bytes == declared->alignment && declared->bytes <= sizeof(uint64_t);
  }

  const native::Parameter* declared;
  uint32_t position;
  uint32_t offset;
  std::vector<DavitParameter> drafted;  // Itself, or its fields.
};

uint32_t WidthOfParameter(const DavitParameter& parameter) {
  return parameter.scalar_type == DAVIT_TYPE_MIXED ? parameter.stride
                                                   : BytesOfScalar(parameter.scalar_type);
}

uint64_t ExtentOfParameter(const DavitParameter& parameter) {
  return uint64_t{parameter.count - 1} * parameter.stride + WidthOfParameter(parameter);
}

// PTX writes an int, an unsigned and a mere 32 bits alike, so of guesses only a float's is kept.
uint32_t KnownTypeOf(const PassedValue& value) {
  const native::Parameter& parameter = *value.declared;
  if (parameter.kind != native::Parameter::Kind::kValue) {
    return parameter.is_declared ? DAVIT_TYPE_UINT64 : DAVIT_TYPE_MIXED;
  }
  const uint32_t type = StoredType(parameter);
  const bool is_known = type != DAVIT_TYPE_MIXED && parameter.bytes % BytesOfScalar(type) == 0 &&
                        (parameter.is_declared || type >= DAVIT_TYPE_FLOAT16);
  return is_known ? type : uint32_t{DAVIT_TYPE_MIXED};
}

DavitParameter ReflectedValue(const PassedValue& value) {
  const uint32_t bytes = value.declared->bytes;
  uint32_t type = KnownTypeOf(value);
  if (type == DAVIT_TYPE_MIXED && !value.is_scalar()) type = DAVIT_TYPE_UINT8;
  const uint32_t width = type == DAVIT_TYPE_MIXED ? bytes : BytesOfScalar(type);
  return {.scalar_type = type,
          .name = value.declared->name.c_str(),
          .offset = value.offset,
          .count = bytes / width,
          .stride = width,
          .position = value.position};
}

std::vector<PassedValue> LayOutValues(const native::Entry& entry, Plan& plan) {
  std::vector<PassedValue> values;
  plan.parameter_alignment = 1;
  for (uint32_t position = 0; position < entry.parameters.size(); ++position) {
    DavitArgument& argument = plan.arguments[position];
    const native::Parameter& parameter = entry.parameters[position];
    if (argument.kind != DAVIT_ARGUMENT_PARAMETER || parameter.bytes == 0) continue;
    argument.source = static_cast<uint32_t>(RoundUp(plan.parameter_bytes, parameter.alignment));
    values.push_back({.declared = &parameter, .position = position, .offset = argument.source});
    plan.parameter_bytes = values.back().end();
    plan.parameter_alignment = std::max(plan.parameter_alignment, parameter.alignment);
  }
  return values;
}

// The value that a drafted parameter is, or is a field of. Its name comes first, so that an error
// blames the right one.
absl::StatusOr<PassedValue*> FindValue(const DavitParameter& given,
                                       absl::Span<PassedValue> values) {
  if (given.offset == DAVIT_NONE) {
    PassedValue* found = std::ranges::find(values, given.position, &PassedValue::position);
    if (found != values.end()) return found;
    return Invalid("the plan lists %s, but the kernel passes none by value at that position",
                   NameParameter(given.position, given.name));
  }
  PassedValue* found = std::ranges::find_if(values, [&](const PassedValue& value) {
    return *given.name != '\0' && value.declared->name == given.name;
  });
  if (found == values.end()) {
    found = std::ranges::upper_bound(values, given.offset, {}, &PassedValue::end);
  }
  if (found != values.end()) return found;
  return Invalid("the plan has parameter \"%s\" at byte %d, but the kernel %s", given.name,
                 given.offset,
                 values.empty() ? "passes none by value"
                                : absl::StrCat("passes none after ", values.back().name()));
}

absl::Status CheckWithinValue(const DavitParameter& given, const PassedValue& value) {
  const uint32_t alignment = std::min(WidthOfParameter(given), value.declared->alignment);
  if (given.offset < value.offset || given.offset >= value.end() || given.offset % alignment != 0) {
    return Invalid("%s is aligned to %s and starts at byte %d, but the plan has it at byte %d",
                   value.name(), Counted(value.declared->alignment, "byte"), value.offset,
                   given.offset);
  }
  if (ExtentOfParameter(given) <= value.end() - given.offset) return absl::OkStatus();
  return Invalid("%s has %s, but the plan gives it %d", value.name(),
                 Counted(value.declared->bytes, "byte"),
                 given.offset - value.offset + ExtentOfParameter(given));
}

// A struct may be listed by some of its fields, but a scalar is listed whole.
absl::Status CheckDraftedScalar(PassedValue& value) {
  uint64_t bytes = 0;
  for (const DavitParameter& given : value.drafted) {
    bytes += uint64_t{given.count} * WidthOfParameter(given);
  }
  if (bytes != value.declared->bytes) {
    return Invalid("%s has %s, but the plan gives it %d", value.name(),
                   Counted(value.declared->bytes, "byte"), bytes);
  }
  DavitParameter& first = value.drafted.front();
  if (value.drafted.size() == 1 && !MayBeCalled(*value.declared, first.name)) {
    return Invalid("%s is named \"%s\" in the plan", value.name(), first.name);
  }
  const uint32_t type = KnownTypeOf(value);
  if (!value.declared->is_declared || type == DAVIT_TYPE_MIXED) return absl::OkStatus();
  for (DavitParameter& given : value.drafted) {
    if (given.scalar_type == DAVIT_TYPE_MIXED && given.stride == BytesOfScalar(type)) {
      given.scalar_type = type;
    }
    if (given.scalar_type == type) continue;
    return Invalid("%s has scalar type %d in the plan, but %d in the kernel", value.name(),
                   given.scalar_type, type);
  }
  return absl::OkStatus();
}

absl::Status CheckPointersAreMeant(const Draft& draft, absl::Span<const PassedValue> values) {
  for (const PassedValue& value : values) {
    if (!value.is_pointer()) continue;
    const auto lists_it = [&](const DavitParameter& given) {
      if (given.offset == DAVIT_NONE) return given.position == value.position;
      return given.offset == value.offset && MayBeCalled(*value.declared, given.name) &&
             WidthOfParameter(given) == sizeof(uint64_t);
    };
    if (std::ranges::any_of(draft.parameters, lists_it)) continue;
    return Invalid(
        "%s is a pointer, but the plan has no binding for it; add one, or to pass a device "
        "address, list it among the parameters as a uint64 at byte %d",
        value.name(), value.offset);
  }
  return absl::OkStatus();
}

absl::Status MatchDraftedValues(const Draft& draft, absl::Span<PassedValue> values) {
  for (DavitParameter given : draft.parameters) {
    DAVIT_ASSIGN_OR_RETURN(PassedValue* const value, FindValue(given, values));
    if (given.offset == DAVIT_NONE) given.offset = value->offset;
    if (given.stride == 0) given.stride = WidthOfParameter(given);
    if (*given.name == '\0' && given.offset == value->offset) {
      given.name = value->declared->name.c_str();
    }
    given.position = value->position;
    DAVIT_RETURN_IF_ERROR(CheckWithinValue(given, *value));
    value->drafted.push_back(given);
  }
  for (PassedValue& value : values) {
    if (value.is_scalar() && !value.drafted.empty()) {
      DAVIT_RETURN_IF_ERROR(CheckDraftedScalar(value));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PlanNativeValues(const native::Entry& entry, const Draft* draft, bool is_relayed,
                              Plan& plan) {
  std::vector<PassedValue> values = LayOutValues(entry, plan);
  if (draft != nullptr && !is_relayed) DAVIT_RETURN_IF_ERROR(CheckPointersAreMeant(*draft, values));
  if (draft != nullptr) DAVIT_RETURN_IF_ERROR(MatchDraftedValues(*draft, absl::MakeSpan(values)));
  for (const PassedValue& value : values) {
    if (value.drafted.empty()) plan.Add(ReflectedValue(value));
    for (const DavitParameter& given : value.drafted) plan.Add(given);
  }
  const uint32_t drafted_bytes = draft == nullptr ? 0 : draft->header.parameter_bytes;
  if (drafted_bytes == 0 || plan.TakesParameterBytes(drafted_bytes)) return absl::OkStatus();
  return WrongValueBytes(plan, drafted_bytes, "plan");
}

absl::Status WrongValueBytes(const Plan& plan, uint64_t bytes, const char* holder) {
  std::string reason = "it has only pointers and constants";
  for (const DavitParameter& parameter : absl::MakeSpan(plan.parameters, plan.parameter_count)) {
    const DavitArgument& argument = plan.arguments[parameter.position];
    const bool is_cut = argument.source + argument.bytes > bytes;
    reason = absl::StrCat(NameParameter(parameter.position, parameter.name), ", of ",
                          Counted(argument.bytes, "byte"), " at byte ", argument.source,
                          is_cut ? ", is the first that does not fit" : ", is its last");
    if (is_cut) break;
  }
  return Invalid("the kernel takes %d bytes of parameters, but the %s has %d: %s",
                 plan.parameter_bytes, holder, bytes, reason);
}

bool MayBeCalled(const native::Parameter& parameter, absl::string_view name) {
  return name.empty() || parameter.name.empty() || parameter.name == name ||
         (absl::StrContains(parameter.name, "_param_") &&
          absl::ascii_isdigit(parameter.name.back()));
}

uint32_t StoredType(const native::Parameter& parameter) {
  return parameter.scalar_type == DAVIT_TYPE_BOOL ? uint32_t{DAVIT_TYPE_UINT8}
                                                  : parameter.scalar_type;
}

}  // namespace davit::driver
