// davit.Buffer: a range of an allocation.

#ifndef DAVIT_HOSTS_PYTHON_SRC_BUFFER_H_
#define DAVIT_HOSTS_PYTHON_SRC_BUFFER_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>

#include "davit/buffer.hpp"
#include "hosts/python/src/lane.h"

namespace davit::python {

namespace nb = nanobind;

struct PyBuffer {
  static PyBuffer Whole(nb::object device, Buffer buffer, bool is_ordered = false);

  BufferRange range() const { return memory->buffer.range(offset, size); }

  nb::object device;  // A davit.Device.
  std::shared_ptr<Allocation> memory;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Takes a davit.Buffer, or a davit.Array by its `buffer`.
PyBuffer BufferFrom(nb::handle object, const char* what);

// "device", "host" or "managed".
Memory MemoryFrom(nb::handle name);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_BUFFER_H_
