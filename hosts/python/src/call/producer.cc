#include "hosts/python/src/call/producer.h"

#include <memory>
#include <unordered_map>
#include <utility>

#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// Null unless the type has a table of this major version.
const dlpack::Exchange* ExchangeOf(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::Exchange::kCapsule) == 0) return nullptr;
  const auto* table = static_cast<const dlpack::Exchange*>(
      PyCapsule_GetPointer(capsule.ptr(), dlpack::Exchange::kCapsule));
  while (table != nullptr && table->version.major != dlpack::kMajor) table = table->previous;
  return table;
}

Producer ProducerFor(nb::handle object) {
  const nb::handle type = object.type();
  if (const dlpack::Exchange* exchange = ExchangeOf(type)) {
    Producer producer = {.type = nb::borrow(type), .way = Producer::Way::kExchange};
    producer.is_immutable = nb::cast<bool>(Imported("davit._producers", "is_immutable")(type));
    producer.exchange = exchange;
    return producer;
  }
  const bool has_buffer = PyObject_CheckBuffer(object.ptr()) != 0;
  const nb::object found = Imported("davit._producers", "describe")(type, has_buffer);
  Producer producer = {.type = nb::borrow(type),
                       .way = Producer::Way{nb::cast<uint8_t>(found.attr("way").attr("value"))},
                       .is_immutable = nb::cast<bool>(found.attr("is_immutable"))};
  if (const nb::object current = found.attr("current_stream"); !current.is_none()) {
    producer.current_stream = current;
    producer.stream_handle = Attribute(nb::object(found.attr("handle_name")));
  }
  return producer;
}

}  // namespace

const Producer& Producer::Of(nb::handle object) {
  using Known = std::unordered_map<PyObject*, Producer>;
  static Known& known = *std::make_unique<Known>().release();
  static const Producer* last = nullptr;
  PyObject* const key = object.type().ptr();
  if (last != nullptr && last->type.ptr() == key) return *last;
  auto found = known.find(key);
  if (found == known.end()) found = known.emplace(key, ProducerFor(object)).first;
  last = &found->second;
  return *last;
}

ForeignStream Producer::CurrentStream(int32_t ordinal) const {
  ForeignStream stream;
  if (exchange != nullptr) {
    void* handle = nullptr;
    if (exchange->current_stream(dlpack::kCuda, ordinal, &handle) != 0) throw nb::python_error();
    stream.handle = reinterpret_cast<uintptr_t>(handle);
  } else {
    stream.owner = nb::steal(PyObject_CallOneArg(current_stream.ptr(), nb::int_(ordinal).ptr()));
    if (!stream.owner.is_valid()) throw nb::python_error();
    stream.handle = nb::cast<uintptr_t>(stream_handle.Of(stream.owner));
  }
  if (stream.handle == dlpack::kLegacyStream) stream.handle = 0;
  if (stream.handle == 0) stream.owner.reset();
  return stream;
}

}  // namespace davit::python
