#include "driver_api/frontend/stored.h"

#include "base/build_id.h"
#include "glslang/Public/ShaderLang.h"
#include "spirv-tools/libspirv.h"

namespace davit::driver {
namespace {

// Where glslang and SPIRV-Tools are linked statically, these three are one.
Fingerprint IdentifyFrontEnd() {
  // Private copies have a digest of their contents in their names, which libdavit holds.
  if (DAVIT_PRIVATE_FRONT_END) return OwnBuildId();
  Fingerprinter identity;
  for (const Fingerprint& id :
       {OwnBuildId(), BuildIdAt(reinterpret_cast<const void*>(&glslang::InitializeProcess)),
        BuildIdAt(reinterpret_cast<const void*>(&spvValidateWithOptions))}) {
    identity.Add(id.high).Add(id.low);
  }
  return identity.Finish();
}

}  // namespace

FrontEndCounters& FrontEndCounts() {
  static FrontEndCounters counters;
  return counters;
}

absl::StatusOr<StoredResult> StoredResult::For(absl::string_view stage, const Fingerprint& input) {
  static const Fingerprint kBuild = IdentifyFrontEnd();
  DAVIT_ASSIGN_OR_RETURN(disk::Store store, disk::Store::FromEnvironment());
  Fingerprinter key;
  key.Add(kBuild.high).Add(kBuild.low).Add(stage).Add(input.high).Add(input.low);
  return StoredResult(std::move(store), key.Finish());
}

bool StoredResult::Load(absl::FunctionRef<bool(absl::string_view)> accept) const {
  if (!store_.enabled()) return false;
  const bool hit = store_.Read(key_, accept);
  ++(hit ? FrontEndCounts().disk_hits : FrontEndCounts().disk_misses);
  return hit;
}

void StoredResult::Save(absl::string_view bytes) const {
  if (store_.Write(key_, bytes).ok()) ++FrontEndCounts().disk_writes;
}

}  // namespace davit::driver
