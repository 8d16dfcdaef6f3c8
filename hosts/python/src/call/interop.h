// What a device keeps of other libraries' streams and memory, so that a launch creates nothing.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_INTEROP_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_INTEROP_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "davit/device.hpp"
#include "hosts/python/src/lane.h"

namespace davit::python {

namespace nb = nanobind;

// Its functions need the GIL.
class Interop {
 public:
  // `owner` keeps the stream alive. It is null for a stream that is never destroyed.
  std::shared_ptr<Lane> LaneOf(const Device& device, uintptr_t stream, nb::handle owner);
  // Whether LaneOf gave it.
  bool IsForeign(const std::shared_ptr<Lane>& lane) const;
  // Stands for all the work on those lanes.
  std::vector<Mark> Ends() const;

  // It owns nothing, so it serves whichever array lies at that address at the time.
  std::shared_ptr<const Buffer> Import(const Device& device, uint64_t address, uint64_t bytes);

 private:
  struct Stream {
    uintptr_t handle = 0;
    PyObject* owner = nullptr;  // Held by the lane.
    std::shared_ptr<Lane> lane;
  };

  void DropUnusedStreams();

  std::vector<Stream> streams_;
  std::unordered_map<uint64_t, std::shared_ptr<const Buffer>> imports_;  // By address.
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_INTEROP_H_
