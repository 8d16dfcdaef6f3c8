// A client's objects, by their ids.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_OBJECTS_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_OBJECTS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/remote/server/quota.h"
#include "davit/davit.h"
#include "davit/error.hpp"

namespace davit::remote {

inline const DavitApi& Libdavit() {
  static const DavitApi& table = *davit_api();
  return table;
}

// For a failure that nobody could act on.
inline void Disregard(DavitError* error) {
  if (error != nullptr) error->destroy(error);
}

// Its handle ends with Destroy, after which libdavit refuses it. Its shares of the client's quotas
// last for as long as anything that keeps it alive in the backend holds it here too.
struct Served {
  virtual ~Served() = default;
  virtual const char* kind() const = 0;
  virtual DavitError* Destroy() = 0;

  std::shared_ptr<Served> parent;
  Quota::Share count;
  Quota::Share memory;
};

using Holds = std::vector<std::shared_ptr<const void>>;

template <typename Self, typename Handle, DavitError* (*DavitApi::*kDestroy)(Handle)>
struct ServedHandle : Served {
  // For one whose request failed after the handle was made.
  ~ServedHandle() override {
    if (!is_destroyed) Disregard((Libdavit().*kDestroy)(handle));
  }

  const char* kind() const override { return Self::kKind; }
  DavitError* Destroy() override {
    is_destroyed = true;
    return (Libdavit().*kDestroy)(handle);
  }

  Handle handle = nullptr;
  bool is_destroyed = false;
};

struct ServedBackend final : ServedHandle<ServedBackend, DavitBackend, &DavitApi::backend_close> {
  static constexpr const char* kKind = "backend";

  bool clears_buffers = false;
};

struct ServedBuffer final : ServedHandle<ServedBuffer, DavitBuffer, &DavitApi::buffer_destroy> {
  static constexpr const char* kKind = "buffer";

  uint64_t bytes = 0;
};

struct ServedPipeline final
    : ServedHandle<ServedPipeline, DavitPipeline, &DavitApi::pipeline_destroy> {
  static constexpr const char* kKind = "pipeline";
};

// Ids start at a random number and are never reused, so that one from another connection is
// refused rather than mistaken.
class ObjectTable {
 public:
  ObjectTable();

  uint64_t Add(std::shared_ptr<Served> object);

  // These two throw kInvalidArgument.
  std::shared_ptr<Served> Remove(uint64_t id);
  template <typename Kind>
  std::shared_ptr<Kind> Find(uint64_t id) const {
    const std::shared_ptr<Served> object = FindAny(id, Kind::kKind);
    if (auto found = std::dynamic_pointer_cast<Kind>(object)) return found;
    throw Error(Code::kInvalidArgument, "id " + std::to_string(id) + " is a " + object->kind() +
                                            ", where a " + Kind::kKind + " is needed");
  }

 private:
  std::shared_ptr<Served> FindAny(uint64_t id, const char* kind) const;
  [[noreturn]] void RefuseId(uint64_t id, const char* kind) const;

  mutable std::mutex mutex_;
  const uint64_t first_id_;
  uint64_t next_id_;
  std::unordered_map<uint64_t, std::shared_ptr<Served>> objects_;
};

// Those of one kind that are still held.
template <typename Kind>
class Roster {
 public:
  void Add(const std::shared_ptr<Kind>& object) {
    const std::lock_guard lock(mutex_);
    std::erase_if(members_, [](const std::weak_ptr<Kind>& member) { return member.expired(); });
    members_.push_back(object);
  }

  std::vector<std::shared_ptr<Kind>> All() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Kind>> all;
    for (const std::weak_ptr<Kind>& member : members_) {
      if (std::shared_ptr<Kind> held = member.lock()) all.push_back(std::move(held));
    }
    return all;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Kind>> members_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_OBJECTS_H_
