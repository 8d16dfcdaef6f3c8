#include "backends/remote/server/objects.h"

#include <sys/random.h>

#include "backends/remote/server/system.h"

namespace davit::remote {
namespace {

// Far from zero, and from wrapping around.
uint64_t RandomFirstId() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) != 0) ThrowSystemError("cannot get random bytes");
  return (bits >> 2) | uint64_t{1} << 62;
}

}  // namespace

ObjectTable::ObjectTable() : first_id_(RandomFirstId()), next_id_(first_id_) {}

uint64_t ObjectTable::Add(std::shared_ptr<Served> object) {
  const std::lock_guard lock(mutex_);
  objects_.emplace(next_id_, std::move(object));
  return next_id_++;
}

std::shared_ptr<Served> ObjectTable::Remove(uint64_t id) {
  const std::lock_guard lock(mutex_);
  auto node = objects_.extract(id);
  if (node.empty()) RefuseId(id, "object");
  return std::move(node.mapped());
}

std::shared_ptr<Served> ObjectTable::FindAny(uint64_t id, const char* kind) const {
  const std::lock_guard lock(mutex_);
  const auto found = objects_.find(id);
  if (found == objects_.end()) RefuseId(id, kind);
  return found->second;
}

void ObjectTable::RefuseId(uint64_t id, const char* kind) const {
  const bool is_stale = id >= first_id_ && id < next_id_;
  throw Error(Code::kInvalidArgument,
              "id " + std::to_string(id) + " is no " + kind + " of this connection" +
                  (is_stale ? ": it has been destroyed" : "; use an id that the connection gave"));
}

}  // namespace davit::remote
