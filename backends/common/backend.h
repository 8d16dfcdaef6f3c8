// The interfaces that a backend written in C++ implements. plugin.h turns them into the C table,
// and adds both caches and the common counters.
//
// Arguments are valid and children end before their parents. Unless its comment says otherwise, a
// function may be called from many threads at once. It may throw std::bad_alloc.

#ifndef DAVIT_BACKENDS_COMMON_BACKEND_H_
#define DAVIT_BACKENDS_COMMON_BACKEND_H_

#include <cstddef>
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
#include "backends/common/check.h"    // IWYU pragma: export
#include "backends/common/objects.h"  // IWYU pragma: export
#include "backends/common/program.h"  // IWYU pragma: export
#include "backends/common/report.h"   // IWYU pragma: export
#include "backends/common/work.h"     // IWYU pragma: export
#include "base/thread_pool.h"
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

  // Asked only with "interop".
  virtual absl::StatusOr<DavitQueueInfo> Info() = 0;
};

// A prepared list. Its replays keep what they need alive, so it may change or end at any time.
class List {
 public:
  struct Replacement {
    size_t index = 0;  // Each comes once.
    Command command;   // Of the old one's kind and pipeline, unless either is empty.
  };

  virtual ~List() = default;

  // All or nothing. Calls never overlap each other, but may overlap replays.
  virtual absl::Status Update(absl::Span<const Replacement> replacements) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  // `size` may be zero.
  virtual absl::StatusOr<std::shared_ptr<Buffer>> CreateBuffer(DavitMemory memory,
                                                               uint64_t size) = 0;
  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue(const DavitQueueDesc& desc) = 0;

  // Called when the pipeline cache misses in memory. Gives what Compile or Backend::Warm left in
  // `program.stored`; or null, whatever is wrong.
  virtual std::shared_ptr<Executable> Restore(const Program& /*program*/) { return nullptr; }
  // Called when that misses too. Errors start with the program's name.
  virtual absl::StatusOr<std::shared_ptr<Executable>> Compile(const Program& program) = 0;

  // Called for each pipeline, with what those two gave. Gives the pipeline its variables: those of
  // `sibling`, which this function returned earlier, or else new ones. See DavitPipelineDesc.
  virtual absl::StatusOr<std::shared_ptr<Executable>> Instantiate(
      std::shared_ptr<Executable> compiled, const Executable* /*sibling*/) {
    return compiled;
  }
  // Called only for a native pipeline. The buffer keeps the variable alive.
  virtual absl::StatusOr<std::shared_ptr<Buffer>> FindVariable(const Pipeline& /*pipeline*/,
                                                               absl::string_view /*symbol*/) {
    return absl::UnimplementedError("this backend has no variables");
  }

  // Runs what the output cache could not serve of one batch; never nothing. Those with persistent
  // bindings run in order. Once all have succeeded and every `result` is set, calls `deliver` and
  // returns its status. The results need live no longer than that.
  virtual absl::Status Dispatch(absl::Span<const HostDispatch> batch,
                                absl::FunctionRef<absl::Status()> deliver) = 0;

  // Each of these is called only with its capability: "interop", "memory_budget", "cooperative"
  // and "graphs".
  virtual absl::StatusOr<std::shared_ptr<Buffer>> ImportBuffer(DavitMemory /*memory*/,
                                                               uint64_t /*address*/,
                                                               uint64_t /*size*/) {
    return absl::UnimplementedError("this backend imports no memory");
  }
  virtual absl::StatusOr<DavitMemoryBudget> Budget() {
    return absl::UnimplementedError("this backend has no memory budget");
  }
  virtual absl::StatusOr<uint64_t> Residency(const Pipeline& /*pipeline*/,
                                             const DavitLaunchPlan& /*launch*/) {
    return absl::UnimplementedError("this backend has no cooperative launches");
  }
  virtual absl::StatusOr<std::unique_ptr<List>> Prepare(absl::Span<const Command> /*commands*/) {
    return absl::UnimplementedError("this backend prepares no lists");
  }

  // Called only on what Backend::OpenCheckingDevice gave. Gives the findings that no earlier call
  // has taken, oldest first.
  virtual std::vector<OwnedFinding> TakeFindings() { return {}; }

  // Frees the memory that is kept for reuse.
  virtual absl::Status Trim() { return absl::OkStatus(); }
  // Threads that may help to copy outputs; or null.
  virtual ThreadPool* threads() { return nullptr; }

  // Fails once the device is lost, so that neither cache goes on serving it. Must be cheap.
  virtual absl::Status Health() const { return absl::OkStatus(); }

  // Appends the backend's own counters, whose names are literals.
  virtual void AppendCounters(std::vector<DavitCounter>& /*counters*/) const {}
};

struct DeviceDescription {
  std::string name;
  std::string architecture;
  std::string driver;
  std::string uuid;
  std::string pci_address;
  std::vector<DavitCounter> attributes;  // Their names are literals.
  // Literals. Those of the two caches are added to them.
  std::vector<const char*> capabilities;
  std::vector<DavitMatrixShape> matrix_shapes;
  // The kind, the sizes and the limits. Its `size`, strings and arrays are filled from above.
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
  // Called instead for a device that checks, and only with "check". Its programs have no place in
  // the disk cache, and share an executable only if their names and sources are the same too.
  virtual absl::StatusOr<std::unique_ptr<Device>> OpenCheckingDevice(
      uint32_t /*ordinal*/, const CheckOptions& /*options*/) {
    return absl::UnimplementedError("this backend checks no kernels");
  }

  // What CompileOffline can emit.
  virtual std::vector<absl::string_view> OfflineFormats() const { return {}; }
  // Needs no device. `format` is one of OfflineFormats(); `architecture` may be empty.
  virtual absl::StatusOr<std::string> CompileOffline(const Program& /*program*/,
                                                     absl::string_view /*architecture*/,
                                                     absl::string_view /*format*/) {
    return absl::UnimplementedError("this backend compiles only for a device");
  }

  // Needs no device. `desc` gives the architecture and the launch; its lints are not this
  // function's to judge.
  virtual absl::StatusOr<Report> Examine(const Program& /*program*/,
                                         const DavitReportDesc& /*desc*/) {
    return absl::UnimplementedError("this backend gives no reports; ask cuda, which needs no GPU");
  }

  // For a backend that lists "disk_cache". Needs no device, and fails unless the code is stored.
  virtual absl::Status Warm(const Program& /*program*/, absl::string_view /*architecture*/) {
    return absl::UnimplementedError("this backend has no disk cache");
  }
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_BACKEND_H_
