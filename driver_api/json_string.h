// Text in JSON.

#ifndef DAVIT_DRIVER_API_JSON_STRING_H_
#define DAVIT_DRIVER_API_JSON_STRING_H_

#include <string>

#include "absl/strings/string_view.h"

namespace davit::driver {

// Quoted, and on one line. A byte that is not UTF-8 becomes U+FFFD.
std::string JsonString(absl::string_view text);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_JSON_STRING_H_
