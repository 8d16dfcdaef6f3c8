// What tells one build of a library from another.

#ifndef DAVIT_BASE_BUILD_ID_H_
#define DAVIT_BASE_BUILD_ID_H_

#include "base/fingerprint.h"

namespace davit {

// Of the loaded library or program that holds `address`, with all that is linked into it. It comes
// from the ELF build id, or else from the read-only segments, so it survives stripping and moving.
Fingerprint BuildIdAt(const void* address);

// Of the one that calls this.
const Fingerprint& OwnBuildId();

}  // namespace davit

#endif  // DAVIT_BASE_BUILD_ID_H_
