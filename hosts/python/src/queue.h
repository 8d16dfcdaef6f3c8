// davit.Queue and davit.Ticket.

#ifndef DAVIT_HOSTS_PYTHON_SRC_QUEUE_H_
#define DAVIT_HOSTS_PYTHON_SRC_QUEUE_H_

#include <nanobind/nanobind.h>

#include <memory>

#include "hosts/python/src/errors.h"
#include "hosts/python/src/lane.h"

namespace davit::python {

namespace nb = nanobind;

struct PyQueue {
  nb::object device;  // A davit.Device.
  std::shared_ptr<Lane> lane;
};

struct PyTicket {
  nb::object device;
  Mark mark;
};

// Calls `work`, and reports its davit::Error as a failure of that device. See RaiseFailure.
template <typename Work>
auto OnDevice(nb::handle device, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    RaiseFailure(device, error);
  }
}

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_QUEUE_H_
