#include "hosts/python/src/errors.h"

#include <exception>

#include "hosts/python/src/module.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

nb::object ExceptionFor(const Error& error) {
  return Imported("davit._errors", "error_for")(Text(error.what()),
                                                static_cast<uint32_t>(error.code()));
}

void TranslateError(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    try {
      Raise(ExceptionFor(error));
    } catch (nb::python_error& raised) {
      raised.restore();
    }
  }
}

}  // namespace

void Raise(PyObject* type, const std::string& message) {
  PyErr_SetObject(type, Text(message).ptr());
  throw nb::python_error();
}

void Raise(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

void RaiseFailure(nb::handle device, const Error& error) {
  Raise(device.attr("_explain")(ExceptionFor(error)));
}

std::string TypeName(nb::handle object) { return nb::inst_name(object).c_str(); }

void DefineErrors(nb::module_& /*module*/) { nb::register_exception_translator(TranslateError); }

}  // namespace davit::python
