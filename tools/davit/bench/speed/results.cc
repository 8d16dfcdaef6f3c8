#include "tools/davit/bench/speed/results.h"

#include <algorithm>

#include "tools/davit/bench/measure.h"

namespace davit::cli {

const char* ColumnName(Column column) {
  constexpr std::array<const char*, kColumns.size()> kNames = {
      "davit",  "unchecked", "fast_math",  "nvcc",       "vulkan_robust", "vulkan_unchecked",
      "cublas", "general",   "one_thread", "two_threads"};
  return kNames[static_cast<size_t>(column)];
}

Timing Timing::Of(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t quarter = samples.size() / 4;
  const double median = Median(samples);
  return {.state = State::kMeasured,
          .seconds = median,
          .spread = (samples[samples.size() - 1 - quarter] - samples[quarter]) / median,
          .samples = static_cast<uint32_t>(samples.size())};
}

std::optional<double> Ratio(std::optional<double> top, std::optional<double> bottom) {
  if (!top || !bottom) return std::nullopt;
  return *top / *bottom;
}

std::optional<double> Timing::Seconds() const {
  if (state != State::kMeasured) return std::nullopt;
  return seconds;
}

std::optional<double> KernelResult::Seconds(Column column) const {
  return (*this)[column].Seconds();
}

std::string KernelResult::VulkanAbsence() const {
  const Timing& robust = (*this)[Column::kVulkanRobust];
  const bool is_absent = robust.state == Timing::State::kAbsent &&
                         (*this)[Column::kVulkanUnchecked].state == Timing::State::kAbsent;
  return is_absent ? robust.reason : "";
}

std::optional<double> KernelResult::VulkanSeconds() const {
  const std::optional<double> robust = Seconds(Column::kVulkanRobust);
  const std::optional<double> unchecked = Seconds(Column::kVulkanUnchecked);
  if (robust && unchecked) return std::min(*robust, *unchecked);
  return robust ? robust : unchecked;
}

std::optional<double> KernelResult::AgainstNvcc() const {
  return Ratio(Seconds(Column::kNvcc), Seconds(Column::kDavit));
}

std::optional<double> KernelResult::AgainstVulkan() const {
  return Ratio(VulkanSeconds(), Seconds(meets_vulkan));
}

std::optional<double> KernelResult::CostOfChecks() const {
  return Ratio(Seconds(Column::kDavit), Seconds(Column::kUnchecked));
}

std::optional<double> KernelResult::GainOfTwoThreads() const {
  return Ratio(Seconds(Column::kOneThread), Seconds(Column::kTwoThreads));
}

std::optional<double> SpeedReport::Share(const KernelResult& kernel,
                                         std::optional<double> seconds) const {
  if (kernel.ceiling == Ceiling::kTensor) return Ratio(kernel.Seconds(Column::kCublas), seconds);
  return Ratio(Ratio(kernel.work, seconds), kernel.ceiling == Ceiling::kBandwidth
                                                ? copy_bytes_per_second
                                                : float32_operations_per_second);
}

std::optional<double> CompileRace::TimeRatio() const {
  if (!davit || !vulkan) return std::nullopt;
  return davit->seconds / vulkan->seconds;
}

std::optional<double> CompileRace::PassesAgainstDriver() const {
  if (!davit || !davit->driver_seconds) return std::nullopt;
  return (davit->seconds - *davit->driver_seconds) / *davit->driver_seconds;
}

std::optional<double> FirstResult::SpeedFromStart() const {
  return Ratio(vulkan.from_start.Seconds(), davit.from_start.Seconds());
}

std::optional<double> FirstResult::SpeedOnceOpen() const {
  return Ratio(vulkan.once_open.Seconds(), davit.once_open.Seconds());
}

std::string FirstResult::VulkanAbsence() const {
  return vulkan.from_start.state == Timing::State::kAbsent ? vulkan.from_start.reason : "";
}

}  // namespace davit::cli
