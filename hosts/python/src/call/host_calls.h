// Calls whose arrays are in host memory, which go through `dispatch` together.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_HOST_CALLS_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_HOST_CALLS_H_

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "hosts/python/src/call/call.h"

namespace davit::python {

// Runs checked calls of one `launcher`, the object of a Launcher. If Ctrl-C ends the wait, this
// takes the calls; the dispatch then goes on, but writes to no array that the caller has.
void RunOnHost(nb::handle launcher, std::vector<std::unique_ptr<Call>>& calls);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_HOST_CALLS_H_
