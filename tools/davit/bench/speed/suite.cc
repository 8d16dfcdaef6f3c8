#include "tools/davit/bench/speed/suite.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/speed/ceilings.h"
#include "tools/davit/bench/speed/launchers.h"
#include "tools/davit/bench/speed/race.h"
#include "tools/davit/bench/speed/rival.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

// Makes the next few cases while a GPU runs the present one. A processor is left to its kernel.
class CaseSupply {
 public:
  CaseSupply(std::span<const BenchKernel> kernels, Scale scale) : rest_(kernels), scale_(scale) {
    while (!rest_.empty() && started_.size() < kAhead) StartNext();
  }

  KernelCase Take() {
    if (!rest_.empty()) StartNext();
    std::future<KernelCase> next = std::move(started_.front());
    started_.pop_front();
    return next.get();
  }

 private:
  static constexpr size_t kAhead = 4;

  void StartNext() {
    const auto policy = scale_ == Scale::kGpu ? std::launch::async : std::launch::deferred;
    started_.push_back(std::async(policy, rest_.front().make, scale_));
    rest_ = rest_.subspan(1);
  }

  std::span<const BenchKernel> rest_;
  Scale scale_;
  std::deque<std::future<KernelCase>> started_;
};

bool IsVulkanColumn(Column column) {
  return column == Column::kVulkanRobust || column == Column::kVulkanUnchecked;
}

// The same hardware again, as a device that finds `value` in the environment's `variable`.
Device OpenAgainWith(const Device& device, const char* variable, const char* value) {
  const char* const setting = std::getenv(variable);
  const absl::Cleanup restore = [variable,
                                 before = std::string(setting == nullptr ? "" : setting)] {
    setenv(variable, before.c_str(), /*overwrite=*/1);
  };
  setenv(variable, value, /*overwrite=*/1);
  return Device::open(device.backend(), {.ordinal = device.info().ordinal});
}

class Suite {
 public:
  Suite(const Device& device, bool quick)
      : device_(device),
        rival_(FindRival(device)),
        on_cuda_(device.backend().info().name == "cuda"),
        on_null_(device.backend().info().name == "null") {
    if (!quick) scale_ = device.info().kind == DeviceKind::kCpu ? Scale::kCpu : Scale::kGpu;
    if (on_cuda_)
      variants_.emplace(Column::kGeneral, OpenAgainWith(device, kSpecializeVariable, "off"));
    if (on_null_) {
      variants_.emplace(Column::kOneThread, OpenAgainWith(device, "DAVIT_THREADS", "1"));
      variants_.emplace(Column::kTwoThreads, OpenAgainWith(device, "DAVIT_THREADS", "2"));
    }
  }

  Scale scale() const { return scale_; }

  SpeedReport BlankReport() const {
    return {
        .device = device_.info().name,
        .vulkan_device = rival_.info ? rival_.info->name : "",
        .on_null = on_null_,
        .is_judged = (on_cuda_ && scale_ == Scale::kGpu) || (on_null_ && scale_ == Scale::kCpu)};
  }

  KernelResult Run(const BenchKernel& kernel, const KernelCase& problem) {
    KernelResult result = {kernel.name, problem.description, kernel.ceiling, problem.work};
    if (on_null_) result.meets_vulkan = Column::kDavit;
    std::map<const Device*, Stage> stages;
    std::vector<Entrant> entrants;
    for (const Column column : kColumns) {
      if (!Applies(column, kernel)) continue;
      Entrant& entrant = entrants.emplace_back(Entrant{.timing = &result[column]});
      Attempt(entrant, [&] {
        const Device& device = DeviceOf(column);
        entrant.launcher = LauncherFor(column, device, kernel, problem);
        entrant.stage = &stages.try_emplace(&device, device, problem).first->second;
      });
    }
    result.launches = RunRace(problem, entrants, scale_ == Scale::kTiny);
    return result;
  }

 private:
  bool Applies(Column column, const BenchKernel& kernel) const {
    if (column == Column::kNvcc || column == Column::kGeneral) return on_cuda_;
    if (column == Column::kOneThread || column == Column::kTwoThreads) return on_null_;
    if (column != Column::kCublas) return true;
    return on_cuda_ && scale_ == Scale::kGpu && kernel.ceiling == Ceiling::kTensor;
  }

  const Device& DeviceOf(Column column) {
    if (variants_.contains(column)) return variants_.at(column);
    if (!IsVulkanColumn(column)) return device_;
    if (!rival_.info) throw Error(Code::kUnimplemented, rival_.absence);
    if (!vulkan_) vulkan_ = Device::open(rival_.backend());
    return *vulkan_;
  }

  static std::unique_ptr<Launcher> LauncherFor(Column column, const Device& device,
                                               const BenchKernel& kernel,
                                               const KernelCase& problem) {
    const uint32_t ordinal = device.info().ordinal;
    if (column == Column::kNvcc) return TwinLauncher(ordinal, kernel.name, problem);
    if (column == Column::kCublas) return CublasLauncher(ordinal, problem);
    const PipelineOptions options = {
        .unchecked = column == Column::kUnchecked || column == Column::kVulkanUnchecked,
        .fast_math = column == Column::kFastMath};
    return PipelineLauncher(CompileShader(device, ShaderFor(device, kernel), options), problem);
  }

  const Device& device_;
  Rival rival_;
  bool on_cuda_;
  bool on_null_;
  Scale scale_ = Scale::kTiny;
  std::map<Column, Device> variants_;  // For the columns that differ in a setting of the device.
  std::optional<Device> vulkan_;
};

void AddFailedColumns(const KernelResult& result, std::vector<FailedRow>& failures) {
  for (const Column column : kColumns) {
    if (result[column].state != Timing::State::kFailed) continue;
    NoteFailure(absl::StrCat(result.name, "/", ColumnName(column)), failures,
                [&] { throw Failure(result[column].reason); });
  }
}

}  // namespace

SpeedReport MeasureKernels(const Device& device, std::span<const BenchKernel> kernels, bool quick,
                           std::vector<FailedRow>& failures) {
  Suite suite(device, quick);
  CaseSupply cases(kernels, suite.scale());
  SpeedReport report = suite.BlankReport();
  report.has_every_kernel = kernels.size() == AllBenchKernels().size();
  NoteFailure("ceiling/copy", failures,
              [&] { report.copy_bytes_per_second = MeasureCopyRate(device, suite.scale()); });
  NoteFailure("ceiling/float32", failures, [&] {
    report.float32_operations_per_second = MeasureFloat32Rate(device, suite.scale());
  });
  for (const BenchKernel& kernel : kernels) {
    KernelResult& result =
        report.kernels.emplace_back(KernelResult{.name = kernel.name, .ceiling = kernel.ceiling});
    NoteFailure(kernel.name, failures, [&] { result = suite.Run(kernel, cases.Take()); });
    AddFailedColumns(result, failures);
  }
  return report;
}

}  // namespace davit::cli
