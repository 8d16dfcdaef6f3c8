// davit tune

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/data/values.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"
#include "tools/davit/kernel.h"
#include "tools/davit/tune/candidate.h"
#include "tools/davit/tune/difference.h"
#include "tools/davit/tune/ranges.h"
#include "tools/davit/tune/search.h"
#include "tools/davit/tune/space.h"
#include "tools/davit/tune/testbed.h"
#include "tools/davit/tune/tuning.h"

namespace davit::cli::tune {
namespace {

double ParseBudget(const std::string& text) {
  const std::string context = "--budget " + text;
  const double seconds = AsDouble(ParseNumber(text, context));
  if (seconds > 0) return seconds;
  throw UsageError(context + ": give more than 0 seconds");
}

std::vector<std::string> ParseTriedBlocks(const std::vector<std::string>& lists) {
  std::vector<std::string> all;
  for (const std::string& list : lists) {
    const std::vector<std::string> blocks = ParseBlockList(list, "--try-block " + list);
    all.insert(all.end(), blocks.begin(), blocks.end());
  }
  return all;
}

// The axes of the workgroup that --block can change. `arguments` are the default's.
std::array<bool, 3> SettableAxes(const Device& device, KernelArguments arguments) {
  arguments.block.reset();
  const Kernel kernel = LoadKernelOn(device, arguments);
  const bool is_free = kernel.program.is_native() && kernel.plan.workgroup_size[0] == 0;
  std::array<bool, 3> axes = {is_free, is_free, is_free};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const std::optional<uint32_t> id = kernel.plan.workgroup_size_ids[axis];
    if (!id) continue;
    axes[axis] = std::ranges::none_of(kernel.options.constants,
                                      [&](const Setting& each) { return each.key.number() == id; });
  }
  return axes;
}

// Another size is only the same work along an axis that the grid follows.
std::vector<std::string> BlocksToTry(const Device& device, const Candidate& usual,
                                     const std::array<bool, 3>& settable) {
  std::array<bool, 3> open = usual.grid_follows_block;
  if (usual.setup.launch.element_count != 0) open[0] = true;
  for (size_t axis = 0; axis < open.size(); ++axis) open[axis] = open[axis] && settable[axis];
  if (std::ranges::count(open, true) == 0) return {};
  // A shader's limit is that of its own size, and another size is another pipeline.
  const uint32_t own_limit =
      usual.setup.kernel.program.is_native() ? usual.pipeline.max_workgroup_invocations() : 0;
  return UsualBlocks(usual.setup.kernel.plan.workgroup_size, open,
                     own_limit != 0 ? own_limit : device.info().max_workgroup_invocations,
                     device.info());
}

void CheckSpace(const Space& space) {
  if (space.sizes().empty()) {
    throw UsageError(
        "there is nothing to tune; add --try NAME=VALUES, --try-macro NAME=VALUES or --try-block "
        "X,Y,Z. Workgroup sizes are tried unasked only without --block, where the kernel leaves "
        "them open and the grid follows from a count or names block.x");
  }
  if (PointsIn(space.sizes()) > kMostPoints) {
    throw UsageError("that is more than 2^48 candidates; try fewer values");
  }
}

class KernelTrials final : public Trials {
 public:
  // The first three must outlive it. It takes the pipeline of `usual`.
  KernelTrials(const Device& device, const Space& space, Testbed& testbed, Candidate& usual)
      : device_(device), space_(space), testbed_(testbed) {
    launch_flags_[space.start()] = usual.flags;
    entrants_.emplace(space.start(), testbed.EnterDefault(usual));
  }

  std::optional<std::string> Admit(const Point& point) override {
    try {
      Entrant entrant = Enter(point);
      if (const auto difference = testbed_.Check(entrant)) return "it differs " + *difference;
      entrants_.emplace(point, std::move(entrant));
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      if (testbed_.Recover()) return error.what();
      throw Failure(absl::StrFormat("the device was lost to %s; leave that out: %s",
                                    absl::StrJoin(FlagsAt(point), " "), error.what()));
    }
  }

  std::vector<double> Time(const Point& point, uint32_t runs) override {
    return testbed_.Time(entrants_.at(point), runs);
  }

  void Release(const Point& point) override { entrants_.erase(point); }

