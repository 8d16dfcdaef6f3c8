#include "hosts/python/src/queue.h"

#include <cmath>
#include <string>
#include <utility>

#include "hosts/python/src/buffer.h"
#include "hosts/python/src/device.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// In seconds, as everywhere in Python. One that has already run out polls.
uint64_t TimeoutFrom(nb::handle timeout) {
  if (timeout.is_none()) return DAVIT_FOREVER;
  double seconds = 0;
  if (!nb::try_cast(timeout, seconds)) {
    Raise(PyExc_TypeError, "timeout must be a number of seconds or None, not " + TypeName(timeout));
  }
  if (std::isnan(seconds)) Raise(PyExc_ValueError, "timeout must be a number of seconds, not NaN");
  return Timeout(std::chrono::duration<double>(seconds)).nanoseconds;
}

bool WaitForPyTicket(const PyTicket& ticket, nb::handle timeout) {
  return OnDevice(ticket.device, [&] { return ticket.mark.Wait(TimeoutFrom(timeout)); });
}

void ConstructQueue(PyQueue* self, nb::handle device, nb::handle priority, nb::handle stream,
                    nb::object stream_owner, nb::handle label) {
  QueueOptions options{.priority = Whole32From(priority, "priority"),
                       .label = StringFrom(label, "label")};
  if (!stream.is_none()) options.stream = reinterpret_cast<void*>(WholeFrom(stream, "stream"));
  const Device& raw = nb::cast<const PyDevice&>(device).raw();
  std::construct_at(self,
                    PyQueue{nb::borrow(device),
                            std::make_shared<Lane>(raw, options, Share(std::move(stream_owner)))});
}

void ConstructDefaultQueue(PyQueue* self, nb::handle device) {
  std::construct_at(self, PyQueue{nb::borrow(device), nb::cast<PyDevice&>(device).default_lane()});
}

void CheckSameSize(const PyBuffer& buffer, const HostBytes& host, const char* host_name) {
  if (buffer.size == host.size()) return;
  Raise(PyExc_ValueError, std::string(host_name) + " has " + std::to_string(host.size()) +
                              " bytes, but the buffer has " + std::to_string(buffer.size) +
                              "; for part of a buffer, pass buffer[start:stop]");
}

void WriteOnQueue(const PyQueue& queue, nb::handle target, nb::handle source) {
  const PyBuffer buffer = BufferFrom(target, "target");
  const HostBytes host(source, "source", /*is_written=*/false);
  CheckSameSize(buffer, host, "source");
  OnDevice(queue.device, [&] {
    queue.lane->Write(*buffer.memory, buffer.offset, Bytes(host.data(), host.size()));
  });
}

void ReadOnQueue(const PyQueue& queue, nb::handle source, nb::handle out) {
  const PyBuffer buffer = BufferFrom(source, "source");
  const HostBytes host(out, "out", /*is_written=*/true);
  CheckSameSize(buffer, host, "out");
  OnDevice(queue.device, [&] {
    queue.lane->Read(*buffer.memory, buffer.offset, MutableBytes(host.data(), host.size()));
  });
}

PyTicket EndOfQueue(const PyQueue& queue) {
  return {queue.device, OnDevice(queue.device, [&] { return queue.lane->End(); })};
}

// After an uncaught Ctrl-C, the user has asked not to wait.
void FinishQueuesAtExit() {
  if (PySys_GetObject("last_type") != PyExc_KeyboardInterrupt) Lane::FinishAll();
}

}  // namespace

void DefineQueues(nb::module_& module) {
  nb::class_<PyTicket>(module, "Ticket", nb::is_final(),
                       "Stands for one submission, and all before it on its queue.\n\n"
                       "In asyncio, `await ticket` waits without blocking the loop.")
      .def("wait", WaitForPyTicket, nb::arg("timeout").none() = nb::none(),
           "Waits for the work, and says whether it ended within `timeout` seconds.\n\n"
           "Raises the work's error if it failed. After a time-out or Ctrl-C, the work goes on.")
      .def_prop_ro(
          "done", [](const PyTicket& ticket) { return WaitForPyTicket(ticket, nb::int_(0)); },
          "Whether the work has ended. Raises its error if it failed.")
      .def("__await__",
           [](nb::handle_t<PyTicket> self) {
             return Imported("davit._queue", "until_done")(self).attr("__await__")();
           })
      .def("__repr__", [](const PyTicket& ticket) {
        return Text("<davit.Ticket " + std::to_string(ticket.mark.number) + ">");
      });

  nb::class_<PyQueue>(module, "Queue")
      .def("__init__", ConstructDefaultQueue, nb::arg("device"))
      .def("__init__", ConstructQueue, nb::arg("device"), nb::arg("priority").none(),
           nb::arg("stream").none(), nb::arg("stream_owner").none(), nb::arg("label").none())
      .def_ro("_device", &PyQueue::device)
      .def("_priority", [](const PyQueue& queue) { return queue.lane->queue().priority(); })
      .def("_stream",
           [](const PyQueue& queue) {
             return reinterpret_cast<uintptr_t>(queue.lane->queue().stream());
           })
      .def("_identity",
           [](const PyQueue& queue) { return reinterpret_cast<uintptr_t>(queue.lane.get()); })
      .def("_end", EndOfQueue)
      .def("_write", WriteOnQueue, nb::arg("target").none(), nb::arg("source").none())
      .def("_read", ReadOnQueue);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(FinishQueuesAtExit));
}

}  // namespace davit::python
