// What a device that checks is asked for, and what it finds. See davit/abi_check.h for each field.

#ifndef DAVIT_BACKENDS_COMMON_CHECK_H_
#define DAVIT_BACKENDS_COMMON_CHECK_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/check_finding.h"  // IWYU pragma: export

namespace davit::backend {

struct CheckOptions {
  std::vector<std::string> ignored;  // The backend refuses a kind that it lacks.
  uint64_t step_budget = 0;          // Zero takes the default.
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_CHECK_H_
