// Making a kernel's plan: by reflection, or by checking and completing a hand-written one.

#ifndef DAVIT_DRIVER_API_PLANS_PLANNER_H_
#define DAVIT_DRIVER_API_PLANS_PLANNER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "davit/abi_plan.h"
#include "driver_api/plans/kernel.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {

// `draft` may be null.
absl::StatusOr<std::unique_ptr<Plan>> MakePlan(const Kernel& kernel, const DavitBindingPlan* draft);

// The workgroup memory that no launch sizes. Zero for a kernel that cannot be reflected.
uint64_t StaticSharedBytes(const Kernel& kernel, const Plan& plan);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_PLANS_PLANNER_H_
