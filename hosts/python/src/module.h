// The parts of davit._core. Each adds its classes and functions to the module.

#ifndef DAVIT_HOSTS_PYTHON_SRC_MODULE_H_
#define DAVIT_HOSTS_PYTHON_SRC_MODULE_H_

#include <nanobind/nanobind.h>

namespace davit::python {

namespace nb = nanobind;

void DefineInterpreter(nb::module_& module);
void DefineErrors(nb::module_& module);
void DefinePlans(nb::module_& module);
void DefinePrograms(nb::module_& module);
void DefineBackends(nb::module_& module);
void DefineDevices(nb::module_& module);
void DefineBuffers(nb::module_& module);
void DefineQueues(nb::module_& module);
void DefineCommandLists(nb::module_& module);
void DefineArrays(nb::module_& module);
void DefineLaunches(nb::module_& module);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_MODULE_H_
