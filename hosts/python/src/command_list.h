// davit.CommandList and davit.PreparedList, and how a launch gets into one.

#ifndef DAVIT_HOSTS_PYTHON_SRC_COMMAND_LIST_H_
#define DAVIT_HOSTS_PYTHON_SRC_COMMAND_LIST_H_

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "davit/launch.hpp"
#include "hosts/python/src/buffer.h"

namespace davit::python {

namespace nb = nanobind;

// A launch with all its arguments, checked and ready for a queue.
struct RecordedLaunch {
  nb::object kernel;  // Keeps `pipeline` alive.
  DavitPipeline pipeline = nullptr;
  LaunchPlan launch{};
  std::vector<PyBuffer> bindings{};  // By slot. One with no `memory` is empty.
  std::optional<PyBuffer> grid{};    // Of an indirect launch.
};

// `launch` is a davit.Kernel or a davit.Launch, and the rest are as for calling it,
// except that every array is on the device and none is allocated.
RecordedLaunch Record(nb::handle launch, const nb::tuple& positional, const nb::dict& named);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_COMMAND_LIST_H_
