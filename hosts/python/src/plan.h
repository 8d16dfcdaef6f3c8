// Between davit::BindingPlan and davit.Plan, which is written in Python.

#ifndef DAVIT_HOSTS_PYTHON_SRC_PLAN_H_
#define DAVIT_HOSTS_PYTHON_SRC_PLAN_H_

#include <nanobind/nanobind.h>

#include "davit/plan.hpp"

namespace davit::python {

namespace nb = nanobind;

nb::object PlanObject(const BindingPlan& plan);
BindingPlan PlanFrom(nb::handle plan);

// A str or an int.
Key KeyFrom(nb::handle key);

// "float32"; None for kMixed.
nb::object ScalarTypeObject(ScalarType type);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_PLAN_H_
