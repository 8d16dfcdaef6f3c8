// The C++ side of davit.Backend, and of the disk cache.

#include "davit/backend.hpp"

#include <string>

#include "davit/disk_cache.hpp"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/program.h"
#include "hosts/python/src/records.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

Backend OpenBackend(nb::handle name) {
  const std::string text = StringFrom(name, "backend");
  return WithoutGil([&] { return Backend::open(text); });
}

nb::dict ListBackends() {
  nb::dict paths;
  for (const InstalledBackend& each : Backend::list()) paths[Text(each.name)] = Text(each.path);
  return paths;
}

nb::tuple DescribeBackend(const Backend& backend) {
  const BackendInfo& info = backend.info();
  return nb::make_tuple(Text(info.name), Text(info.version), Text(info.path), Text(info.choice));
}

nb::list DevicesOfBackend(const Backend& backend) {
  nb::list all;
  const uint32_t count = WithoutGil([&] { return backend.device_count(); });
  for (uint32_t ordinal = 0; ordinal < count; ++ordinal) {
    all.append(DeviceInfoObject(backend, WithoutGil([&] { return backend.device_info(ordinal); })));
  }
  return all;
}

nb::bytes CompileRecipe(const Backend& backend, nb::handle given, nb::handle architecture,
                        nb::handle emit) {
  const Recipe recipe(given);
  const CompileTarget target{StringFrom(emit, "emit"), StringFrom(architecture, "architecture")};
  const std::string code =
      WithoutGil([&] { return backend.compile(recipe.program, target, recipe.options); });
  return nb::bytes(code.data(), code.size());
}

nb::object ReportOnRecipe(const Backend& backend, nb::handle given, nb::handle architecture,
                          const nb::dict& lints, nb::handle invocations, nb::handle shared_bytes) {
  const Recipe recipe(given);
  ReportOptions wanted{.architecture = StringFrom(architecture, "architecture"),
                       .workgroup_invocations = Whole32From(invocations, "workgroup_invocations"),
                       .shared_bytes = WholeFrom(shared_bytes, "shared_bytes")};
  for (const auto& [name, level] : lints) {
    wanted.lints.push_back({StringFrom(name, "a lint"), LintLevel{nb::cast<uint32_t>(level)}});
  }
  try {
    return ReportObject(
        WithoutGil([&] { return backend.report(recipe.program, wanted, recipe.options); }));
  } catch (const LintError& error) {
    Raise(Imported("davit", "LintError")(Text(error.what()), ReportObject(error.report())));
  }
}

void WarmWithRecipe(const Backend& backend, nb::handle given, nb::handle architecture) {
  const Recipe recipe(given);
  const std::string target = StringFrom(architecture, "architecture");
  WithoutGil([&] { warm_disk_cache(backend, recipe.program, target, recipe.options); });
}

nb::tuple DescribeDiskCache() {
  const DiskCacheInfo info = WithoutGil(disk_cache_info);
  return nb::make_tuple(Text(info.folder.string()), info.budget_bytes, info.entries, info.bytes);
}

}  // namespace

void DefineBackends(nb::module_& module) {
  nb::class_<Backend>(module, "Backend", nb::is_final())
      .def("describe", DescribeBackend)
      .def("devices", DevicesOfBackend)
      .def("compile", CompileRecipe, nb::arg("recipe"), nb::arg("architecture"),
           nb::arg("emit").none())
      .def("report", ReportOnRecipe, nb::arg("recipe"), nb::arg("architecture"), nb::arg("lints"),
           nb::arg("invocations"), nb::arg("shared_bytes").none())
      .def("warm", WarmWithRecipe);
  module.def("open_backend", OpenBackend);
  module.def("list_backends", ListBackends);
  module.def("describe_disk_cache", DescribeDiskCache);
  module.def("clear_disk_cache", [] { WithoutGil(clear_disk_cache); });
  module.def("program_counters", [] { return CountersObject(program_counters()); });
}

}  // namespace davit::python
