#include "hosts/python/src/call/signature.h"

#include <algorithm>

#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

Slot SlotFor(const Binding& binding, bool is_native, bool is_guessed, const DeviceInfo& info) {
  Slot slot = {.binding = binding, .type = ItemType::Of(binding.scalar_type), .dtype = {}};
  slot.is_guessed = is_guessed;
  if (is_guessed) slot.type = {};
  slot.is_written = gives_output(binding.role) || binding.writes;
  const bool is_unused = !is_native && !binding.reads && !binding.writes;
  const bool starts_as_zeros =
      binding.role == Role::kOutput || (binding.role == Role::kInputOutput && !slot.has_elements());
  slot.is_optional = starts_as_zeros || (is_unused && binding.role != Role::kInputOutput);
  slot.alignment = std::max({binding.alignment, info.min_binding_alignment, 1U});
  const ScalarType held =
      binding.scalar_type == ScalarType::kMixed ? ScalarType::kUint8 : binding.scalar_type;
  slot.dtype = Imported("numpy", "dtype")(Text(name_of(held)));
  slot.dtype_bytes = size_of(held);
  return slot;
}

}  // namespace

Signature::Signature(nb::handle given)
    : description(nb::borrow(given)),
      device_object(given.attr("device")),
      device(nb::cast<PyDevice*>(device_object)),
      pipeline(nb::cast<const Pipeline*>(given.attr("pipeline"))),
      name(StringFrom(given.attr("name"), "the kernel's name")),
      is_native(nb::cast<bool>(given.attr("is_native"))),
      cuda_ordinal(nb::cast<int32_t>(given.attr("cuda_ordinal"))),
      array_type(Imported("davit._array", "Array")),
      host_empty(Imported("numpy", "empty")),
      host_zeros(Imported("numpy", "zeros")),
      indices_(nb::cast<nb::dict>(given.attr("indices"))),
      host_pipelines_{given.attr("pipeline")} {
  const nb::object guessed = given.attr("guessed");
  for (const Binding& binding : pipeline->plan().bindings) {
    if (binding.role == Role::kShared) continue;
    const bool is_guessed = nb::cast<bool>(guessed[slots.size()]);
    slots.push_back(SlotFor(binding, is_native, is_guessed, device->raw().info()));
    if (slots.back().is_written) written.push_back(slots.size() - 1);
  }
  for (const nb::handle label : given.attr("labels")) labels.push_back(nb::borrow(label));
  for (const nb::handle index : given.attr("positions")) {
    positions.push_back(nb::cast<size_t>(index));
  }
}

size_t Signature::LookUp(PyObject* keyword) const {
  PyObject* const found = PyDict_GetItem(indices_.ptr(), keyword);
  return found == nullptr ? argument_count() : nb::cast<size_t>(nb::handle(found));
}

const Pipeline& Signature::HostPipeline(bool keeps, bool is_uncached) {
  if (!keeps && !is_uncached) return *pipeline;
  nb::object& variant = host_pipelines_.at((keeps ? 1U : 0U) + (is_uncached ? 2U : 0U));
  if (!variant.is_valid()) {
    nb::object made = description.attr("variant")(keeps, is_uncached);
    if (!variant.is_valid()) variant = std::move(made);  // Another thread may have been quicker.
  }
  return nb::cast<const Pipeline&>(variant);
}

}  // namespace davit::python
