// What libdavit knows of each of a plugin's objects: enough to check every call on it.

#ifndef DAVIT_DRIVER_API_LAYER_OBJECTS_H_
#define DAVIT_DRIVER_API_LAYER_OBJECTS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "base/abi_bridge.h"
#include "base/fingerprint.h"
#include "davit/abi.h"
#include "driver_api/layer/findings.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/notifier.h"
#include "driver_api/layer/task_queue.h"
#include "driver_api/plans/plan.h"
#include "driver_api/trace/device_clock.h"
#include "driver_api/trace/queue_track.h"
#include "native/contents.h"

namespace davit::driver {

// Owns one of the plugin's own handles. Declare it after the reference to its parent, so that it
// ends first.
template <typename Handle>
class Inner {
 public:
  explicit Inner(DavitError* (*destroy)(Handle)) : destroy_(destroy) {}
  Inner(const Inner&) = delete;
  Inner& operator=(const Inner&) = delete;
  ~Inner() {
    if (DavitError* error = Destroy()) error->destroy(error);
  }

  Handle get() const { return handle_; }
  // For the plugin's function that creates it.
  Handle* receive() { return &handle_; }
  DavitError* Destroy() {
    return handle_ == nullptr ? nullptr : destroy_(std::exchange(handle_, nullptr));
  }

 private:
  DavitError* (*destroy_)(Handle);
  Handle handle_ = nullptr;
};

class Backend final : public Object {
 public:
  using Handle = DavitBackend;
  static constexpr Kind kKind = Kind::kBackend;

  explicit Backend(const DavitApi& table) : plugin(table), inner(table.backend_close) {}
  absl::Status Close() override { return TakeError(inner.Destroy()); }

  // `ordinal` may be DAVIT_DEFAULT_DEVICE. The plugin is asked once for each device, and the answer
  // lives as long as the backend. None of its strings is null.
  absl::StatusOr<const DavitDeviceInfo*> DescribeDevice(uint32_t ordinal);
  absl::StatusOr<uint32_t> CountDevices() const;

  const DavitApi plugin;
  Inner<Handle> inner;
  std::string name;
  std::string version;
  std::string path;
  std::string choice;
  uint32_t default_device = 0;
  bool checks = false;  // It was opened as "auto:check", so each of its devices does.
  Findings::Peers reporting;

 private:
  absl::Mutex mutex_;
  std::map<uint32_t, DavitDeviceInfo> devices_ ABSL_GUARDED_BY(mutex_);
};

bool HasCapability(const DavitDeviceInfo& info, absl::string_view capability);

class Device final : public Object {
 public:
  using Handle = DavitDevice;
  static constexpr Kind kKind = Kind::kDevice;

  Device(Backend& parent, const DavitDeviceInfo& description);
  absl::Status Close() override;

  // `what` needs `capability`.
  absl::Status Require(absl::string_view capability, absl::string_view what) const;

  // Fails once the device is lost, with the error that first said so.
  absl::Status Health() const {
    return lost_.load(std::memory_order_acquire) ? Loss() : absl::OkStatus();
  }
  // Takes what a call of the plugin on this device returned, and notes a loss.
  absl::Status Note(DavitError* error) {
    return error == nullptr ? absl::OkStatus() : NoteFailure(error);
  }

  const Ref<Backend> backend;
  const DavitApi& plugin;
  const DavitDeviceInfo& info;
  Inner<Handle> inner;
  std::unique_ptr<Findings> findings;  // Null unless it checks.
  // The capabilities that frequent calls ask about, looked up once.
  const bool has_cooperative;
  const bool has_fixpoint;
  const bool has_indirect_dispatch;
  const bool has_timestamps;
  const bool has_peers;
  const bool has_interop;
  const bool has_graphs;
  const bool has_addresses;  // Whether a host may learn a buffer's.
  TaskQueue tasks;
  trace::DeviceClock trace_clock{info.timestamp_period_ns};

 private:
  absl::Status Loss() const;
  absl::Status NoteFailure(DavitError* error);

  std::atomic<bool> lost_ = false;
  mutable absl::Mutex mutex_;
  absl::Status loss_ ABSL_GUARDED_BY(mutex_);
};

struct Buffer final : Object {
  using Handle = DavitBuffer;
  static constexpr Kind kKind = Kind::kBuffer;

  explicit Buffer(Device& parent) : device(parent), inner(parent.plugin.buffer_destroy) {}
  absl::Status Close() override { return device->Note(inner.Destroy()); }

  const Ref<Device> device;
  Inner<Handle> inner;
  DavitBufferInfo info = {};
  uint64_t imported = 0;  // Its address, if that may be less aligned than the backend's own.
};

// A native pipeline's code and variables, which its siblings share.
struct NativeModule {
  Fingerprint program;
  Fingerprint constants;
  Fingerprint folded;     // Of its code, if it has constants.
  uint32_t flags = 0;     // As the host gave them.
  bool is_cubin = false;  // CUDA C++ whose PTX the driver could not take.
  std::vector<native::Global> globals;
};

struct Pipeline final : Object {
  using Handle = DavitPipeline;
  static constexpr Kind kKind = Kind::kPipeline;

  explicit Pipeline(Device& parent) : device(parent), inner(parent.plugin.pipeline_destroy) {}
  absl::Status Close() override { return device->Note(inner.Destroy()); }

  const Ref<Device> device;
  Inner<Handle> inner;
  std::string name;
  std::unique_ptr<Plan> plan;
  uint64_t static_shared_bytes = 0;
  // Of a workgroup, where the kernel has a limit of its own.
  uint32_t max_invocations = UINT32_MAX;
  const char* invocations_reason = "";
  // The plan's bindings, arranged as calls give them.
  const DavitBinding* shared = nullptr;
  std::vector<const DavitBinding*> buffers;  // All but `shared`.
  std::vector<const DavitBinding*> inputs;
  std::vector<const DavitBinding*> outputs;
  std::vector<const DavitBinding*> persistent;
  NativeModule module;
};

struct Queue final : Object {
  using Handle = DavitQueue;
  static constexpr Kind kKind = Kind::kQueue;

  explicit Queue(Device& parent) : device(parent), inner(parent.plugin.queue_destroy) {}
  absl::Status Close() override {
    track.reset();
    return device->Note(inner.Destroy());
  }

  const Ref<Device> device;
  Inner<Handle> inner;
  std::atomic<DavitTicket> last_ticket = 0;
  uint32_t priority = 0;
  std::string label;
  Notifier notifier;
  std::unique_ptr<trace::QueueTrack> track;  // Null unless its work is being timed.
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_OBJECTS_H_
