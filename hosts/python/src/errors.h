// Exceptions. A davit::Error that leaves a bound function becomes a davit.Error.

#ifndef DAVIT_HOSTS_PYTHON_SRC_ERRORS_H_
#define DAVIT_HOSTS_PYTHON_SRC_ERRORS_H_

#include <nanobind/nanobind.h>

#include <string>

#include "davit/error.hpp"

namespace davit::python {

namespace nb = nanobind;

// These need the GIL, and throw nb::python_error.
[[noreturn]] void Raise(PyObject* type, const std::string& message);
[[noreturn]] void Raise(nb::handle exception);
// For the failure of work on `device`, a davit.Device: a fault that its checker has found becomes
// a davit.CheckError with the findings.
[[noreturn]] void RaiseFailure(nb::handle device, const Error& error);

// "numpy.ndarray", "int".
std::string TypeName(nb::handle object);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_ERRORS_H_
