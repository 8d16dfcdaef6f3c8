#include "hosts/python/src/call/operand.h"

#include <span>
#include <string>
#include <utility>

#include "hosts/python/src/call/array.h"
#include "hosts/python/src/call/attribute.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

struct CupyAttributes {
  static const CupyAttributes& Get() {
    static const CupyAttributes& attributes = *std::make_unique<CupyAttributes>().release();
    return attributes;
  }

  Attribute data{"data"};
  Attribute ptr{"ptr"};
  Attribute device_id{"device_id"};
  Attribute dtype{"dtype"};
  Attribute shape{"shape"};
  Attribute is_contiguous{"_c_contiguous"};
};

struct KnownDtype {
  nb::object dtype;
  ItemType type;
  uint64_t item_bytes = 0;
};

// NumPy's plain dtypes are singletons, so a few entries serve a whole program.
KnownDtype LookUpDtype(const nb::object& dtype) {
  constexpr size_t kMostDtypes = 32;
  static auto& known = *std::make_unique<std::vector<KnownDtype>>().release();
  for (const KnownDtype& each : known) {
    if (each.dtype.is(dtype)) return each;
  }
  KnownDtype found = {dtype, ItemType::OfDtype(dtype), nb::cast<uint64_t>(dtype.attr("itemsize"))};
  if (known.size() < kMostDtypes) known.push_back(found);
  return found;
}

// Its Producer has checked the type already.
template <typename Class>
const Class& InstanceOf(nb::handle object) {
  if (!nb::inst_ready(object)) Raise(PyExc_ValueError, "it has not been initialised");
  return *nb::inst_ptr<Class>(object);
}

bool RefersTo(nb::handle weak, nb::handle object) {
#if PY_VERSION_HEX >= 0x030D0000
  PyObject* target = nullptr;
  return PyWeakref_GetRef(weak.ptr(), &target) == 1 && nb::steal(target).is(object);
#else
  return object.is(PyWeakref_GET_OBJECT(weak.ptr()));
#endif
}

void DeleteVersioned(void* pointer) noexcept {
  auto* managed = static_cast<dlpack::Versioned*>(pointer);
  if (managed->deleter != nullptr) managed->deleter(managed);
}

}  // namespace

bool Operand::Describe(nb::handle given, bool needs_shape) {
  object = nb::borrow(given);
  if (producer == nullptr || !producer->type.is(given.type())) producer = &Producer::Of(given);
  is_typed = true;
  is_contiguous = true;
  is_writable = !producer->is_immutable;
  switch (producer->way) {
    case Producer::Way::kNone:
      return false;
    case Producer::Way::kMasked:
      Raise(PyExc_BufferError, "a kernel would ignore its mask; pass its filled() or its data");
    case Producer::Way::kBuffer:
      DescribeBuffer(InstanceOf<PyBuffer>(given));
      is_typed = false;
      break;
    case Producer::Way::kArray: {
      const auto& array = InstanceOf<PyArray>(given);
      DescribeBuffer(array.buffer);
      type = array.type;
      item_bytes = array.item_bytes;
      if (needs_shape) shape = array.shape;
      break;
    }
    case Producer::Way::kHostBuffer:
      DescribeHostBuffer();
      break;
    case Producer::Way::kExchange:
      DescribeExchanged(needs_shape);
      break;
    case Producer::Way::kCupy:
      DescribeCupy(needs_shape);
      break;
    case Producer::Way::kProtocol: {
      const nb::object device = given.attr("__dlpack_device__")();
      SetDevice(nb::cast<int32_t>(nb::int_(device[0])), nb::cast<int32_t>(nb::int_(device[1])));
      is_deferred = place == Place::kCuda;
      if (place == Place::kHost) DescribeCapsule(nb::none());
    }
  }
  return true;
}

void Operand::Export(uintptr_t stream) {
  is_deferred = false;
  DescribeCapsule(nb::int_(stream == 0 ? dlpack::kLegacyStream : stream));
}

void Operand::Clear() {
  if (view_.obj != nullptr) PyBuffer_Release(&view_);
  capsule.reset();
  object.reset();
  place = Place::kAbsent;
  is_deferred = false;
  address = 0;
  bytes = 0;
  item_bytes = 0;
  shape.clear();
  buffer = nullptr;
}

void Operand::DescribeBuffer(const PyBuffer& given) {
  place = Place::kDavit;
  buffer = &given;
  address = given.memory->buffer.address() + given.offset;
  bytes = given.size;
}

void Operand::DescribeHostBuffer() {
  place = Place::kHost;
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) == 0) {
    type = ItemType::OfFormat(view_.format);
  } else {
    // NumPy has dtypes that no format describes, such as bfloat16.
    nb::python_error refusal;
    const nb::object dtype = nb::getattr(object, "dtype", nb::none());
    if (dtype.is_none()) throw std::move(refusal);
    type = ItemType::OfDtype(dtype);
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_STRIDES) != 0) throw nb::python_error();
  }
  address = reinterpret_cast<uintptr_t>(view_.buf);
  bytes = static_cast<uint64_t>(view_.len);
  item_bytes = static_cast<uint64_t>(view_.itemsize);
  if (view_.shape != nullptr) shape.assign(view_.shape, view_.shape + view_.ndim);
  is_contiguous = PyBuffer_IsContiguous(&view_, 'C') != 0;
  is_writable = view_.readonly == 0;
}

