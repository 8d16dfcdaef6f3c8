#include "hosts/python/src/call/parameters.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "hosts/python/src/call/operand.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// One past 64 bits becomes a double that no integer type holds.
Scalar ScalarOfInt(PyObject* value) {
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return small;
  if (overflow > 0) {
    const uint64_t large = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred() == nullptr) return large;
    PyErr_Clear();
  }
  const double rounded = PyLong_AsDouble(value);
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return overflow * std::numeric_limits<double>::max();
  }
  return rounded == -0x1p63 ? std::nextafter(rounded, -HUGE_VAL) : rounded;
}

std::optional<Scalar> ScalarOfNumber(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (PyLong_Check(value.ptr())) return ScalarOfInt(value.ptr());
  const nb::object plain = Imported("davit._signature", "plain_number")(value);
  if (plain.is_none()) return std::nullopt;
  return PyLong_Check(plain.ptr()) ? ScalarOfInt(plain.ptr()) : Scalar(nb::cast<double>(plain));
}

std::optional<Refusal> PackScalar(const Parameter& parameter, nb::handle value, std::byte* target) {
  const std::optional<Scalar> scalar = ScalarOfNumber(value);
  if (!scalar) return Refusal{PyExc_TypeError, "takes a number, not " + TypeName(value)};
  const uint32_t width = parameter.width();
  const bool is_typed = parameter.scalar_type != ScalarType::kMixed;
  const ScalarType type = is_typed ? parameter.scalar_type : scalar->natural_type(width);
  const std::optional<uint64_t> bits = scalar->to_bits(type);
  if (!bits) {
    const std::string kind = is_typed ? "is of type " + std::string(name_of(type))
                                      : "has " + std::to_string(width) + " bytes";
    return Refusal{PyExc_ValueError, kind + ", which cannot hold " + nb::str(value).c_str()};
  }
  std::memcpy(target, &*bits, width);
  return std::nullopt;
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
  const std::string wanted = "takes " + std::to_string(parameter.count) + " numbers, not ";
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
  if (PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr())) return true;
  const bool may_be_struct =
      parameter.scalar_type == ScalarType::kUint8 || parameter.scalar_type == ScalarType::kMixed;
  if (!may_be_struct || Producer::Of(value).way != Producer::Way::kHostBuffer) return false;
  return parameter.count > 1 || !ScalarOfNumber(value);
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
