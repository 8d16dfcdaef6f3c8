// The options of `run` for a launch of several rounds. Wrong ones are UsageErrors.

#ifndef DAVIT_TOOLS_DAVIT_RUN_ROUNDS_H_
#define DAVIT_TOOLS_DAVIT_RUN_ROUNDS_H_

#include <vector>

#include "davit/launch.hpp"
#include "davit/plan.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/run/slots.h"

namespace davit::cli {

// Sets the launch's rounds, changed word and feedback.
void ChooseRounds(const BindingPlan& plan, const RunArguments& arguments, LaunchPlan& launch);

// Gives each source of feedback that has no size of its own that of its target.
void SizeFeedbackSources(const LaunchPlan& launch, std::vector<Slot>& slots);

// After the run: says so if the last round still changed something.
void NoteUnfinishedRounds(const LaunchPlan& launch, const std::vector<Slot>& slots);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_RUN_ROUNDS_H_
