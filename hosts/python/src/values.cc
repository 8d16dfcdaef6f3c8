#include "hosts/python/src/values.h"

#include "hosts/python/src/errors.h"

namespace davit::python {
namespace {

nb::object ResultOf(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

[[noreturn]] void RejectType(nb::handle value, const char* what, const char* wanted) {
  Raise(PyExc_TypeError, std::string(what) + " must be " + wanted + ", not " + TypeName(value));
}

// Null if there is none.
const char* FaultOfView(const Py_buffer& view, bool is_written) {
  if (PyBuffer_IsContiguous(&view, 'C') == 0) {
    return " is not C-contiguous; numpy.ascontiguousarray makes a copy that is";
  }
  if (is_written && view.readonly != 0) return " is read-only; pass a writable array";
  // Names of fields stand between colons.
  bool is_name = false;
  for (const char code : std::string_view(view.format == nullptr ? "" : view.format)) {
    is_name = is_name != (code == ':');
    if (is_name) continue;
    if (code == 'O') return " holds Python objects; pass an array of numbers";
    if (code == '>' || code == '!') return " is big-endian; convert it with astype";
  }
  return nullptr;
}

}  // namespace

nb::object Imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

nb::str Text(std::string_view text) {
  return nb::borrow<nb::str>(ResultOf(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape")));
}

std::string StringFrom(nb::handle value, const char* what) {
  if (!nb::isinstance<nb::str>(value)) RejectType(value, what, "a str");
  const auto bytes = nb::borrow<nb::bytes>(
      ResultOf(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape")));
  std::string text(bytes.c_str(), bytes.size());
  if (text.find('\0') != std::string::npos) {
    Raise(PyExc_ValueError, std::string(what) + " has a zero character");
  }
  return text;
}

std::vector<std::string> StringsFrom(nb::handle values, const char* what) {
  if (nb::isinstance<nb::str>(values) || !nb::isinstance<nb::iterable>(values)) {
    RejectType(values, what, "a list of str");
  }
  const std::string item = std::string("each of ") + what;
  std::vector<std::string> all;
  for (const nb::handle value : values) all.push_back(StringFrom(value, item.c_str()));
  return all;
}

uint64_t WholeFrom(nb::handle value, const char* what, uint64_t most) {
  if (PyIndex_Check(value.ptr()) == 0 || PyBool_Check(value.ptr())) {
    RejectType(value, what, "an int");
  }
  const nb::object number = ResultOf(PyNumber_Index(value.ptr()));
  const uint64_t whole = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr && whole <= most) return whole;
  PyErr_Clear();
  Raise(PyExc_ValueError, std::string(what) + " must be from 0 to " + std::to_string(most) +
                              ", not " + nb::str(number).c_str());
}

uint32_t Whole32From(nb::handle value, const char* what) {
  return static_cast<uint32_t>(WholeFrom(value, what, std::numeric_limits<uint32_t>::max()));
}

bool FlagFrom(nb::handle value, const char* what) {
  if (!PyBool_Check(value.ptr()) && !nb::isinstance(value, Imported("numpy", "bool_"))) {
    RejectType(value, what, "True or False");
  }
  return PyObject_IsTrue(value.ptr()) == 1;
}

Fields& Fields::Set(const char* name, nb::handle value) {
  all_[name] = value;
  return *this;
}

nb::object Fields::Make(const char* class_name) const {
  return Imported("davit", class_name)(**all_);
}

HostBytes::HostBytes(nb::handle object, const char* what, bool is_written) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) {
    RejectType(object, what, "a NumPy array or another bytes-like object");
  }
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_FULL_RO) != 0) throw nb::python_error();
  if (const char* fault = FaultOfView(view_, is_written)) {
    PyBuffer_Release(&view_);
    Raise(PyExc_ValueError, std::string(what) + fault);
  }
}

}  // namespace davit::python
