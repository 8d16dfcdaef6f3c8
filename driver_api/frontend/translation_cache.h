// Source text to valid SPIR-V, by way of the disk cache.

#ifndef DAVIT_DRIVER_API_FRONTEND_TRANSLATION_CACHE_H_
#define DAVIT_DRIVER_API_FRONTEND_TRANSLATION_CACHE_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/encoding.h"
#include "driver_api/frontend/source.h"

namespace davit {

DAVIT_ENCODE_FIELDS(driver::IncludeSearch, name, quoted, includer, outcome);

}  // namespace davit

namespace davit::driver {

using Translator = absl::FunctionRef<absl::StatusOr<std::vector<uint32_t>>(IncludedFiles&)>;

// An entry lists each search for an included file, and is a hit only if every one ends as it did
// then. After a hit, ValidateOnce knows the words. `language` is a DavitLanguage.
absl::StatusOr<std::vector<uint32_t>> LoadOrTranslate(uint32_t language, const Source& source,
                                                      Translator translate);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_TRANSLATION_CACHE_H_
