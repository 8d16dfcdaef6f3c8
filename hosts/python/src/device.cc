#include "hosts/python/src/device.h"

#include <vector>

#include "hosts/python/src/buffer.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/program.h"
#include "hosts/python/src/records.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// `check` is a davit.Check or None.
void ConstructDevice(PyDevice* self, const Backend& backend, nb::handle ordinal, nb::handle check,
                     nb::handle pipeline_cache_entries, nb::handle output_cache_bytes) {
  DeviceOptions options{
      .pipeline_cache_entries = WholeFrom(pipeline_cache_entries, "pipeline_cache_entries"),
      .output_cache_bytes = WholeFrom(output_cache_bytes, "output_cache_bytes")};
  if (!ordinal.is_none()) {
    options.ordinal =
        static_cast<uint32_t>(WholeFrom(ordinal, "ordinal", DAVIT_DEFAULT_DEVICE - 1));
  }
  if (!check.is_none()) {
    const nb::object steps = check.attr("steps");
    options.check = {.ignored = StringsFrom(check.attr("ignore"), "ignore"),
                     .step_budget = steps.is_none() ? 0 : WholeFrom(steps, "steps")};
  }
  std::construct_at(self, WithoutGil([&] { return Device::open(backend, options); }));
}

Pipeline CreatePipelineOn(const PyDevice& device, nb::handle given) {
  const Recipe recipe(given);
  return WithoutGil([&] { return device.raw().create_pipeline(recipe.program, recipe.options); });
}

PyBuffer CreateBufferOn(nb::handle_t<PyDevice> device, nb::handle nbytes, nb::handle memory) {
  const Device& raw = nb::cast<const PyDevice&>(device).raw();
  const uint64_t bytes = WholeFrom(nbytes, "nbytes");
  const Memory kind = MemoryFrom(memory);
  return PyBuffer::Whole(nb::borrow(device),
                         WithoutGil([&] { return raw.create_buffer(bytes, kind); }));
}

PyBuffer ImportBufferOn(nb::handle_t<PyDevice> device, nb::handle address, nb::handle nbytes,
                        nb::handle memory, nb::object owner) {
  const Device& raw = nb::cast<const PyDevice&>(device).raw();
  return PyBuffer::Whole(
      nb::borrow(device),
      raw.import_buffer(WholeFrom(address, "address"), WholeFrom(nbytes, "nbytes"),
                        MemoryFrom(memory), Share(std::move(owner))));
}

nb::object BudgetOfDevice(const PyDevice& device) {
  const MemoryBudget budget = WithoutGil([&] { return device.raw().budget(); });
  return Fields()
      .Set("total_bytes", budget.total_bytes)
      .Set("available_bytes", budget.available_bytes)
      .Set("used_bytes", budget.used_bytes)
      .Set("idle_bytes", budget.idle_bytes)
      .Make("MemoryBudget");
}

nb::dict CountersOfDevice(const PyDevice& device) {
  return CountersObject(WithoutGil([&] { return device.raw().counters(); }));
}

nb::tuple FindingsOfDevice(const PyDevice& device) {
  return TupleOf(WithoutGil([&] { return device.raw().take_findings(); }), FindingObject);
}

}  // namespace

std::shared_ptr<Lane> PyDevice::default_lane() {
  if (!default_lane_ || default_lane_->has_failed()) {
    default_lane_ = std::make_shared<Lane>(raw_, QueueOptions{});
  }
  return default_lane_;
}

void DefineDevices(nb::module_& module) {
  nb::class_<PyDevice>(module, "Device")
      .def("__init__", ConstructDevice, nb::arg("backend"), nb::arg("ordinal").none(),
           nb::arg("check").none(), nb::arg("pipeline_cache_entries"),
           nb::arg("output_cache_bytes"))
      .def("_describe",
           [](const PyDevice& device) {
             return DeviceInfoObject(device.raw().backend(), device.raw().info());
           })
      .def("_create_pipeline", CreatePipelineOn)
      .def("_create_buffer", CreateBufferOn, nb::arg("nbytes").none(), nb::arg("memory").none())
      .def("_import_buffer", ImportBufferOn, nb::arg("address").none(), nb::arg("nbytes").none(),
           nb::arg("memory").none(), nb::arg("owner").none())
      .def("_budget", BudgetOfDevice)
      .def("_trim", [](const PyDevice& device) { WithoutGil([&] { device.raw().trim(); }); })
      .def("_counters", CountersOfDevice)
      .def("_take_findings", FindingsOfDevice);
}

}  // namespace davit::python
