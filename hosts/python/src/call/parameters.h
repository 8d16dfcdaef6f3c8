// Python's values, as the bytes of a kernel's parameters.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_PARAMETERS_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_PARAMETERS_H_

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "davit/plan.hpp"

namespace davit::python {

namespace nb = nanobind;

// Why an argument is refused.
struct Refusal {
  PyObject* type;
  std::string reason;  // Follows the argument's name: "takes a number, not str".
};

// `packed` has the plan's `parameter_bytes`.
std::optional<Refusal> PackParameter(const Parameter& parameter, nb::handle value,
                                     std::span<std::byte> packed);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_PARAMETERS_H_
