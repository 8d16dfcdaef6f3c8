#include "hosts/python/src/device.h"

#include "hosts/python/src/module.h"

namespace davit::python {

const std::shared_ptr<Lane>& PyDevice::default_lane() {
  if (!default_lane_) default_lane_ = std::make_shared<Lane>(raw_, QueueOptions{});
  return default_lane_;
}

const std::shared_ptr<Lane>& PyDevice::stream_lane(uintptr_t stream) {
  std::shared_ptr<Lane>& lane = stream_lanes_[stream];
  if (!lane) {
    lane = std::make_shared<Lane>(raw_, QueueOptions{.stream = reinterpret_cast<void*>(stream)});
  }
  return lane;
}

void DefineDevices(nb::module_& module) { const nb::class_<PyDevice> device(module, "Device"); }

}  // namespace davit::python
