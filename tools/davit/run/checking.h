// davit run --check

#ifndef DAVIT_TOOLS_DAVIT_RUN_CHECKING_H_
#define DAVIT_TOOLS_DAVIT_RUN_CHECKING_H_

#include <optional>
#include <string>

#include "davit/check.hpp"
#include "davit/device.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/data/output_file.h"

namespace davit::cli {

// Nothing without --check.
std::optional<CheckOptions> ParseCheckOptions(const CheckArguments& arguments);

// As OpenDevice, but with `check` the default backend is null.
Device OpenDeviceToRun(const std::string& backend, const std::optional<CheckOptions>& check);

// For a failed dispatch. If the device has findings, prints them, writes them to `file` unless that
// is null, and throws. `sizes` tells how the command sized the launch, for an access out of bounds.
void FailOnFindings(const Device& device, OutputFile* file, const std::string& sizes);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_RUN_CHECKING_H_
