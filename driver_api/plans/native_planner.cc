#include "driver_api/plans/native_planner.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/plans/native_kernel.h"
#include "driver_api/plans/native_values.h"
#include "native/contents.h"

namespace davit::driver {
namespace {

using ParameterKind = native::Parameter::Kind;

constexpr uint32_t kEitherAccess = DAVIT_ACCESS_READ | DAVIT_ACCESS_WRITE;

bool CouldBePointer(const native::Parameter& parameter) {
  return parameter.bytes == sizeof(uint64_t) &&
         !(parameter.is_declared && parameter.kind == ParameterKind::kValue);
}

// Writing through a pointer to const takes a cast, so it is believed only where it is seen.
uint32_t AccessThrough(const native::Parameter& pointer, const NativeKernel& kernel) {
  const uint32_t possible = kernel.has_ptx() ? pointer.possible_access : kEitherAccess;
  return pointer.seen_access | (pointer.points_to_const ? possible & DAVIT_ACCESS_READ : possible);
}

uint32_t RoleOfPointer(const native::Parameter& pointer, uint32_t access) {
  if (access == kEitherAccess) return DAVIT_ROLE_INPUT_OUTPUT;
  const bool is_output =
      access == 0 ? pointer.is_declared && !pointer.points_to_const : access == DAVIT_ACCESS_WRITE;
  return is_output ? DAVIT_ROLE_OUTPUT : DAVIT_ROLE_INPUT;
}

// Without its places. Borrows from the kernel.
DavitBinding BindingOfPointer(const Kernel& kernel, uint32_t position) {
  const native::Parameter& pointer = kernel.native()->entry().parameters[position];
  const uint32_t access = AccessThrough(pointer, *kernel.native());
  // The type of what was taken for a value says nothing of what it points to.
  const uint32_t type =
      pointer.kind == ParameterKind::kValue ? uint32_t{DAVIT_TYPE_MIXED} : StoredType(pointer);
  const uint64_t element = std::max<uint64_t>({pointer.element_size, BytesOfScalar(type), 1});
  // A misaligned access loses the device. Where none is seen, any that the element allows may be.
  const auto natural = static_cast<uint32_t>(std::min<uint64_t>(element & -element, 16));
  const uint32_t unseen = pointer.seen_access == 0 ? natural : BytesOfScalar(type);
  return {.role = RoleOfPointer(pointer, access),
          .name = pointer.name.c_str(),
          .binding = position,
          .access = access,
          .scalar_type = type,
          .alignment = std::max({pointer.access_alignment, unseen, 1U}),
          .element_size = element,
          .origin = pointer.origin.empty() ? kernel.name() : pointer.origin.c_str()};
}

// Bytes, since a launch may give any number of them.
DavitBinding WholeSharedBinding(DavitBinding binding, const native::Entry& entry) {
  if (*binding.name == '\0') binding.name = entry.dynamic_shared_name.c_str();
  if (binding.access == 0) binding.access = kEitherAccess;
  if (binding.alignment == 0) binding.alignment = 1;
  if (binding.element_size == 0) {
    binding.element_size = std::max(BytesOfScalar(binding.scalar_type), 1U);
  }
  return binding;
}

class NativePlanner {
 public:
  NativePlanner(const Kernel& kernel, Plan& plan)
      : kernel_(kernel), entry_(kernel.native()->entry()), plan_(plan) {
    for (const native::Parameter& parameter : entry_.parameters) {
      plan.arguments.push_back(
          {.kind = DAVIT_ARGUMENT_PARAMETER, .offset = parameter.offset, .bytes = parameter.bytes});
    }
    const DavitKernel& raw = kernel.raw();
    for (const auto& constant : absl::MakeSpan(raw.specializations, raw.specialization_count)) {
      plan.arguments[constant.id].kind = DAVIT_ARGUMENT_CONSTANT;
    }
    plan.is_native = true;
    std::ranges::copy(entry_.required_threads, plan.workgroup_size);
  }

