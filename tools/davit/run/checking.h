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
std::optional<CheckOptions> ParseCheckOptions(const RunArguments& arguments);

// For a failed dispatch. If the device has findings, prints them, writes them to `file` unless that
// is null, and throws.
void FailOnFindings(const Device& device, OutputFile* file);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_RUN_CHECKING_H_
