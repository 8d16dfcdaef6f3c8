// What a kernel takes, in tables that are made once.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_SIGNATURE_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_SIGNATURE_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "davit/pipeline.hpp"
#include "hosts/python/src/call/item_type.h"
#include "hosts/python/src/device.h"

namespace davit::python {

namespace nb = nanobind;

// A binding that takes an array.
struct Slot {
  bool has_elements() const { return binding.element_size != 0; }
  // Its elements are vectors, matrices or structs.
  bool has_parts() const { return !is_guessed && binding.element_size > dtype_bytes; }

  Binding binding;
  ItemType type;            // kOther takes any.
  bool is_guessed = false;  // The kernel does not declare its type or the size of its elements.
  bool is_written = false;
  bool is_optional = false;
  uint64_t alignment = 1;  // On the device.
  nb::object dtype;        // Of an array that is allocated for it.
  uint64_t dtype_bytes = 1;
};

// An argument's index is that of its slot, or the number of slots plus that of its parameter.
class Signature {
 public:
  // `description` is a davit._signature.Description.
  explicit Signature(nb::handle given);

  size_t argument_count() const { return labels.size(); }
  // argument_count() if there is none. A keyword in the source is interned, so its address tells
  // it.
  size_t IndexOf(PyObject* keyword) const {
    for (size_t index = 0; index < labels.size(); ++index) {
      if (labels[index].ptr() == keyword) return index;
    }
    return LookUp(keyword);
  }

  // The pipeline for `dispatch`. One that `keeps` takes every output's old contents as an input.
  const Pipeline& HostPipeline(bool keeps, bool is_uncached);

  nb::object description;
  nb::object device_object;
  PyDevice* device;
  const Pipeline* pipeline;
  std::string name;
  bool is_native;
  int32_t cuda_ordinal;  // Negative for any other device.
  std::vector<Slot> slots;
  std::vector<nb::object> labels;  // Interned, by index.
  std::vector<size_t> positions;   // The indices of a native kernel's arguments, in its own order.
  std::vector<size_t> written;     // The slots whose arrays the kernel writes.
  // What makes outputs.
  nb::object array_type;
  nb::object host_empty;
  nb::object host_zeros;

 private:
  size_t LookUp(PyObject* keyword) const;

  nb::dict indices_;  // By label and by alias.
  std::array<nb::object, 4> host_pipelines_;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_SIGNATURE_H_
