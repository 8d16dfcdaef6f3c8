#include "tools/davit/bench/speed/first_result.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <sstream>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/child.h"
#include "tools/davit/bench/speed/launchers.h"
#include "tools/davit/bench/speed/race.h"
#include "tools/davit/bench/speed/rival.h"
#include "tools/davit/bench/speed/stage.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

constexpr uint32_t kFirstResultProcesses = 3;
// Starts the output of a process whose device cannot run the kernel. The reason follows.
constexpr std::string_view kAbsentMark = "absent: ";

class Stopwatch {
 public:
  // The seconds since the last call, or since it was made.
  double Lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

void PrintFirstResultTimes(const std::string& backend, const BenchKernel& kernel) {
  const Program program = ShaderOf(kernel);
  const KernelCase problem = kernel.make(Scale::kTiny);

  Stopwatch stopwatch;
  const Device device = Device::open(backend);
  const double opening = stopwatch.Lap();
  RequireCapability(device, kernel);
  reflect(program);  // The pipeline finds this plan.
  const double reflecting = stopwatch.Lap();
  const auto launcher = PipelineLauncher(CompileShader(device, program), problem);
  Stage stage(device, problem);
  stage.LaunchOnce(*launcher);
  const std::vector<Workload::Words> results = stage.ReadResults();
  double running = stopwatch.Lap();
  if (device.backend().info().name != "vulkan") running += reflecting;

  if (device.counters()["pipeline_compiles"] == 0) throw Failure("a cache served a cold compile");
  if (!IsRight(problem, results)) throw Failure("the result is wrong");
  std::cout << opening << ' ' << running << '\n';
}

// The samples of one kernel on one backend. It takes no more once one is absent or has failed.
class FirstResultSamples {
 public:
  FirstResultSamples(std::string row, ChildCall call)
      : row_(std::move(row)), call_(std::move(call)) {}

  void SetAbsent(std::string reason) { out_ = Timing{.reason = std::move(reason)}; }

  void Take(const TemporaryFolder& folder, std::vector<FailedRow>& failures) {
    if (out_) return;
    const size_t before = failures.size();
    NoteFailure(row_, failures, [&] { Read(RunChild(call_, folder)); });
    if (failures.size() != before) out_ = Timing{Timing::State::kFailed, failures.back().reason};
  }

  FirstResultTiming Medians() const {
    if (out_) return {*out_, *out_};
    return {Timing::Of(from_start_), Timing::Of(once_open_)};
  }

 private:
  void Read(const std::string& output) {
    if (output.starts_with(kAbsentMark)) {
      SetAbsent(output.substr(kAbsentMark.size()));
      return;
    }
    double opening = 0;
    double running = 0;
    if (!(std::istringstream(output) >> opening >> running)) {
      throw Failure("the new process gave no time");
    }
    from_start_.push_back(opening + running);
    once_open_.push_back(running);
  }

  std::string row_;
  ChildCall call_;
  std::optional<Timing> out_;
  std::vector<double> from_start_;
  std::vector<double> once_open_;
};

}  // namespace

FirstResultReport MeasureFirstResults(const Device& device, const std::string& backend,
                                      std::span<const BenchKernel> kernels, bool quick,
                                      std::vector<FailedRow>& failures) {
  const TemporaryFolder folder;
  const Rival rival = FindRival(device);
  FirstResultReport report = {.is_judged = !quick && kernels.size() == AllBenchKernels().size()};
  for (const BenchKernel& kernel : kernels) {
    const std::string row = absl::StrCat("first-result/", kernel.name);
    const std::vector<std::string> arguments = {"--first-result-child", kernel.name};
    FirstResultSamples own(row, {arguments, backend});
    FirstResultSamples vulkan(row + "/vulkan", {arguments, rival.info ? rival.backend() : ""});
    if (!rival.info) vulkan.SetAbsent(rival.absence);
    for (uint32_t process = 0; process < (quick ? 1 : kFirstResultProcesses); ++process) {
      own.Take(folder, failures);
      vulkan.Take(folder, failures);
    }
    report.kernels.push_back({kernel.name, own.Medians(), vulkan.Medians()});
  }
  return report;
}

void RunFirstResultChild(const std::string& backend, const std::string& name) {
  const std::span<const BenchKernel> all = AllBenchKernels();
  const auto kernel = std::ranges::find(all, name, &BenchKernel::name);
  if (kernel == all.end()) throw UsageError("there is no kernel \"" + name + "\"");
  try {
    PrintFirstResultTimes(backend, *kernel);
  } catch (const std::exception& error) {
    if (!IsAbsence(error)) throw;
    std::cout << kAbsentMark << error.what();
  }
}

}  // namespace davit::cli
