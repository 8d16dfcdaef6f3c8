// Plain values, from Python and to it. `what` names the argument in a TypeError or a ValueError.

#ifndef DAVIT_HOSTS_PYTHON_SRC_VALUES_H_
#define DAVIT_HOSTS_PYTHON_SRC_VALUES_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace davit::python {

namespace nb = nanobind;

nb::object Imported(const char* module, const char* name);

// Bytes that are not UTF-8, as in a path, become surrogates and come back unchanged.
nb::str Text(std::string_view text);
// A str with no zero character, which would cut it short in C.
std::string StringFrom(nb::handle value, const char* what);
// Any iterable of those, except a str itself.
std::vector<std::string> StringsFrom(nb::handle values, const char* what);

// An int or anything with __index__, from 0 to `most`.
uint64_t WholeFrom(nb::handle value, const char* what,
                   uint64_t most = std::numeric_limits<uint64_t>::max());
uint32_t Whole32From(nb::handle value, const char* what);

// A bool, or NumPy's.
bool FlagFrom(nb::handle value, const char* what);

// The keyword arguments of one of the package's data classes.
class Fields {
 public:
  Fields& Set(const char* name, nb::handle value);
  Fields& Set(const char* name, std::string_view text) { return Set(name, Text(text)); }
  Fields& Set(const char* name, uint64_t number) { return Set(name, nb::int_(number)); }

  nb::object Make(const char* class_name) const;
  const nb::dict& dict() const { return all_; }

 private:
  nb::dict all_;
};

// The items of any iterable.
inline nb::tuple ItemsOf(nb::handle iterable) { return nb::tuple(iterable); }

template <typename Items, typename Convert>
nb::tuple TupleOf(const Items& items, Convert convert) {
  nb::list all;
  for (const auto& item : items) all.append(convert(item));
  return ItemsOf(all);
}

// The C-contiguous memory of an object with the buffer protocol, held for its own lifetime.
class HostBytes {
 public:
  HostBytes(nb::handle object, const char* what, bool is_written);
  HostBytes(const HostBytes&) = delete;
  HostBytes& operator=(const HostBytes&) = delete;
  ~HostBytes() { PyBuffer_Release(&view_); }

  void* data() const { return view_.buf; }
  uint64_t size() const { return static_cast<uint64_t>(view_.len); }

 private:
  Py_buffer view_{};
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_VALUES_H_
