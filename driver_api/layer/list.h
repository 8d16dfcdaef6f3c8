// A prepared list, as libdavit knows it: enough to check an update, and to stand in for a plugin
// that has no lists.

#ifndef DAVIT_DRIVER_API_LAYER_LIST_H_
#define DAVIT_DRIVER_API_LAYER_LIST_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "davit/abi.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/translation.h"

namespace davit::driver {

// One checked command, which keeps its objects alive and never changes.
class ListEntry {
 public:
  explicit ListEntry(Device& device) : translation_(device) {}

  static absl::StatusOr<std::shared_ptr<const ListEntry>> Create(Device& device,
                                                                 const DavitCommand& given);
  absl::StatusOr<std::shared_ptr<const ListEntry>> Updated(const DavitListUpdate& update) const;

  // As the plugin gets it.
  const DavitCommand& command() const { return translation_.storage().commands.front(); }
  // Null unless it is a dispatch.
  const Pipeline* pipeline() const;

 private:
  absl::Status Fill(const DavitCommand& given, const ListEntry* former);

  Translation translation_;
  // In the host's handles, which may since have become stale.
  DavitCommand given_ = {};
  std::vector<DavitBufferRange> given_bindings_;
};

class List final : public Object {
 public:
  using Handle = DavitList;
  using Entries = std::vector<std::shared_ptr<const ListEntry>>;
  static constexpr Kind kKind = Kind::kList;

  List(Device& parent, Entries entries, std::string name);
  absl::Status Close() override { return device->Note(inner.Destroy()); }

  // Later updates do not change it.
  std::shared_ptr<const Entries> Snapshot();
  absl::Status Update(absl::Span<const DavitListUpdate> updates);

  const Ref<Device> device;
  const std::string label;

 private:
  absl::Mutex mutex_;
  std::shared_ptr<Entries> entries_ ABSL_GUARDED_BY(mutex_);
  bool lent_ ABSL_GUARDED_BY(mutex_) = false;  // A snapshot may share `entries_`.

 public:
  // Null without "graphs". After the entries, so that it ends before their objects.
  Inner<Handle> inner;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_LIST_H_