  void AddReflectedBindings() {
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    for (uint32_t position = 0; position < entry_.parameters.size(); ++position) {
      const native::Parameter& parameter = entry_.parameters[position];
      if (!CouldBePointer(parameter) || parameter.kind == ParameterKind::kValue ||
          plan_.arguments[position].kind == DAVIT_ARGUMENT_CONSTANT) {
        continue;
      }
      DavitBinding binding = BindingOfPointer(kernel_, position);
      binding.input_index = TakesInput(binding.role) ? inputs++ : DAVIT_NONE;
      binding.output_index = GivesOutput(binding.role) ? outputs++ : DAVIT_NONE;
      Bind(position, /*element_is_guessed=*/!parameter.is_declared);
      plan_.Add(binding);
    }
    if (!entry_.uses_dynamic_shared) return;
    plan_.Add(WholeSharedBinding({.role = DAVIT_ROLE_SHARED,
                                  .name = "",
                                  .input_index = DAVIT_NONE,
                                  .output_index = DAVIT_NONE,
                                  .origin = kernel_.name()},
                                 entry_));
  }

  absl::Status AddDraftedBindings(const Draft& draft) {
    for (DavitBinding binding : draft.bindings) {
      if (binding.role == DAVIT_ROLE_SHARED) {
        binding = WholeSharedBinding(binding, entry_);
      } else {
        DAVIT_RETURN_IF_ERROR(At(kernel_.name(), CheckPosition(binding)));
        DAVIT_RETURN_IF_ERROR(Complete(binding));
      }
      DAVIT_RETURN_IF_ERROR(AddIfSound(binding, plan_));
    }
    return absl::OkStatus();
  }

  // They were settled with the source, which tells more than this code does. The code may also be
  // the checker's form of it, in which other accesses show.
  absl::Status AddRelayedBindings(const Draft& draft) {
    for (const DavitBinding& binding : draft.bindings) {
      if (binding.alignment == 0) {
        return Invalid("%s: %s has no alignment; with `arguments`, give a whole plan",
                       kernel_.name(), Describe(binding));
      }
      if (binding.role != DAVIT_ROLE_SHARED) {
        DAVIT_RETURN_IF_ERROR(At(kernel_.name(), CheckPosition(binding)));
        Bind(binding.binding, /*element_is_guessed=*/true);
      }
      DAVIT_RETURN_IF_ERROR(AddIfSound(binding, plan_));
    }
    return absl::OkStatus();
  }

  absl::Status TakeWorkgroupSize(const Draft& draft) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint32_t given = draft.header.workgroup_size[axis];
      uint32_t& size = plan_.workgroup_size[axis];
      if (size == 0) size = given;
      if (given == 0 || given == size) continue;
      return Invalid("%s: the plan's workgroup size is %s, but the kernel's is %s", kernel_.name(),
                     absl::StrJoin(draft.header.workgroup_size, " x "),
                     absl::StrJoin(entry_.required_threads, " x "));
    }
    return absl::OkStatus();
  }

 private:
  void Bind(uint32_t position, bool element_is_guessed) {
    plan_.arguments[position].kind = DAVIT_ARGUMENT_BINDING;
    plan_.arguments[position].source = slot_count_++;
    if (element_is_guessed) plan_.guessed_elements.insert(position);
  }

  absl::Status CheckPosition(const DavitBinding& binding) const {
    if (binding.binding >= entry_.parameters.size()) {
      return Invalid("the plan binds parameter %d, but %s has %s, numbered from 0", binding.binding,
                     entry_.name, Counted(entry_.parameters.size(), "parameter"));
    }
    const native::Parameter& parameter = entry_.parameters[binding.binding];
    const auto refuse = [&](const auto&... reason) {
      return absl::InvalidArgumentError(
          absl::StrCat(NameParameter(binding.binding, parameter.name), " ", reason...));
    };
    if (binding.set != 0 || binding.array_index != 0) {
      return refuse("is bound by its position alone; leave `set` and `array_index` zero");
    }
    if (plan_.arguments[binding.binding].kind == DAVIT_ARGUMENT_CONSTANT) {
      return refuse("is a constant, so it cannot be a binding too");
    }
    if (!CouldBePointer(parameter)) {
      return refuse("is a value of ", Counted(parameter.bytes, "byte"),
                    " and no pointer, so it cannot be a binding");
    }
    if (!MayBeCalled(parameter, binding.name)) {
      return refuse("is named \"", binding.name, "\" in the plan");
    }
    if (binding.role == DAVIT_ROLE_UNIFORM) {
      return refuse("is a pointer, so its role cannot be uniform; make it an input");
    }
    return absl::OkStatus();
  }

