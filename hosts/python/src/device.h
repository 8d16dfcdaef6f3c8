// The C++ side of davit.Device, which is a Python subclass of it.

#ifndef DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_
#define DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_

#include <memory>
#include <utility>

#include "davit/device.hpp"
#include "hosts/python/src/call/interop.h"
#include "hosts/python/src/lane.h"

namespace davit::python {

// Its functions need the GIL.
class PyDevice {
 public:
  explicit PyDevice(Device opened) : raw_(std::move(opened)) {}

  const Device& raw() const { return raw_; }

  // It is made when it is first wanted, and again once its work has failed.
  std::shared_ptr<Lane> default_lane();

  Interop& interop() { return interop_; }

  // Set once Ctrl-C has left a dispatch running that may store a wrong entry.
  bool distrusts_output_cache = false;

 private:
  Device raw_;
  std::shared_ptr<Lane> default_lane_;
  Interop interop_;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_
