// The C++ side of davit.Array, which is a Python subclass of it.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_ARRAY_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_ARRAY_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <vector>

#include "hosts/python/src/buffer.h"
#include "hosts/python/src/call/item_type.h"

namespace davit::python {

// C-contiguous, and exactly as long as its buffer.
struct PyArray {
  PyBuffer buffer;
  std::vector<int64_t> shape;
  ItemType type;
  uint64_t item_bytes = 0;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_ARRAY_H_