[[gnu::always_inline]] inline void Operand::DescribeExchanged(bool needs_shape) {
  const dlpack::Exchange& exchange = *producer->exchange;
  if (exchange.to_view != nullptr) {
    dlpack::Tensor tensor;
    if (exchange.to_view(object.ptr(), &tensor) != 0) throw nb::python_error();
    DescribeTensor(tensor, needs_shape);
    // The host's memory is used without the GIL, when another thread could take it from its array.
    if (place != Place::kHost) return;
  }
  dlpack::Versioned* managed = nullptr;
  if (exchange.to_managed(object.ptr(), &managed) != 0) throw nb::python_error();
  capsule = nb::capsule(managed, DeleteVersioned);
  DescribeVersioned(*managed);
}

// CuPy's __dlpack__ asks the driver about the address, which costs more than its attributes do.
[[gnu::always_inline]] inline void Operand::DescribeCupy(bool needs_shape) {
  const CupyAttributes& attributes = CupyAttributes::Get();
  const nb::object data = attributes.data.Of(object);
  const nb::object dtype = attributes.dtype.Of(object);
  place = Place::kCuda;
  if (needs_shape || !data.is(seen_.data) || !dtype.is(seen_.dtype) ||
      !RefersTo(seen_.array, object)) {
    ReadCupy(data, dtype);
    if (needs_shape || !is_contiguous) return;
    seen_ = {nb::weakref(object), data.ptr(), dtype, type, ordinal, address, bytes, item_bytes};
  }
  type = seen_.type;
  ordinal = seen_.ordinal;
  address = seen_.address;
  bytes = seen_.bytes;
  item_bytes = seen_.item_bytes;
}

void Operand::ReadCupy(nb::handle data, const nb::object& dtype) {
  const CupyAttributes& attributes = CupyAttributes::Get();
  ordinal = nb::cast<int32_t>(attributes.device_id.Of(data));
  address = nb::cast<uint64_t>(attributes.ptr.Of(data));
  is_contiguous = attributes.is_contiguous.Of(object).is(Py_True);
  const KnownDtype known = LookUpDtype(dtype);
  type = known.type;
  item_bytes = known.item_bytes;
  bytes = item_bytes;
  const auto lengths = nb::cast<nb::tuple>(attributes.shape.Of(object));
  for (const nb::handle length : lengths) {
    bytes *= static_cast<uint64_t>(shape.emplace_back(nb::cast<int64_t>(length)));
  }
}

void Operand::SetDevice(int32_t device_type, int32_t device_id) {
  ordinal = device_type == dlpack::kCudaManaged ? -1 : device_id;
  if (device_type == dlpack::kCpu || device_type == dlpack::kCudaHost) {
    place = Place::kHost;
  } else if (device_type == dlpack::kCuda || device_type == dlpack::kCudaManaged) {
    place = Place::kCuda;
  } else {
    place = Place::kElsewhere;
  }
}

[[gnu::always_inline]] inline void Operand::DescribeTensor(const dlpack::Tensor& tensor,
                                                           bool needs_shape) {
  SetDevice(tensor.device.device_type, tensor.device.device_id);
  const uint64_t item_bits = uint64_t{tensor.dtype.bits} * tensor.dtype.lanes;
  if (item_bits % 8 != 0) Raise(PyExc_BufferError, "its items are not whole bytes");
  if (tensor.ndim < 0) Raise(PyExc_BufferError, "it has a negative number of axes");
  type = {tensor.dtype.code, tensor.dtype.bits};
  item_bytes = item_bits / 8;
  address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  const std::span<const int64_t> lengths(tensor.shape, static_cast<size_t>(tensor.ndim));
  if (needs_shape) shape.assign(lengths.begin(), lengths.end());
  int64_t count = 1;
  bool has_gaps = false;
  for (size_t axis = lengths.size(); axis-- > 0;) {
    has_gaps |= tensor.strides != nullptr && lengths[axis] != 1 && tensor.strides[axis] != count;
    count *= lengths[axis];
  }
  is_contiguous = !has_gaps || count == 0;
  bytes = static_cast<uint64_t>(count) * item_bytes;
}

// What is written to a copy is lost.
void Operand::DescribeVersioned(const dlpack::Versioned& managed) {
  if (managed.version.major != dlpack::kMajor) {
    Raise(PyExc_BufferError,
          "it has DLPack version " + std::to_string(managed.version.major) + ", not 1");
  }
  DescribeTensor(managed.tensor);
  if ((managed.flags & (dlpack::kReadOnly | dlpack::kIsCopied)) != 0) is_writable = false;
}

// The capsule keeps its name, and so its duty to call the deleter.
void Operand::DescribeCapsule(nb::handle stream) {
  const Place promised = place;
  capsule = Imported("davit._producers", "export")(object, stream);
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::Versioned::kCapsule) != 0) {
    DescribeVersioned(*static_cast<const dlpack::Versioned*>(
        PyCapsule_GetPointer(capsule.ptr(), dlpack::Versioned::kCapsule)));
  } else if (PyCapsule_IsValid(capsule.ptr(), dlpack::Legacy::kCapsule) != 0) {
    DescribeTensor(static_cast<const dlpack::Legacy*>(
                       PyCapsule_GetPointer(capsule.ptr(), dlpack::Legacy::kCapsule))
                       ->tensor);
  } else {
    Raise(PyExc_BufferError, "its __dlpack__ gave no unused DLPack capsule");
  }
  if (place != promised) Raise(PyExc_BufferError, "it is not where its __dlpack_device__ says");
}

}  // namespace davit::python
