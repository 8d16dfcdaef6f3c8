// Commands that are checked once and replayed cheaply: on CUDA, a graph.

#ifndef DAVIT_PREPARED_LIST_HPP_
#define DAVIT_PREPARED_LIST_HPP_

#include <cstdint>
#include <optional>
#include <vector>

#include "davit/abi.h"
#include "davit/buffer.hpp"
#include "davit/error.hpp"
#include "davit/handle.hpp"
#include "davit/launch.hpp"
#include "davit/views.hpp"

namespace davit::inline v1 {

// New arguments for command number `index`. What is not given stays as it is.
struct ListUpdate {
  uint32_t index = 0;
  std::optional<LaunchPlan> launch{};
  std::vector<BufferRange> bindings{};
  std::optional<BufferRange> source{};  // Of a copy, or an indirect grid.
  std::optional<BufferRange> target{};  // Of a copy, a fill or a timestamp.
};

// From Device::prepare; a Queue submits it. It keeps its pipelines and buffers alive. Neither
// changing it nor destroying it affects replays that have been submitted.
class PreparedList {
 public:
  // Takes ownership.
  explicit PreparedList(DavitList handle) : handle_(handle) {}

  // These two change the dispatch that is command number `index`.
  PreparedList& set_launch(uint32_t index, const LaunchPlan& launch) {
    const DavitLaunchPlan raw = launch.raw();
    DavitListUpdate change = blank_update(index);
    change.launch = &raw;
    return apply(&change, 1);
  }
  PreparedList& set_bindings(uint32_t index, List<BufferRange> bindings) {
    DavitListUpdate change = blank_update(index);
    bind(bindings, change);
    return apply(&change, 1);
  }

  // Makes all the updates or none.
  PreparedList& update(List<ListUpdate> updates) {
    std::vector<DavitLaunchPlan> launches;
    std::vector<DavitListUpdate> changes;
    launches.reserve(updates.size());
    changes.reserve(updates.size());
    for (const ListUpdate& each : updates) {
      DavitListUpdate& change = changes.emplace_back(blank_update(each.index));
      if (each.launch) change.launch = &launches.emplace_back(each.launch->raw());
      if (!each.bindings.empty()) bind(each.bindings, change);
      if (each.source) change.source = &*each.source;
      if (each.target) change.target = &*each.target;
    }
    return apply(changes.data(), updates.size());
  }

  DavitList handle() const { return handle_.get(); }

 private:
  static DavitListUpdate blank_update(uint32_t index) {
    auto change = detail::blank<DavitListUpdate>();
    change.index = index;
    return change;
  }

  // Null would keep the old bindings, where none at all should be an error.
  static void bind(List<BufferRange> bindings, DavitListUpdate& change) {
    static constexpr DavitBufferRange kNone{};
    change.bindings = bindings.size() == 0 ? &kNone : bindings.data();
    change.binding_count = bindings.size();
  }

  PreparedList& apply(const DavitListUpdate* changes, uint32_t count) {
    check(detail::api().list_update(handle(), changes, count, sizeof(DavitListUpdate)));
    return *this;
  }

  detail::Owned<DavitList, &DavitApi::list_destroy> handle_;
};

}  // namespace davit::inline v1

#endif  // DAVIT_PREPARED_LIST_HPP_
