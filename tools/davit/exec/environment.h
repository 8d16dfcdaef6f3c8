// Points this process's environment, and so that of the program it starts, at the Vulkan driver.

#ifndef DAVIT_TOOLS_DAVIT_EXEC_ENVIRONMENT_H_
#define DAVIT_TOOLS_DAVIT_EXEC_ENVIRONMENT_H_

#include <optional>
#include <string>

#include "davit/check.hpp"

namespace davit::cli {

// Makes the driver the only one that Vulkan's loader finds. Throws if it is not installed.
void SelectVulkanDriver(bool claim_graphics);

// Whether the environment turns the checker on, and names no file for its findings. The program
// would then go on after a fault and end well, unless it is supervised.
bool InheritsUnwatchedChecks();

// Throws if the backend cannot serve the driver, since a program would only say that it found no
// device, or go on without one. An empty name takes the default.
void SelectDriverBackend(std::string name, const std::optional<CheckOptions>& check);

// `journal` is the file in which the driver tells what it did and found.
void SelectDriverChecks(const CheckOptions& check, const std::string& journal);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_EXEC_ENVIRONMENT_H_
