// A client's prepared list, and the objects that it keeps alive.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SERVED_LIST_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SERVED_LIST_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/remote/server/objects.h"

namespace davit::remote {

// Once it is in the table, its commands need Session::lists_mutex.
class ServedList final : public ServedHandle<ServedList, DavitList, &DavitApi::list_destroy> {
 public:
  static constexpr const char* kKind = "list";

  struct Named {
    std::shared_ptr<const void> pipeline;
    Holds bindings;
    std::shared_ptr<const void> source;
    std::shared_ptr<const void> target;
  };

  // The commands' objects, to change. Replays keep those that they had.
  std::vector<Named>& Edit() {
    if (named_.use_count() != 1) named_ = std::make_shared<std::vector<Named>>(*named_);
    return *named_;
  }

  std::shared_ptr<const void> HoldForReplay() const { return named_; }

  uint64_t weight = 0;  // About the bytes that its commands take.

 private:
  std::shared_ptr<std::vector<Named>> named_ = std::make_shared<std::vector<Named>>();
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SERVED_LIST_H_
