#include "backends/common/stored_code.h"

#include <algorithm>

#include "base/build_id.h"

namespace davit::backend {

Fingerprint StoredCode::KeyOf(absl::string_view form) const {
  Fingerprinter key;
  key.Add(OwnBuildId().high).Add(OwnBuildId().low);
  return key.Add(program_.high).Add(program_.low).Add(form).Finish();
}

bool StoredCode::Load(std::initializer_list<absl::string_view> forms,
                      absl::FunctionRef<bool(absl::string_view)> accept) const {
  if (!enabled()) return false;
  const bool hit = std::ranges::any_of(
      forms, [&](absl::string_view form) { return disk_->store.Read(KeyOf(form), accept); });
  (hit ? disk_->hits : disk_->misses).Add();
  return hit;
}

absl::Status StoredCode::Save(absl::string_view form, absl::string_view bytes) const {
  absl::Status status = disk_->store.Write(KeyOf(form), bytes);
  if (enabled()) (status.ok() ? disk_->writes : disk_->failed_writes).Add();
  return status;
}

}  // namespace davit::backend