  // A declared type may be seen as its parts: a float4, or a struct, as floats.
  static absl::Status CheckDeclaredElement(const DavitBinding& binding,
                                           const DavitBinding& actual) {
    const bool is_typed = actual.scalar_type != DAVIT_TYPE_MIXED;
    if (is_typed && binding.scalar_type != actual.scalar_type) {
      return Invalid("%s has scalar type %d in the plan, but %d in the kernel", Describe(binding),
                     binding.scalar_type, actual.scalar_type);
    }
    const bool is_void = !is_typed && actual.element_size == 1;
    if (is_void || binding.element_size == 0 ||
        (actual.element_size % binding.element_size == 0 &&
         binding.element_size >= BytesOfScalar(binding.scalar_type))) {
      return absl::OkStatus();
    }
    return Invalid("%s has element size %d in the plan, but %d in the kernel", Describe(binding),
                   binding.element_size, actual.element_size);
  }

  absl::Status Complete(DavitBinding& binding) {
    const native::Parameter& pointer = entry_.parameters[binding.binding];
    const DavitBinding actual = BindingOfPointer(kernel_, binding.binding);
    if (*binding.name == '\0') binding.name = actual.name;
    if (binding.origin == kernel_.name()) binding.origin = actual.origin;
    if (binding.access != 0 && (pointer.seen_access & ~binding.access) != 0) {
      return Invalid("%s has access %d in the plan, but %d in the kernel", Describe(binding),
                     binding.access, pointer.seen_access);
    }
    binding.access |= actual.access;
    // The host's word settles a write that is only possible.
    if (binding.role == DAVIT_ROLE_INPUT) binding.access &= DAVIT_ACCESS_READ | pointer.seen_access;

    const bool is_retyped =
        binding.scalar_type != DAVIT_TYPE_MIXED && binding.scalar_type != actual.scalar_type;
    if (binding.scalar_type == DAVIT_TYPE_MIXED) binding.scalar_type = actual.scalar_type;
    if (binding.element_size == 0 && binding.fixed_bytes == 0) {
      binding.element_size = is_retyped && (!pointer.is_declared || actual.element_size == 1)
                                 ? BytesOfScalar(binding.scalar_type)
                                 : actual.element_size;
    }
    if (pointer.is_declared) DAVIT_RETURN_IF_ERROR(CheckDeclaredElement(binding, actual));
    if (binding.alignment == 0) {
      binding.alignment = std::max(actual.alignment, BytesOfScalar(binding.scalar_type));
    } else if (binding.alignment < actual.alignment) {
      return Invalid("%s has alignment %d in the plan, but the kernel needs %d", Describe(binding),
                     binding.alignment, actual.alignment);
    }
    Bind(binding.binding, !pointer.is_declared && binding.element_size == actual.element_size &&
                              binding.element_count == 0 && binding.fixed_bytes == 0);
    return absl::OkStatus();
  }

  const Kernel& kernel_;
  const native::Entry& entry_;
  Plan& plan_;
  uint32_t slot_count_ = 0;
};

bool IsSameArgument(const DavitArgument& one, const DavitArgument& other) {
  return one.kind == other.kind && one.source == other.source && one.offset == other.offset &&
         one.bytes == other.bytes;
}

}  // namespace

absl::Status PlanNativeKernel(const Kernel& kernel, const Draft* draft, Plan& plan) {
  NativePlanner planner(kernel, plan);
  const bool is_relayed = !kernel.relayed_arguments().empty();
  if (draft == nullptr) {
    planner.AddReflectedBindings();
  } else {
    DAVIT_RETURN_IF_ERROR(is_relayed ? planner.AddRelayedBindings(*draft)
                                     : planner.AddDraftedBindings(*draft));
    DAVIT_RETURN_IF_ERROR(planner.TakeWorkgroupSize(*draft));
  }
  DAVIT_RETURN_IF_ERROR(
      At(kernel.name(), PlanNativeValues(kernel.native()->entry(), draft, is_relayed, plan)));
  if (!is_relayed ||
      std::ranges::equal(kernel.relayed_arguments(), plan.arguments, IsSameArgument)) {
    return absl::OkStatus();
  }
  return Invalid("%s: DavitKernel.arguments are not those of this kernel and plan; leave them null",
                 kernel.name());
}

}  // namespace davit::driver
