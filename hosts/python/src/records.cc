#include "hosts/python/src/records.h"

#include "hosts/python/src/plan.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

const char* NameOfDeviceKind(DeviceKind kind) {
  if (kind == DeviceKind::kCpu) return "cpu";
  return kind == DeviceKind::kGpu ? "gpu" : "other";
}

nb::object MatrixShapeObject(const MatrixShape& shape) {
  return Fields()
      .Set("m", shape.m)
      .Set("n", shape.n)
      .Set("k", shape.k)
      .Set("a_dtype", ScalarTypeObject(shape.a_type))
      .Set("b_dtype", ScalarTypeObject(shape.b_type))
      .Set("c_dtype", ScalarTypeObject(shape.c_type))
      .Set("result_dtype", ScalarTypeObject(shape.result_type))
      .Set("saturating", nb::bool_(shape.saturating))
      .Make("MatrixShape");
}

nb::object SiteObject(const CheckSite& site) {
  return Fields()
      .Set("file", site.file)
      .Set("line", site.line)
      .Set("source", site.source)
      .Set("instruction", site.instruction)
      .Set("action", site.action)
      .Set("workgroup", TupleOf(site.workgroup, std::identity()))
      .Set("invocation", TupleOf(site.invocation, std::identity()))
      .Make("CheckSite");
}

nb::object LintFindingObject(const Finding& finding) {
  return Fields()
      .Set("lint", finding.lint)
      .Set("level", name_of(finding.level))
      .Set("origin", finding.origin)
      .Set("message", finding.message)
      .Make("LintFinding");
}

}  // namespace

nb::dict CountersObject(const Counters& counters) {
  nb::dict all;
  for (const auto& [name, value] : counters) all[Text(name)] = value;
  return all;
}

nb::object DeviceInfoObject(const Backend& backend, const DeviceInfo& info) {
  return Fields()
      .Set("backend", backend.info().name)
      .Set("ordinal", info.ordinal)
      .Set("kind", NameOfDeviceKind(info.kind))
      .Set("name", info.name)
      .Set("architecture", info.architecture)
      .Set("driver", info.driver)
      .Set("capabilities", nb::frozenset(TupleOf(info.capabilities, Text)))
      .Set("compute_units", info.compute_units)
      .Set("memory_bytes", info.memory_bytes)
      .Set("timestamp_period_ns", nb::float_(info.timestamp_period_ns))
      .Set("max_buffer_bytes", info.max_buffer_bytes)
      .Set("max_shared_bytes", info.max_shared_bytes)
      .Set("max_grid", TupleOf(info.max_grid, std::identity()))
      .Set("max_workgroup_size", TupleOf(info.max_workgroup_size, std::identity()))
      .Set("max_workgroup_invocations", info.max_workgroup_invocations)
      .Set("max_parameter_bytes", info.max_parameter_bytes)
      .Set("max_bindings", info.max_bindings)
      .Set("subgroup_size", info.subgroup_size)
      .Set("min_binding_alignment", info.min_binding_alignment)
      .Set("max_queue_priority", info.max_queue_priority)
      .Set("attributes", CountersObject(info.attributes))
      .Set("uuid", info.uuid)
      .Set("pci_address", info.pci_address)
      .Set("ptx_target", info.ptx_target)
      .Set("matrix_shapes", TupleOf(info.matrix_shapes, MatrixShapeObject))
      .Make("DeviceInfo");
}

nb::object FindingObject(const CheckFinding& finding) {
  return Fields()
      .Set("kind", finding.kind)
      .Set("kernel", finding.kernel)
      .Set("message", finding.message)
      .Set("space", finding.space)
      .Set("variable", finding.variable)
      .Set("index", finding.index ? nb::cast(*finding.index) : nb::none())
      .Set("count", finding.count)
      .Set("sites", TupleOf(finding.sites, SiteObject))
      .Set("text", finding.text)
      .Make("CheckFinding");
}

nb::object ReportObject(const Report& report) {
  return Fields()
      .Set("architecture", report.architecture)
      .Set("registers", report.registers)
      .Set("static_shared_bytes", report.static_shared_bytes)
      .Set("local_bytes", report.local_bytes)
      .Set("spill_store_bytes", report.spill_store_bytes)
      .Set("spill_load_bytes", report.spill_load_bytes)
      .Set("occupancy", nb::float_(report.occupancy))
      .Set("workgroup_invocations", report.workgroup_invocations)
      .Set("workgroups_per_compute_unit", report.workgroups_per_compute_unit)
      .Set("occupancy_limit", report.occupancy_limit)
      .Set("findings", TupleOf(report.findings, LintFindingObject))
      .Make("Report");
}

}  // namespace davit::python
