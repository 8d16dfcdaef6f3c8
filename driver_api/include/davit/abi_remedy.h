// The extension by which a plugin says how to get a capability that it lacks. libdavit adds that to
// its refusals, and does not offer the extension to hosts. See abi_base.h for the rules.

#ifndef DAVIT_ABI_REMEDY_H_
#define DAVIT_ABI_REMEDY_H_

#include <stdint.h>

#include "davit/abi_base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DAVIT_EXTENSION_REMEDY "davit.remedy"

typedef struct DavitRemedyExtension {
  uint32_t size;
  uint32_t reserved;  // Zero.
  // Gives a clause that lives as long as the backend handle, or null if there is nothing to say.
  DavitError* (*remedy)(DavitBackend backend, const char* capability, const char** text);
} DavitRemedyExtension;

#ifdef __cplusplus
}
#endif

#endif  // DAVIT_ABI_REMEDY_H_
