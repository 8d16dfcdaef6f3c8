// What libdavit tells of backends, devices and kernels, as the package's data classes.

#ifndef DAVIT_HOSTS_PYTHON_SRC_RECORDS_H_
#define DAVIT_HOSTS_PYTHON_SRC_RECORDS_H_

#include <nanobind/nanobind.h>

#include "davit/backend.hpp"
#include "davit/check.hpp"
#include "davit/report.hpp"

namespace davit::python {

namespace nb = nanobind;

nb::dict CountersObject(const Counters& counters);
nb::object DeviceInfoObject(const Backend& backend, const DeviceInfo& info);
nb::object FindingObject(const CheckFinding& finding);
nb::object ReportObject(const Report& report);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_RECORDS_H_
