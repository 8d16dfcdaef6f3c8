#include "hosts/python/src/call/array.h"

#include <nanobind/stl/optional.h>

#include <memory>
#include <optional>
#include <utility>

#include "hosts/python/src/call/dlpack.h"
#include "hosts/python/src/call/loans.h"
#include "hosts/python/src/device.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/queue.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// What the consumer of a capsule holds.
template <typename Managed>
struct Exported {
  static void Delete(Managed* self) { ReleaseWithGil(Release, self->context); }

  // A consumer lets go as soon as it has queued its last use, which has then yet to run.
  static void Release(void* context) {
    const std::unique_ptr<Exported> self(static_cast<Exported*>(context));
    if (!self->consumer) return;
    const nb::error_scope pending;
    try {
      Loans::Get().Add(self->consumer->End(), {.array = self->array, .bytes = self->bytes});
      Loans::Get().WakeCollector();
    } catch (const std::exception&) {
      return;  // A device that is lost uses no memory.
    }
  }

  // A consumer renames the capsule that it takes.
  static void DeleteUntaken(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::kCapsule) == 0) return;
    Delete(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kCapsule)));
  }

  Managed managed;
  nb::object array;
  uint64_t bytes = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  std::shared_ptr<Lane> consumer;
};

template <typename Managed>
nb::object CapsuleOf(nb::handle object, Managed managed, std::shared_ptr<Lane> consumer) {
  const auto& array = nb::cast<const PyArray&>(object);
  auto exported = std::make_unique<Exported<Managed>>(
      Exported<Managed>{managed, nb::borrow(object), array.buffer.size, array.shape, array.shape,
                        std::move(consumer)});
  int64_t stride = 1;
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    exported->strides[axis] = std::exchange(stride, stride * array.shape[axis]);
  }
  exported->managed.tensor.shape = exported->shape.data();
  exported->managed.tensor.strides = exported->strides.data();
  exported->managed.context = exported.get();
  exported->managed.deleter = Exported<Managed>::Delete;
  PyObject* capsule =
      PyCapsule_New(&exported->managed, Managed::kCapsule, Exported<Managed>::DeleteUntaken);
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = exported.release();
  return nb::steal(capsule);
}

nb::object ExportArray(nb::handle object, int32_t device_type, int32_t device_id, bool is_versioned,
                       bool is_copy, const PyQueue* consumer) {
  const auto& array = nb::cast<const PyArray&>(object);
  if (array.type.code >= ItemType::kOther || array.type.bits != 8 * array.item_bytes) {
    Raise(PyExc_BufferError, "DLPack has no type for this array's dtype; export a view() of it");
  }
  const uint64_t address = array.buffer.memory->buffer.address() + array.buffer.offset;
  dlpack::Tensor tensor;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  tensor.data = array.buffer.size == 0 ? nullptr : reinterpret_cast<void*>(address);
  tensor.device = {.device_type = device_type, .device_id = device_id};
  tensor.ndim = static_cast<int32_t>(array.shape.size());
  tensor.dtype = {.code = array.type.code, .bits = array.type.bits, .lanes = 1};
  const std::shared_ptr<Lane> lane = consumer == nullptr ? nullptr : consumer->lane;
  if (!is_versioned) return CapsuleOf(object, dlpack::Legacy{.tensor = tensor}, lane);
  const uint64_t flags = is_copy ? dlpack::kIsCopied : 0;
  return CapsuleOf(object, dlpack::Versioned{.version = {}, .flags = flags, .tensor = tensor},
                   lane);
}

void ConstructArray(PyArray* self, const PyBuffer& buffer, const nb::tuple& shape,
                    nb::handle dtype) {
  PyArray array = {
      buffer, {}, ItemType::OfDtype(dtype), nb::cast<uint64_t>(dtype.attr("itemsize"))};
  for (const nb::handle length : shape) array.shape.push_back(nb::cast<int64_t>(length));
  buffer.memory->is_ordered = true;
  std::construct_at(self, std::move(array));
}

PyQueue HomeOfArray(const PyArray& array) {
  auto& device = nb::cast<PyDevice&>(array.buffer.device);
  const std::shared_ptr<Lane>& last = array.buffer.memory->last_use.lane;
  return {array.buffer.device, device.interop().IsForeign(last) ? last : device.default_lane()};
}

void ClaimArray(const PyArray& array, const PyQueue& queue) {
  Allocation* const memory = array.buffer.memory.get();
  if (memory->last_use.lane == queue.lane) return;
  OnDevice(queue.device, [&] { queue.lane->Submit({}, {&memory, 1}); });
}

}  // namespace

void DefineArrays(nb::module_& module) {
  nb::class_<PyArray>(module, "Array")
      .def("__init__", ConstructArray)
      .def_prop_ro(
          "buffer", [](const PyArray& array) { return array.buffer; }, "Its memory, as a `Buffer`.")
      .def("_home", HomeOfArray, "The queue of a call that is given only this array.")
      .def("_claim", ClaimArray, "Orders the queue's later work after the array's last.")
      .def("_export", ExportArray, nb::arg("device_type"), nb::arg("device_id"),
           nb::arg("is_versioned"), nb::arg("is_copy"), nb::arg("consumer").none());
}

}  // namespace davit::python