  double Now() override {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now.time_since_epoch()).count();
  }

  std::vector<std::string> FlagsAt(const Point& point) const {
    std::vector<std::string> flags = space_.FlagsAt(point);
    if (const auto found = launch_flags_.find(point); found != launch_flags_.end()) {
      flags.insert(flags.end(), found->second.begin(), found->second.end());
    }
    return flags;
  }

 private:
  Entrant Enter(const Point& point) {
    // Its notes would repeat the default's.
    std::cerr.setstate(std::ios::failbit);
    const absl::Cleanup speak_again = [] { std::cerr.clear(); };
    Candidate candidate(device_, space_.ArgumentsAt(point));
    launch_flags_[point] = candidate.flags;
    return testbed_.Enter(candidate);
  }

  const Device& device_;
  const Space& space_;
  Testbed& testbed_;
  std::map<Point, Entrant> entrants_;
  std::map<Point, std::vector<std::string>> launch_flags_;
};

Tuning Summarise(SearchResult result, const Space& space, const KernelTrials& trials) {
  Tuning tuning = {.candidates = PointsIn(space.sizes())};
  const double usual = std::ranges::find(result.ranking, space.start(), &Timing::point)->seconds;
  for (const Timing& each : result.ranking) {
    tuning.ranking.push_back(
        {.flags = trials.FlagsAt(each.point),
         .seconds = each.seconds,
         .speed_ratio = each.seconds > 0 ? std::optional(usual / each.seconds) : std::nullopt,
         .runs = each.runs,
         .is_default = each.point == space.start()});
  }
  std::ranges::sort(result.rejections, {}, &Rejection::point);
  for (const Rejection& each : result.rejections) {
    tuning.set_aside.push_back({trials.FlagsAt(each.point), each.reason});
  }
  return tuning;
}

void Tune(const TuneArguments& arguments) {
  const double budget = ParseBudget(arguments.budget);
  const Tolerance tolerance = ParseTolerance(arguments.tolerance);
  std::vector<std::string> blocks = ParseTriedBlocks(arguments.blocks);
  // Left alone, `cuda` would compile for their shapes only the candidates that were run most.
  const char* const setting = std::getenv(kSpecializeVariable);
  if (setting == nullptr || *setting == '\0' || std::string(setting) == "auto") {
    setenv(kSpecializeVariable, "always", /*overwrite=*/1);
  }
  const Device device = OpenDevice(arguments.run.backend);
  if (device.backend().info().name == "remote" && device.info().kind == DeviceKind::kGpu) {
    PrintNote("for a fair race on cuda, start the server with DAVIT_CUDA_SPECIALIZE=always");
  }
  Space space(arguments, device);
  const RunArguments usual_arguments = space.ArgumentsAt(space.start());
  Candidate usual(device, usual_arguments);
  PrintWarnings(usual.setup.kernel);
  const std::array<bool, 3> settable = SettableAxes(device, usual_arguments.kernel);
  if (!blocks.empty() && std::ranges::count(settable, true) == 0) {
    throw UsageError(
        "--try-block: the kernel fixes its workgroup size, or a --spec or a --try sets it; a "
        "shader "
        "leaves it open with layout(local_size_x_id = ID) in");
  }

  Testbed testbed(device, usual, arguments.ignored, tolerance);
  if (blocks.empty() && !arguments.run.kernel.block) blocks = BlocksToTry(device, usual, settable);
  if (!blocks.empty()) space.AddBlocks(blocks, usual.setup.kernel.plan.workgroup_size);
  CheckSpace(space);
  KernelTrials trials(device, space, testbed, usual);
  const Tuning tuning =
      Summarise(SearchSpace(space.sizes(), space.start(), budget, trials), space, trials);
  if (tuning.tried() < tuning.candidates) {
    PrintNote(absl::StrFormat("%d of %d candidates were tried; raise --budget to try more",
                              tuning.tried(), tuning.candidates));
  }
  if (arguments.json) {
    PrintTuningJson(device, tuning);
  } else {
    PrintTuning(tuning);
  }
}

}  // namespace
}  // namespace davit::cli::tune

void davit::cli::TuneCommand(const TuneArguments& arguments) { tune::Tune(arguments); }
