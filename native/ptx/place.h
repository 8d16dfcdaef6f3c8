// How a message names a line of PTX.

#ifndef DAVIT_NATIVE_PTX_PLACE_H_
#define DAVIT_NATIVE_PTX_PLACE_H_

#include <cstdint>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace davit::native {

// Any other file only gave the PTX, and has lines of its own or none.
inline bool IsPtxFileName(absl::string_view file_name) {
  return absl::EndsWithIgnoreCase(file_name, ".ptx");
}

inline std::string NameOfPtx(absl::string_view file_name) {
  return absl::StrCat(file_name, IsPtxFileName(file_name) ? "" : " (as PTX)");
}

// "scan.ptx:116", or "scan.cu (as PTX):116".
inline std::string PlaceInPtx(absl::string_view file_name, uint32_t line) {
  return absl::StrCat(NameOfPtx(file_name), ":", line);
}

}  // namespace davit::native

#endif  // DAVIT_NATIVE_PTX_PLACE_H_
