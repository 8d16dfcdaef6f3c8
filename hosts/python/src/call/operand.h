// One array of a call, whichever library made it.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_OPERAND_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_OPERAND_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "hosts/python/src/buffer.h"
#include "hosts/python/src/call/dlpack.h"
#include "hosts/python/src/call/item_type.h"
#include "hosts/python/src/call/producer.h"

namespace davit::python {

// All that the checks of a call read of an array, and all that its extent depends on.
struct Layout {
  enum class Place : uint8_t {
    kAbsent,
    kNull,  // None, for a native kernel's pointer.
    kHost,
    kDavit,      // A davit.Array or a davit.Buffer.
    kCuda,       // Another library's.
    kElsewhere,  // On a kind of device that Davit cannot reach.
  };

  bool operator==(const Layout&) const = default;

  bool is_on_device() const { return place == Place::kDavit || place == Place::kCuda; }
  uint64_t items() const { return item_bytes == 0 ? 0 : bytes / item_bytes; }

  Place place = Place::kAbsent;
  bool is_deferred = false;
  bool is_typed = false;  // All but a davit.Buffer are.
  bool is_contiguous = false;
  bool is_writable = false;
  ItemType type;
  uint64_t address = 0;
  uint64_t bytes = 0;
  uint64_t item_bytes = 0;
  std::vector<int64_t> shape;
};

// Reused from call to call, so that describing an array allocates nothing.
class Operand : public Layout {
 public:
  Operand() = default;
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ~Operand() { Clear(); }

  // False if the object is no array. One that `is_deferred` has only its place as yet.
  // Without `needs_shape`, its `shape` may be left empty.
  bool Describe(nb::handle given, bool needs_shape = true);
  // Describes a deferred array, and has its library order `stream` after the work that made it.
  void Export(uintptr_t stream);
  void Clear();

  nb::object object;
  const Producer* producer = nullptr;
  int32_t ordinal = 0;               // Of its CUDA device; negative for managed memory.
  const PyBuffer* buffer = nullptr;  // In `object`.
  nb::object capsule;                // Holds the memory of a DLPack export.
  // Outlasts Clear, since the next call is likely to have the same array in this place.
  std::shared_ptr<const Buffer> import;

 private:
  // A CuPy array keeps its layout for as long as it keeps its `data` and its `dtype`.
  struct SeenCupy {
    nb::object array;  // Weak, as is `data`: the array holds it.
    PyObject* data = nullptr;
    nb::object dtype;
    ItemType type;
    int32_t ordinal = 0;
    uint64_t address = 0;
    uint64_t bytes = 0;
    uint64_t item_bytes = 0;
  };

  void DescribeBuffer(const PyBuffer& given);
  void DescribeHostBuffer();
  void DescribeExchanged(bool needs_shape);
  void DescribeCupy(bool needs_shape);
  void ReadCupy(nb::handle data, const nb::object& dtype);
  void DescribeTensor(const dlpack::Tensor& tensor, bool needs_shape = true);
  void DescribeVersioned(const dlpack::Versioned& managed);
  void DescribeCapsule(nb::handle stream);
  void SetDevice(int32_t device_type, int32_t device_id);

  Py_buffer view_{};
  SeenCupy seen_;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_OPERAND_H_
