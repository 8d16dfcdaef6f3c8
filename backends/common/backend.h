// The interfaces that a backend written in C++ implements. plugin.h turns them into the C table,
// and adds both caches and the common counters.
//
// Arguments are valid and children end before their parents. Unless its comment says otherwise, a
// function may be called from many threads at once. It may throw std::bad_alloc.

#ifndef DAVIT_BACKENDS_COMMON_BACKEND_H_
#define DAVIT_BACKENDS_COMMON_BACKEND_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "backends/common/objects.h"  // IWYU pragma: export
#include "backends/common/program.h"  // IWYU pragma: export
#include "backends/common/work.h"     // IWYU pragma: export
#include "davit/abi_device.h"

namespace davit::backend {

// Runs submissions in order. Its destructor waits for them.
class Queue {
 public:
  virtual ~Queue() = default;

  // Returns a ticket above all earlier ones. Calls on one queue never overlap each other. If the
  // work outlasts the call, the queue keeps its resources alive: see keep_alive.h.
  virtual absl::StatusOr<DavitTicket> Submit(const Submission& submission) = 0;
  // False if the time ran out. `ticket` is not zero; `timeout` may be zero or infinite.
  virtual absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) = 0;

  // These follow the queue's earlier work, and are complete on return. The range may be empty.
  virtual absl::Status Write(const BufferRange& target, const void* source) = 0;
  virtual absl::Status Read(const BufferRange& source, void* target) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  // `size` may be zero.
  virtual absl::StatusOr<std::shared_ptr<Buffer>> CreateBuffer(DavitMemory memory,
                                                               uint64_t size) = 0;
  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() = 0;

  // Called when the pipeline cache misses. Errors start with the program's name.
  virtual absl::StatusOr<std::shared_ptr<Executable>> Compile(const Program& program) = 0;

  // Runs what the output cache could not serve of one batch; never nothing. Those with persistent
  // bindings run in order. Once all have succeeded and every `result` is set, calls `deliver` and
  // returns its status. The results need live no longer than that.
  virtual absl::Status Dispatch(absl::Span<const HostDispatch> batch,
                                absl::FunctionRef<absl::Status()> deliver) = 0;

  // Fails once the device is lost, so that neither cache goes on serving it. Must be cheap.
  virtual absl::Status Health() const { return absl::OkStatus(); }

  // Appends the backend's own counters, whose names are literals.
  virtual void AppendCounters(std::vector<DavitCounter>& /*counters*/) const {}
};

struct DeviceDescription {
  std::string name;
  std::string architecture;
  std::string driver;
  // Literals. Those of the two caches are added to them.
  std::vector<const char*> capabilities;
  // The kind, the sizes and the limits. Its `size`, strings and capabilities are filled from above.
  DavitDeviceInfo numbers = {};
};

class Backend {
 public:
  virtual ~Backend() = default;

  // A literal, such as "cuda".
  virtual const char* name() const = 0;

  // Fails as unavailable, and says why, rather than count none.
  virtual absl::StatusOr<uint32_t> CountDevices() = 0;
  // Asked once for each device.
  virtual absl::StatusOr<DeviceDescription> Describe(uint32_t ordinal) = 0;
  virtual absl::StatusOr<std::unique_ptr<Device>> OpenDevice(uint32_t ordinal) = 0;

  // What CompileOffline can emit. "ir" is served for every backend, and is not among these.
  virtual std::vector<absl::string_view> OfflineFormats() const { return {}; }
  // Needs no device. `format` is one of OfflineFormats(); `architecture` may be empty.
  virtual absl::StatusOr<std::string> CompileOffline(const Program& /*program*/,
                                                     absl::string_view /*architecture*/,
                                                     absl::string_view /*format*/) {
    return absl::UnimplementedError("this backend compiles only for a device");
  }
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_BACKEND_H_
