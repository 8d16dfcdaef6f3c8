// Symbols, as the source has them.

#ifndef DAVIT_NATIVE_DEMANGLE_H_
#define DAVIT_NATIVE_DEMANGLE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace davit::native {

// Without the prefixes and namespaces that the compiler makes up. One that is not mangled stays as
// it is.
std::string DemangledText(absl::string_view symbol);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_DEMANGLE_H_
