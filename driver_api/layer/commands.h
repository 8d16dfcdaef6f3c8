// Checking the commands of a submission.

#ifndef DAVIT_DRIVER_API_LAYER_COMMANDS_H_
#define DAVIT_DRIVER_API_LAYER_COMMANDS_H_

#include "absl/status/status.h"
#include "davit/abi_work.h"
#include "driver_api/layer/translation.h"

namespace davit::driver {

// Leaves them in the translation's `commands` as the plugin gets them, less those that do nothing.
absl::Status TranslateCommands(const DavitSubmission& submission, Translation& translation);

// The same for one command of a prepared list, which is kept even if it does nothing.
absl::Status TranslateListCommand(DavitCommand command, Translation& translation);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_COMMANDS_H_
