// Reads one attribute of many objects that are mostly of one type.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_ATTRIBUTE_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_ATTRIBUTE_H_

#include <nanobind/nanobind.h>

#include <utility>

namespace davit::python {

namespace nb = nanobind;

// As getattr, but it calls an extension type's getter with no look-up. Needs the GIL.
class Attribute {
 public:
  Attribute() = default;
  explicit Attribute(nb::object name) : name_(std::move(name)) {}
  explicit Attribute(const char* name) : name_(nb::steal(PyUnicode_InternFromString(name))) {}

  nb::object Of(nb::handle object) const {
    // Python gives no two types one tag, and takes it from a type that changes.
    if (version_ == 0 || Py_TYPE(object.ptr())->tp_version_tag != version_) Learn(object);
    PyObject* const value = getter_ != nullptr ? getter_->get(object.ptr(), getter_->closure)
                                               : PyObject_GetAttr(object.ptr(), name_.ptr());
    if (value == nullptr) throw nb::python_error();
    return nb::steal(value);
  }

 private:
  [[gnu::cold]] void Learn(nb::handle object) const {
    PyTypeObject* const type = Py_TYPE(object.ptr());
    const nb::object found = nb::getattr(object.type(), name_, nb::none());
    version_ = type->tp_version_tag;
    getter_ = nullptr;
    if (type->tp_getattro != PyObject_GenericGetAttr) return;
    if (!Py_IS_TYPE(found.ptr(), &PyGetSetDescr_Type)) return;
    const auto* descriptor = reinterpret_cast<const PyGetSetDescrObject*>(found.ptr());
    if (PyType_IsSubtype(type, descriptor->d_common.d_type) == 0) return;
    if (descriptor->d_getset->get != nullptr) getter_ = descriptor->d_getset;
  }

  nb::object name_;
  mutable unsigned version_ = 0;
  mutable const PyGetSetDef* getter_ = nullptr;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_ATTRIBUTE_H_
