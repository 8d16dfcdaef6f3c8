// Serves subgroup-uniform control flow on a device that has only maximal reconvergence, as lavapipe
// does. The second promises all that the first does.

#ifndef DAVIT_BACKENDS_VULKAN_RECONVERGENCE_H_
#define DAVIT_BACKENDS_VULKAN_RECONVERGENCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace davit::vulkan {

// The module with the one execution mode in place of the other. Nothing if it does not ask for
// uniform control flow, or if its branches break the stricter rules of maximal reconvergence.
std::optional<std::vector<uint32_t>> WithMaximalReconvergence(absl::Span<const uint32_t> words);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_RECONVERGENCE_H_
