// The parameters of a native kernel that a launch passes by value.

#ifndef DAVIT_DRIVER_API_PLANS_NATIVE_VALUES_H_
#define DAVIT_DRIVER_API_PLANS_NATIVE_VALUES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "driver_api/plans/draft.h"
#include "driver_api/plans/plan.h"
#include "native/contents.h"

namespace davit::driver {

// Lays out and lists those whose entry in `plan.arguments` is still DAVIT_ARGUMENT_PARAMETER.
// `draft` may be null. One that is relayed is believed about what is no pointer.
absl::Status PlanNativeValues(const native::Entry& entry, const Draft* draft, bool is_relayed,
                              Plan& plan);

// Why a native kernel's parameters cannot be `bytes` long. `holder` is "plan" or "launch".
absl::Status WrongValueBytes(const Plan& plan, uint64_t bytes, const char* holder);

// Whether a plan may give it that name. One that a compiler numbered may have any.
bool MayBeCalled(const native::Parameter& parameter, absl::string_view name);

// Its `scalar_type` as plans have it: a bool is a byte.
uint32_t StoredType(const native::Parameter& parameter);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_PLANS_NATIVE_VALUES_H_
