#include "hosts/python/src/buffer.h"

#include <array>
#include <string>
#include <utility>

#include "hosts/python/src/errors.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/queue.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

constexpr std::array<const char*, 3> kMemoryNames = {"device", "host", "managed"};

const char* MemoryNameOf(const PyBuffer& buffer) {
  return kMemoryNames.at(static_cast<size_t>(buffer.memory->buffer.memory()));
}

// Unlike a list's, a slice that leaves the buffer is an error: a shorter range would hide a fault.
uint64_t SliceBound(nb::handle bound, uint64_t size, uint64_t absent) {
  if (bound.is_none()) return absent;
  const Py_ssize_t index = PyNumber_AsSsize_t(bound.ptr(), PyExc_IndexError);
  if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  const uint64_t place = static_cast<uint64_t>(index) + (index < 0 ? size : 0);
  if (place <= size) return place;
  Raise(PyExc_IndexError, "byte " + std::to_string(index) + " is outside a buffer of " +
                              std::to_string(size) + " bytes");
}

PyBuffer SliceBuffer(const PyBuffer& whole, nb::handle slice) {
  if (!nb::isinstance<nb::slice>(slice) || !slice.attr("step").is_none()) {
    Raise(PyExc_TypeError, "a buffer takes a slice of bytes with no step, such as buffer[16:32]");
  }
  const uint64_t start = SliceBound(slice.attr("start"), whole.size, 0);
  const uint64_t stop = SliceBound(slice.attr("stop"), whole.size, whole.size);
  if (stop < start) Raise(PyExc_IndexError, "the slice of the buffer stops before it starts");
  return {whole.device, whole.memory, whole.offset + start, stop - start};
}

// What a memoryview of a buffer keeps alive.
struct HostWindow {
  static int Export(PyObject* self, Py_buffer* view, int flags) {
    const std::span<std::byte> bytes = nb::inst_ptr<HostWindow>(self)->bytes;
    return PyBuffer_FillInfo(view, self, bytes.data(), static_cast<Py_ssize_t>(bytes.size()),
                             /*readonly=*/0, flags);
  }

  std::shared_ptr<Allocation> memory;
  std::span<std::byte> bytes;
};

nb::object HostViewOf(const PyBuffer& buffer) {
  if (buffer.memory->buffer.memory() == Memory::kDevice) {
    Raise(PyExc_ValueError,
          "the buffer is in device memory; use Queue.read, or make it with memory=\"host\" or "
          "\"managed\"");
  }
  OnDevice(buffer.device, [&] { buffer.memory->last_use.Wait(); });
  const auto bytes = buffer.memory->buffer.host<std::byte>().subspan(buffer.offset, buffer.size);
  return nb::handle(reinterpret_cast<PyObject*>(&PyMemoryView_Type))(
      HostWindow{buffer.memory, bytes});
}

nb::object AddressOfBuffer(const PyBuffer& buffer) {
  const uint64_t start = buffer.memory->buffer.address();
  return start == 0 ? nb::none() : nb::cast(start + buffer.offset);
}

}  // namespace

PyBuffer PyBuffer::Whole(nb::object device, Buffer buffer, bool is_ordered) {
  const uint64_t size = buffer.size();
  return {std::move(device), std::make_shared<Allocation>(std::move(buffer), is_ordered), 0, size};
}

PyBuffer BufferFrom(nb::handle object, const char* what) {
  if (nb::isinstance<PyBuffer>(object)) return nb::cast<const PyBuffer&>(object);
  const nb::object inner = nb::getattr(object, "buffer", nb::none());
  if (nb::isinstance<PyBuffer>(inner)) return nb::cast<const PyBuffer&>(inner);
  Raise(PyExc_TypeError,
        std::string(what) + " must be a davit.Buffer or a davit.Array, not " + TypeName(object));
}

Memory MemoryFrom(nb::handle name) {
  const std::string given = StringFrom(name, "memory");
  for (uint32_t index = 0; index < kMemoryNames.size(); ++index) {
    if (given == kMemoryNames[index]) return Memory{index};
  }
  Raise(PyExc_ValueError, "memory must be 'device', 'host' or 'managed', not '" + given + "'");
}

void DefineBuffers(nb::module_& module) {
  static PyType_Slot window_slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(HostWindow::Export)}, {0, nullptr}};
  const nb::class_<HostWindow> window(module, "_HostWindow", nb::type_slots(window_slots));

  nb::class_<PyBuffer>(module, "Buffer", nb::is_final(), nb::is_weak_referenceable(),
                       "Bytes that kernels use in place, from `Device.buffer`.\n\n"
                       "It may be dropped at any time: work that uses it keeps its memory.")
      .def_ro("device", &PyBuffer::device, "The device that it belongs to.")
      .def_ro("nbytes", &PyBuffer::size, "Its size in bytes.")
      .def_prop_ro("memory", MemoryNameOf, "Its kind: 'device', 'host' or 'managed'.")
      .def_prop_ro("address", AddressOfBuffer,
                   "Where the device finds it, such as a CUdeviceptr; None if it has no address.")
      .def("host", HostViewOf,
           "Waits for the last work that was given it, and returns its bytes with no copy.\n\n"
           "Only for host and managed memory. The view keeps the memory alive.")
      .def("__getitem__", SliceBuffer, "Part of the same memory, counted in bytes.")
      .def("__repr__", [](const PyBuffer& buffer) {
        return Text("<davit.Buffer of " + std::to_string(buffer.size) + " bytes in " +
                    MemoryNameOf(buffer) + " memory>");
      });
  module.def(
      "buffer_of",
      [](nb::handle object, const nb::str& what) { return BufferFrom(object, what.c_str()); },
      nb::arg("object").none(), nb::arg("what"));
}

}  // namespace davit::python
