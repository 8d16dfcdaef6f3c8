// What the reader supports, in SPIR-V's own terms. docs/support.md is written from this table.

#ifndef DAVIT_COMPILER_SPIRV_SUPPORT_H_
#define DAVIT_COMPILER_SPIRV_SUPPORT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"

namespace davit::spirv {

class Binary;

struct Feature {
  // With numbers, since older SPIRV-Headers lack some of the names.
  struct Capability {
    uint32_t number;
    const char* name;
  };

  const char* description;
  // The DAVIT_CAP_ name of the devices that run it. Null if all do.
  const char* device_capability = nullptr;
  std::vector<Capability> capabilities;
  // False where what the kernel does decides whether it needs `device_capability`.
  bool needed_if_declared = true;
};

absl::Span<const Feature> Features();

// Refuses a program that declares the capability of an extension that no feature has, or a vendor's
// extension. Images and graphics are refused only where they are used, so that the error has a
// line. So is everything in a program that has other entry points, as it may be theirs.
void CheckDeclaredFeatures(const Binary& binary);

// The device capabilities that the program's own declarations call for.
std::vector<std::string> DeclaredNeeds(const Binary& binary);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_SUPPORT_H_
