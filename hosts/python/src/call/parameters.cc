#include "hosts/python/src/call/parameters.h"

#include <cstdint>
#include <cstring>
#include <limits>

#include "hosts/python/src/call/operand.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// An int, a float or None.
nb::object NumberOf(nb::handle value) {
  if (PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr())) return nb::borrow(value);
  return Imported("davit._signature", "plain_number")(value);
}

// Only a float type takes an integer past 64 bits, and none takes one past a double's range.
std::optional<Scalar> ScalarFor(ScalarType type, PyObject* number) {
  if (PyFloat_Check(number)) return PyFloat_AS_DOUBLE(number);
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(number, &overflow);
  if (overflow == 0) return small;
  const Scalar large = detail::traits_of(type).is_float
                           ? Scalar(PyLong_AsDouble(number))
                           : Scalar(uint64_t{PyLong_AsUnsignedLongLong(number)});
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Refusal> PackScalar(const Parameter& parameter, nb::handle value, std::byte* target) {
  const nb::object number = NumberOf(value);
  if (number.is_none()) return Refusal{PyExc_TypeError, "takes a number, not " + TypeName(value)};
  const uint32_t width = parameter.width();
  const bool is_typed = parameter.scalar_type != ScalarType::kMixed;
  const std::optional<Scalar> scalar = ScalarFor(parameter.scalar_type, number.ptr());
  const std::optional<uint64_t> bits =
      scalar ? scalar->to_bits(is_typed ? parameter.scalar_type : scalar->natural_type(width))
             : std::nullopt;
  if (bits) {
    std::memcpy(target, &*bits, width);
    return std::nullopt;
  }
  const std::string kind = is_typed ? "is of type " + std::string(name_of(parameter.scalar_type))
                                    : "has " + std::to_string(width) + " bytes";
  // Python refuses to print a very long integer.
  const std::string given = scalar ? std::string(nb::str(value).c_str())
                                   : std::string("an integer of ") +
                                         nb::repr(number.attr("bit_length")()).c_str() + " bits";
  return Refusal{PyExc_ValueError, kind + ", which cannot hold " + given};
}

std::optional<Refusal> PackBytes(const Parameter& parameter, const Operand& source,
                                 std::byte* target) {
  const uint64_t width = parameter.width();
  if (source.bytes != width * parameter.count) {
    return Refusal{PyExc_ValueError, "has " + std::to_string(width * parameter.count) +
                                         " bytes, but its value has " +
                                         std::to_string(source.bytes)};
  }
  if (!source.is_contiguous || source.type.code > ItemType::kOther) {
    return Refusal{PyExc_ValueError, "takes contiguous plain data in the machine's byte order"};
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* bytes = reinterpret_cast<const std::byte*>(source.address);
  for (size_t index = 0; index < parameter.count; ++index) {
    std::memcpy(target + index * parameter.stride, bytes + index * width, width);
  }
  return std::nullopt;
}

std::optional<Refusal> PackSequence(const Parameter& parameter, nb::handle values,
                                    std::byte* target) {
  const char* const unit = parameter.scalar_type == ScalarType::kUint8
                               ? " bytes, such as a NumPy record's or a ctypes.Structure's"
                               : " numbers";
  const std::string wanted = "takes " + std::to_string(parameter.count) + unit + ", not ";
  const nb::object items = Imported("davit._signature", "plain_sequence")(values);
  if (items.is_none()) return Refusal{PyExc_TypeError, wanted + TypeName(values)};
  if (nb::len(items) != parameter.count) {
    return Refusal{PyExc_ValueError, wanted + std::to_string(nb::len(items))};
  }
  for (const nb::handle item : items) {
    if (auto refusal = PackScalar(parameter, item, target)) return refusal;
    target += parameter.stride;
  }
  return std::nullopt;
}

template <typename T, typename Number>
bool PackIfWithin(Number value, std::byte* target) {
  const bool is_within = value >= static_cast<Number>(std::numeric_limits<T>::lowest()) &&
                         value <= static_cast<Number>(std::numeric_limits<T>::max());
  if (!is_within) return false;
  const auto converted = static_cast<T>(value);
  std::memcpy(target, &converted, sizeof(T));
  return true;
}

// The commonest parameters. False leaves one to Scalar's rules, which are slower.
bool PackCommonScalar(ScalarType type, PyObject* value, std::byte* target) {
  if (PyFloat_CheckExact(value)) {
    return type == ScalarType::kFloat32 && PackIfWithin<float>(PyFloat_AS_DOUBLE(value), target);
  }
  if (!PyLong_CheckExact(value)) return false;
  int overflow = 0;
  const int64_t whole = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow != 0) return false;
  if (type == ScalarType::kInt32) return PackIfWithin<int32_t>(whole, target);
  if (type == ScalarType::kUint32) return PackIfWithin<uint32_t>(whole, target);
  return type == ScalarType::kFloat32 && PackIfWithin<float>(static_cast<double>(whole), target);
}

// A plan lists a native kernel's struct as bytes, and a small one as a scalar of no type.
bool IsGivenAsBytes(const Parameter& parameter, nb::handle value) {
  const bool may_be_struct =
      parameter.scalar_type == ScalarType::kUint8 || parameter.scalar_type == ScalarType::kMixed;
  if (PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr())) {
    return may_be_struct || parameter.count > 1;
  }
  if (!may_be_struct || Producer::Of(value).way != Producer::Way::kHostBuffer) return false;
  return parameter.count > 1 || NumberOf(value).is_none();
}

}  // namespace

std::optional<Refusal> PackParameter(const Parameter& parameter, nb::handle value,
                                     std::span<std::byte> packed) {
  std::byte* const target = packed.data() + parameter.offset;
  if (parameter.count == 1 && PackCommonScalar(parameter.scalar_type, value.ptr(), target)) {
    return std::nullopt;
  }
  const bool is_plain = PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr());
  if (!is_plain && IsGivenAsBytes(parameter, value)) {
    Operand source;
    source.Describe(value);
    return PackBytes(parameter, source, target);
  }
  if (parameter.count == 1) return PackScalar(parameter, value, target);
  return PackSequence(parameter, value, target);
}

}  // namespace davit::python
