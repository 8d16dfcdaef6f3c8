// What Vulkan's features, properties and extensions are called among Davit's capabilities.

#ifndef DAVIT_CONFORMANCE_AMBER_FEATURES_H_
#define DAVIT_CONFORMANCE_AMBER_FEATURES_H_

#include <string_view>

namespace davit::amber {

inline constexpr std::string_view kSubgroups = "subgroups";

// Empty when any device that runs SPIR-V will do. A name that is not known stands for itself, so a
// case that needs it is skipped unless a plugin lists it.
std::string_view CapabilityFor(std::string_view name);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_FEATURES_H_
