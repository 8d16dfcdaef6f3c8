#include "hosts/python/src/module.h"

#include "davit/davit.h"

NB_MODULE(_core, module) {
  namespace python = davit::python;
  // Work in flight and daemon threads rightly hold objects past the interpreter's end.
  nanobind::set_leak_warnings(false);
  module.doc() = "The compiled part of davit. Import its names from the package.";
  module.attr("version") = davit_version();
  python::DefineInterpreter(module);
  python::DefineErrors(module);
  python::DefinePlans(module);
  python::DefinePrograms(module);
  python::DefineBackends(module);
  python::DefineDevices(module);
  python::DefineBuffers(module);
  python::DefineQueues(module);
  python::DefineCommandLists(module);
  python::DefineArrays(module);
  python::DefineLaunches(module);
}
