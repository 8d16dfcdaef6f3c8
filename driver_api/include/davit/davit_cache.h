// libdavit's view of the disk cache. The rules in abi_base.h hold here too.
//
// $DAVIT_CACHE_DIR names its folder, or is "off"; $DAVIT_CACHE_BYTES sets its budget. To fill it
// ahead of time, see DavitCompileExtension.warm.

#ifndef DAVIT_DAVIT_CACHE_H_
#define DAVIT_DAVIT_CACHE_H_

#include <stdint.h>

#include "davit/abi_base.h"
#include "davit/abi_device.h"

#ifdef __cplusplus
extern "C" {
#endif

// libdavit allocates it, with its string.
typedef struct DavitCacheInfo {
  uint32_t size;
  uint32_t reserved;
  const char* folder;  // Empty if the cache is off. It need not exist yet.
  uint64_t budget_bytes;
  uint64_t entries;
  uint64_t bytes;  // Each entry rounded up to 4 KiB, as the budget counts it.
} DavitCacheInfo;

// Lists the whole folder.
DAVIT_EXPORT DavitError* davit_cache_info_create(const DavitCacheInfo** info);
DAVIT_EXPORT void davit_cache_info_destroy(const DavitCacheInfo* info);

// Removes every entry, and no other file. Safe while other processes use the cache.
DAVIT_EXPORT DavitError* davit_cache_clear(void);

// As DavitApi.device_counters, for the work on programs that libdavit has done in this process:
// "source_compiles" (by glslang or the assembler), "spirv_validations", "reflections", and
// "program_disk_hits", "program_disk_misses" and "program_disk_writes". Names are never freed.
DAVIT_EXPORT DavitError* davit_program_counters(DavitCounter* counters, uint32_t capacity,
                                                uint32_t* count);

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_DAVIT_CACHE_H_
