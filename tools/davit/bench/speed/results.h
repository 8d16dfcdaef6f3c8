// What the kernel benchmark measured.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_RESULTS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_RESULTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/davit/bench/kernel_case.h"

namespace davit::cli {

// It has targets of its own.
inline constexpr std::string_view kHeadlineKernel = "saxpy";

// The ways to run a kernel.
enum class Column : uint8_t {
  kDavit,
  kUnchecked,
  kFastMath,
  kNvcc,
  kVulkanRobust,
  kVulkanUnchecked,
  kCublas,
  kGeneral,  // What kDavit runs until it has code for the shape of the launch.
  // kDavit on `null`, with DAVIT_THREADS at 1 and at 2.
  kOneThread,
  kTwoThreads,
};
inline constexpr std::array kColumns = {
    Column::kDavit,        Column::kUnchecked,       Column::kFastMath, Column::kNvcc,
    Column::kVulkanRobust, Column::kVulkanUnchecked, Column::kCublas,   Column::kGeneral,
    Column::kOneThread,    Column::kTwoThreads};

const char* ColumnName(Column column);

// One column of one kernel.
struct Timing {
  enum class State : uint8_t { kAbsent, kFailed, kMeasured };

  // `samples` are in seconds, and there is at least one.
  static Timing Of(std::vector<double> samples);

  // Empty unless it was measured.
  std::optional<double> Seconds() const;

  State state = State::kAbsent;
  std::string reason{};  // Why it is absent or failed. Empty where the column does not apply.
  double seconds = 0;    // The median, for one launch.
  double spread = 0;     // The distance between the quartiles, as a share of the median.
  uint32_t samples = 0;
};

// Empty if either is.
std::optional<double> Ratio(std::optional<double> top, std::optional<double> bottom);

struct KernelResult {
  Timing& operator[](Column column) { return timings[static_cast<size_t>(column)]; }
  const Timing& operator[](Column column) const { return timings[static_cast<size_t>(column)]; }

  std::optional<double> Seconds(Column column) const;
  // Of the faster of Vulkan's two columns.
  std::optional<double> VulkanSeconds() const;
  // Why Vulkan cannot run the kernel. Empty if it ran, or failed.
  std::string VulkanAbsence() const;

  // Speeds, so above 1 Davit is the faster.
  std::optional<double> AgainstNvcc() const;
  std::optional<double> AgainstVulkan() const;
  // The time with bounds checks divided by the time without.
  std::optional<double> CostOfChecks() const;
  // The time on one thread divided by the time on two.
  std::optional<double> GainOfTwoThreads() const;

  std::string name;
  std::string description{};
  Ceiling ceiling = Ceiling::kBandwidth;
  double work = 0;
  // A GPU meets Vulkan with the freedom that Vulkan takes itself, and `null` with its defaults.
  Column meets_vulkan = Column::kFastMath;
  uint32_t launches = 0;  // In a sample.
  std::array<Timing, kColumns.size()> timings{};
};

struct SpeedReport {
  // The kernel's rate, if it takes `seconds`, as a share of its ceiling's.
  std::optional<double> Share(const KernelResult& kernel, std::optional<double> seconds) const;
  // A kernel on tensor cores has goals of its own, except on `null`.
  bool IsInMeans(const KernelResult& kernel) const {
    return on_null || kernel.ceiling != Ceiling::kTensor;
  }

  std::string device{};
  std::string vulkan_device{};  // Empty if there is none.
  bool on_null = false;         // Which has other columns and other goals.
  // Whether the goals are meant for this run: `cuda` on a GPU, or `null`, at full size.
  bool is_judged = false;
  bool has_every_kernel = false;
  std::optional<double> copy_bytes_per_second{};
  std::optional<double> float32_operations_per_second{};
  std::vector<KernelResult> kernels{};
};

// Medians, in seconds.
struct CompileTiming {
  // From valid SPIR-V to a loaded pipeline. A Vulkan driver needs no plan, so only Davit's own
  // backends are charged for reflecting one.
  double seconds = 0;
  // The part of that in the driver's compiler and loader, where the backend counts it.
  std::optional<double> driver_seconds{};
  // How much longer the first launch takes than the second, which shows any work that was put off.
  double deferred_seconds = 0;
};

struct CompileRace {
  // Davit's time divided by Vulkan's.
  std::optional<double> TimeRatio() const;
  // The time of Davit's own passes divided by the driver's.
  std::optional<double> PassesAgainstDriver() const;

  std::optional<CompileTiming> davit{};
  std::optional<CompileTiming> vulkan{};
};

struct CompileResult {
  std::string name;
  CompileRace first{};  // The first compile of a process that has opened its device.
  CompileRace later{};  // After that of another kernel.
};

struct CompileReport {
  bool is_judged = false;
  bool has_every_kernel = false;
  std::vector<CompileResult> kernels{};
};

// From valid SPIR-V to a result on the host, in a new process. Both have the same state.
struct FirstResultTiming {
  Timing from_start{};  // With loading the backend and opening the device.
  Timing once_open{};   // Without.
};

struct FirstResult {
  // Vulkan's time divided by Davit's.
  std::optional<double> SpeedFromStart() const;
  std::optional<double> SpeedOnceOpen() const;
  // As in KernelResult.
  std::string VulkanAbsence() const;

  std::string name;
  FirstResultTiming davit{};
  FirstResultTiming vulkan{};
};

struct FirstResultReport {
  bool is_judged = false;  // With every kernel, and every sample.
  std::vector<FirstResult> kernels{};
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_RESULTS_H_
