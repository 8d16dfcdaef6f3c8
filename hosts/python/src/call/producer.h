// How the arrays of each Python type are read.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_PRODUCER_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_PRODUCER_H_

#include <nanobind/nanobind.h>

#include <cstdint>

#include "hosts/python/src/call/attribute.h"
#include "hosts/python/src/call/dlpack.h"

namespace davit::python {

namespace nb = nanobind;

struct ForeignStream {
  uintptr_t handle = 0;  // Zero is the default stream.
  nb::object owner{};
};

struct Producer {
  // As davit._producers numbers them.
  enum class Way : uint8_t {
    kNone,
    kBuffer,
    kArray,
    kHostBuffer,
    kExchange,
    kCupy,
    kProtocol,
    kMasked
  };

  // Found once for each type, and never freed.
  static const Producer& Of(nb::handle object);

  bool has_current_stream() const { return exchange != nullptr || current_stream.is_valid(); }
  ForeignStream CurrentStream(int32_t ordinal) const;

  nb::object type{};
  Way way = Way::kNone;
  bool is_immutable = false;
  const dlpack::Exchange* exchange = nullptr;
  nb::object current_stream{};  // Gives the stream object of an ordinal.
  Attribute stream_handle{};    // Of that object.
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_PRODUCER_H_
