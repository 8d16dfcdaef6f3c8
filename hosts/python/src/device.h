// The C++ side of davit.Device, which is a Python subclass of it.

#ifndef DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_
#define DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>

#include "davit/device.hpp"
#include "hosts/python/src/lane.h"

namespace davit::python {

// Its functions need the GIL.
class PyDevice {
 public:
  explicit PyDevice(Device opened) : raw_(std::move(opened)) {}

  const Device& raw() const { return raw_; }

  // Each is made when it is first wanted, and kept.
  const std::shared_ptr<Lane>& default_lane();
  const std::shared_ptr<Lane>& stream_lane(uintptr_t stream);

 private:
  Device raw_;
  std::shared_ptr<Lane> default_lane_;
  std::unordered_map<uintptr_t, std::shared_ptr<Lane>> stream_lanes_;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_DEVICE_H_
