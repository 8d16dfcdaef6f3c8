// The variables and inlined calls that a module's DWARF describes.

#ifndef DAVIT_NATIVE_PTX_DEBUG_INFO_H_
#define DAVIT_NATIVE_PTX_DEBUG_INFO_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "native/ptx/module.h"

namespace davit::native {

// A variable of the source that lies in memory. A size that is not known is zero. What a pointer
// parameter points to counts as one if it has padding, under the parameter's symbol.
struct DebugVariable {
  std::string name;
  std::string symbol;  // The PTX variable that it is, or is part of.
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t element_bytes = 0;  // Of the innermost array's; zero if it is no array.
  // The bytes of an element that a copy may move although nothing has written them: those in no
  // member, in bit fields, and outside any one member of a union. Empty if there are none.
  std::vector<bool> padding;

  bool operator==(const DebugVariable&) const = default;
};

inline bool IsPadding(const std::vector<bool>& padding, uint64_t offset) {
  return !padding.empty() && padding[offset % padding.size()];
}

// A GPU needs none of it, so damage is no error: this gives what it could read before any.
std::vector<DebugVariable> ReadDebugVariables(absl::string_view ptx);

// The source's variables by the names of the registers that hold them, for those that move among
// several. The outer key is the line in the PTX of the label with which their function's code
// starts.
using DebugRegisters = std::map<uint32_t, std::map<std::string, std::string>>;
DebugRegisters ReadDebugRegisters(absl::string_view ptx);

// With full debug information a `.loc` has no `inlined_at`, and only this says where code came
// from.
struct DebugCall {
  uint32_t first_line = 0;  // Its code lies between the labels on these lines of the PTX.
  uint32_t last_line = 0;
  Location location;
};

// The calls that were inlined, each before those within it.
std::vector<DebugCall> ReadDebugCalls(absl::string_view ptx);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_PTX_DEBUG_INFO_H_
