// The functions of davit_cache.h.

#include "davit/davit_cache.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/disk/store.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/frontend/stored.h"

namespace {

struct OwnedCacheInfo : DavitCacheInfo {
  std::string root;
};

}  // namespace

DavitError* davit_cache_info_create(const DavitCacheInfo** info) {
  return davit::AtBoundary([&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(davit::driver::CheckGiven(info, "`info`"));
    DAVIT_ASSIGN_OR_RETURN(const auto store, davit::disk::Store::FromEnvironment());
    DAVIT_ASSIGN_OR_RETURN(const davit::disk::Usage usage, store.Measure());
    auto made = std::make_unique<OwnedCacheInfo>();
    made->root = store.root();
    made->size = sizeof(DavitCacheInfo);
    made->folder = made->root.c_str();
    made->budget_bytes = store.budget();
    made->entries = usage.entries;
    made->bytes = usage.bytes;
    *info = made.release();
    return absl::OkStatus();
  });
}

void davit_cache_info_destroy(const DavitCacheInfo* info) {
  const std::unique_ptr<const OwnedCacheInfo> owner(static_cast<const OwnedCacheInfo*>(info));
}

DavitError* davit_cache_clear() {
  return davit::AtBoundary([]() -> absl::Status {
    DAVIT_ASSIGN_OR_RETURN(const auto store, davit::disk::Store::FromEnvironment());
    return store.Clear();
  });
}

DavitError* davit_program_counters(DavitCounter* counters, uint32_t capacity, uint32_t* count) {
  return davit::AtBoundary([&]() -> absl::Status {
    DAVIT_RETURN_IF_ERROR(davit::driver::CheckGiven(count, "`count`"));
    DAVIT_RETURN_IF_ERROR(davit::driver::CheckArray(counters, capacity, "`counters`"));
    const davit::driver::FrontEndCounters& counts = davit::driver::FrontEndCounts();
    const auto all = std::to_array<DavitCounter>({
        {.name = "source_compiles", .value = counts.source_compiles},
        {.name = "spirv_validations", .value = counts.validations},
        {.name = "reflections", .value = counts.reflections},
        {.name = "program_disk_hits", .value = counts.disk_hits},
        {.name = "program_disk_misses", .value = counts.disk_misses},
        {.name = "program_disk_writes", .value = counts.disk_writes},
    });
    *count = static_cast<uint32_t>(all.size());
    std::copy_n(all.begin(), std::min(capacity, *count), counters);
    return absl::OkStatus();
  });
}
