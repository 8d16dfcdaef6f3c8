// Follows uninitialised values through memory.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_VALUES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_VALUES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/buffer_view.h"
#include "backends/null/checker/definedness.h"
#include "backends/null/checker/origins.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Follows one launch. It reports nothing: what counts as a use is for Checker to say.
class ValueTracker {
 public:
  // Its state for one workgroup.
  struct Group {
    Definedness shared;
    std::vector<Definedness> own;  // By invocation, as far as any has used its private memory.
    Origins origins;
  };

  // Makes it ready for another workgroup. `under_way` counts it and all others.
  void End(Group& group, uint64_t under_way);

  // The lanes that reach a byte which is not defined.
  LaneMask Undefined(Group& group, const Accesses& accesses);
  // As in Checker.
  LaneMask Read(Group& group, const Accesses& accesses, Origin* origins);
  // Makes the bytes defined.
  void Write(Group& group, const Accesses& accesses);
  // Stores one lane's uninitialised value in workgroup or private memory.
  static void Store(Group& group, const Accesses& accesses, uint32_t lane, Origin origin);
  static void ForgetPrivate(Group& group, uint32_t local, uint64_t offset, uint64_t bytes);
  static void CopyPrivate(Group& group, uint32_t local, uint64_t from, uint64_t to, uint64_t bytes);

  Origin NewOrigin(Group& group, const UninitializedRead& read) {
    return group.origins.Add(read, room_);
  }
  // For a register that nothing has written.
  Origin ReadRegister(Group& group, SiteId site, uint32_t local, absl::string_view name);
  const std::string& NameOf(const UninitializedRead& read) const { return names_[read.position]; }

  // Of its own memory, taking workgroups that were under way together to be alike.
  uint64_t peak_bytes() const { return peak_group_bytes_ + buffers_.peak_bytes(); }

 private:
  Origin OriginOf(Group& group, const Accesses& accesses, uint32_t lane);

  BufferView buffers_;
  std::vector<std::string> names_;  // Of registers.
  absl::flat_hash_map<std::string, uint64_t> name_numbers_;
  uint64_t room_ = Origins::kRoom;
  uint64_t peak_group_bytes_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_VALUES_H_
