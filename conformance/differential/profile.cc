#include "conformance/differential/profile.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "davit/davit.hpp"

namespace davit::differential {
namespace {

constexpr auto kCapabilities = std::to_array<std::pair<Features, std::string_view>>({
    {kWithInt8, DAVIT_CAP_INT8},
    {kWithInt16, DAVIT_CAP_INT16},
    {kWithInt64, DAVIT_CAP_INT64},
    {kWithHalf, DAVIT_CAP_FLOAT16},
    {kWithDouble, DAVIT_CAP_FLOAT64},
    {kWideAtomics, DAVIT_CAP_INT64_ATOMICS},
    {kDotProducts, DAVIT_CAP_INTEGER_DOT_PRODUCT},
    {kQuads, DAVIT_CAP_SUBGROUPS},
    {kIndirect, DAVIT_CAP_INDIRECT_DISPATCH},
});

bool FrontEndHas(const std::string& extension) {
  try {
    Program::from_source("#version 450\n#extension " + extension + " : require\nvoid main() {}\n");
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Profile CommonProfile(const DeviceInfo& first, const DeviceInfo& second, bool portable) {
  const auto both = [&](std::string_view name) { return first.has(name) && second.has(name); };
  Profile profile;
  profile.binding_alignment =
      std::max({first.min_binding_alignment, second.min_binding_alignment, 4U});
  for (const auto& [feature, capability] : kCapabilities) {
    if (both(capability)) profile.features |= feature;
  }
  if (!portable && both(DAVIT_CAP_DEFINED_RESULTS)) profile.features |= kDefined;
  if (std::min(first.subgroup_size, second.subgroup_size) < 4) profile.features &= ~kQuads;
  if (profile.Has(kQuads) && first.subgroup_size == second.subgroup_size) {
    profile.features |= kWholeSubgroups;
    profile.subgroup_size = first.subgroup_size;
  }
  if (profile.Has(kDefined) && profile.subgroup_size == 32) {
    profile.features |= kSubgroups;
    if (FrontEndHas("GL_KHR_shader_subgroup_rotate")) profile.features |= kRotations;
  }
  if (!FrontEndHas("GL_EXT_integer_dot_product")) profile.features &= ~kDotProducts;
  return profile;
}

std::string Describe(const Profile& profile) {
  std::string text = profile.Has(kDefined) ? "defined:" : "portable:";
  for (const auto& [feature, capability] : kCapabilities) {
    if (feature != kQuads && profile.Has(feature)) text.append(" ").append(capability);
  }
  if (profile.Has(kSubgroups)) {
    text += profile.Has(kRotations) ? " divergent_subgroups rotations" : " divergent_subgroups";
  } else if (profile.Has(kQuads)) {
    text += profile.Has(kWholeSubgroups) ? " uniform_subgroups" : " uniform_quads";
  }
  return text;
}

}  // namespace davit::differential
