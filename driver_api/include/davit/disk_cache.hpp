// The disk cache of programs and compiled pipelines. Using it takes none of these calls.

#ifndef DAVIT_DISK_CACHE_HPP_
#define DAVIT_DISK_CACHE_HPP_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "davit/backend.hpp"
#include "davit/davit.h"
#include "davit/error.hpp"
#include "davit/handle.hpp"
#include "davit/pipeline.hpp"
#include "davit/program.hpp"

namespace davit::inline v1 {

// See DavitCacheInfo.
struct DiskCacheInfo {
  std::filesystem::path folder;  // Empty if the cache is off.
  uint64_t budget_bytes = 0;
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

inline DiskCacheInfo disk_cache_info() {
  const DavitCacheInfo* raw = nullptr;
  check(davit_cache_info_create(&raw));
  const std::unique_ptr<const DavitCacheInfo, void (*)(const DavitCacheInfo*)> owner(
      raw, davit_cache_info_destroy);
  return {raw->folder, raw->budget_bytes, raw->entries, raw->bytes};
}

inline void clear_disk_cache() { check(davit_cache_clear()); }

// Compiles a pipeline into the cache, where a device of that architecture ("sm_90"; empty takes the
// backend's default) will find it. Needs no device. Throws if the cache cannot take it.
inline void warm_disk_cache(const Backend& backend, const Program& program,
                            const std::string& architecture = "",
                            const PipelineOptions& options = {}) {
  const auto* table =
      static_cast<const DavitCompileExtension*>(backend.extension(DAVIT_EXTENSION_COMPILE));
  if (table == nullptr || table->warm == nullptr) {
    throw Error(Code::kUnimplemented, backend.info().name + ": the backend has no disk cache");
  }
  const RawPipelineDesc pipeline(program, options);
  auto desc = detail::blank<DavitCompileDesc>();
  desc.pipeline = pipeline.get();
  desc.architecture = architecture.c_str();
  check(table->warm(backend.handle(), &desc));
}

// See davit_program_counters.
inline Counters program_counters() {
  uint32_t count = 0;
  check(davit_program_counters(nullptr, 0, &count));
  std::vector<DavitCounter> raw(count);
  check(davit_program_counters(raw.data(), count, &count));
  return detail::counters_from(raw.data(), count);
}

}  // namespace davit::inline v1

#endif  // DAVIT_DISK_CACHE_HPP_
