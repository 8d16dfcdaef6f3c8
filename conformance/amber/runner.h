// Runs a case on a device.

#ifndef DAVIT_CONFORMANCE_AMBER_RUNNER_H_
#define DAVIT_CONFORMANCE_AMBER_RUNNER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "conformance/outcome.h"
#include "davit/davit.hpp"

namespace davit::amber {

// How RUN gives a kernel its grid. A backend may have other code for an indirect one.
enum class Launching : uint8_t { kDirect, kIndirect };

// Reads `text` as the file `file`, and runs it on a device of its own. With `defined`, the case
// relies on results that Vulkan leaves open. Whatever goes wrong is in the outcome.
conformance::Outcome RunCase(const Backend& backend, const std::string& file, std::string_view text,
                             bool defined, Launching launching = Launching::kDirect);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_RUNNER_H_
