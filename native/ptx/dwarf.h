// The entries of the DWARF in PTX, with the few attributes that Davit uses.

#ifndef DAVIT_NATIVE_PTX_DWARF_H_
#define DAVIT_NATIVE_PTX_DWARF_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "native/ptx/module.h"

namespace davit::native::dwarf {

enum Tag : uint8_t {
  kArray = 0x01,
  kClass = 0x02,
  kParameter = 0x05,
  kMember = 0x0d,
  kPointer = 0x0f,
  kReference = 0x10,
  kStruct = 0x13,
  kUnion = 0x17,
  kInheritance = 0x1c,
  kSubrange = 0x21,
  kFunction = 0x2e,
  kVariable = 0x34,
  kMoveReference = 0x42,
};

// Entries refer to each other by their places in the section. What one lacks is zero or empty.
struct Entry {
  uint64_t tag = 0;
  std::string name;
  std::string linkage_name;
  std::vector<uint64_t> children;
  uint64_t type = 0;
  uint64_t origin = 0;
  uint64_t bytes = 0;
  uint64_t count = 0;  // Of a subrange.
  bool is_declaration = false;
  bool is_bit_field = false;
  absl::string_view symbol;  // A variable lies at `offset` from it. It points into the PTX.
  uint64_t offset = 0;       // A member's too.
  uint32_t first_line = 0;   // Of the labels round its code, in the PTX.
  uint32_t last_line = 0;
  std::vector<std::string> registers;  // Of a variable that moves among several.
  Location call;
};

using Entries = std::map<uint64_t, Entry>;

// Those of the first unit, since PTX has no more, as far as any damage. A reference may lead
// nowhere, or round in a ring.
Entries ReadEntries(absl::string_view ptx);

}  // namespace davit::native::dwarf

#endif  // DAVIT_NATIVE_PTX_DWARF_H_
