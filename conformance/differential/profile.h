// What kernels may hold if two devices are to give the same results.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_PROFILE_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_PROFILE_H_

#include <cstdint>
#include <string>

#include "davit/davit.hpp"

namespace davit::differential {

// One bit each. A form is used only where all that it needs is on offer.
using Features = uint32_t;
inline constexpr Features kDefined = 1 << 0;  // The results in docs/results.md.
inline constexpr Features kWithInt8 = 1 << 1;
inline constexpr Features kWithInt16 = 1 << 2;
inline constexpr Features kWithInt64 = 1 << 3;
inline constexpr Features kWithHalf = 1 << 4;
inline constexpr Features kWithDouble = 1 << 5;
inline constexpr Features kWideAtomics = 1 << 6;
inline constexpr Features kDotProducts = 1 << 7;
inline constexpr Features kQuads = 1 << 8;           // Operations on four lanes, in uniform flow.
inline constexpr Features kWholeSubgroups = 1 << 9;  // On all lanes, in uniform flow.
inline constexpr Features kSubgroups = 1 << 10;      // On 32 lanes, in any flow.
inline constexpr Features kRotations = 1 << 11;
inline constexpr Features kIndirect = 1 << 12;

struct Profile {
  Features features = 0;
  uint32_t subgroup_size = 0;  // With kWholeSubgroups.
  uint32_t binding_alignment = 4;

  bool Has(Features wanted) const { return (features & wanted) == wanted; }
};

// What both devices have, and the GLSL front end can compile. `portable` leaves out what only
// Davit defines, even if both have it.
Profile CommonProfile(const DeviceInfo& first, const DeviceInfo& second, bool portable);

// "portable: int8 int16 ...".
std::string Describe(const Profile& profile);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_PROFILE_H_
