#include "tools/davit/bench/speed/chart.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "tools/davit/bench/speed/goals.h"

namespace davit::cli {
namespace {

// In pixels.
constexpr double kChartWidth = 820;
constexpr double kLabelsWidth = 140;
constexpr double kValuesWidth = 70;  // Beside a panel's longest bar.
constexpr double kChartTop = 62;
constexpr double kRowHeight = 23;
constexpr double kBarHeight = 15;

// A page does not tell an image its theme, so the text is as far from white as from black.
constexpr const char* kInk = "#757d87";
constexpr const char* kAhead = "#2f81f7";
constexpr const char* kBehind = "#d9822b";

// A figure for each kernel, where 1 is the baseline.
struct Panel {
  const char* title;
  const char* subtitle;
  std::function<std::optional<double>(const KernelResult&)> figure;
};

struct Bar {
  std::string label;
  std::optional<double> value;
  bool is_mean = false;
};

// The mean follows the kernels that it is of.
std::vector<Bar> BarsOf(const SpeedReport& report, const Panel& panel) {
  std::vector<Bar> bars;
  std::vector<std::optional<double>> values;
  for (const KernelResult& kernel : report.kernels) {
    if (!report.IsInMeans(kernel)) continue;
    bars.push_back({kernel.name, values.emplace_back(panel.figure(kernel))});
  }
  if (values.size() > 1) bars.push_back({"geometric mean", GeometricMean(values), true});
  for (const KernelResult& kernel : report.kernels) {
    if (!report.IsInMeans(kernel)) bars.push_back({kernel.name, panel.figure(kernel)});
  }
  return bars;
}

std::vector<Panel> PanelsOf(const SpeedReport& report) {
  std::vector<Panel> panels = {
      {"Speed against nvcc -O3", "Davit's defaults, against the kernel in CUDA C++",
       &KernelResult::AgainstNvcc},
      {"Speed against the Vulkan driver",
       report.on_null ? "Davit's defaults, on the same SPIR-V"
                      : "Davit with fast_math, on the same SPIR-V",
       &KernelResult::AgainstVulkan}};
  std::erase_if(panels, [&](const Panel& panel) {
    return std::ranges::none_of(report.kernels, [&](const KernelResult& kernel) {
      return panel.figure(kernel).has_value();
    });
  });
  if (!panels.empty()) return panels;
  return {{"Share of the ceiling", "Davit's defaults, against the measured bandwidth or arithmetic",
           [&report](const KernelResult& kernel) {
             return report.Share(kernel, kernel.Seconds(Column::kDavit));
           }}};
}

std::string SvgText(double x, double y, absl::string_view text, absl::string_view style = "") {
  return absl::StrFormat("<text x=\"%.1f\" y=\"%.1f\"%s>%s</text>\n", x, y, style,
                         absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}}));
}

double TopOfRow(size_t row) { return kChartTop + kRowHeight * static_cast<double>(row); }
double BaselineOfRow(size_t row) { return TopOfRow(row) + kBarHeight - 3; }
const char* WeightOf(const Bar& bar) { return bar.is_mean ? R"( font-weight="700")" : ""; }

// Bars start at zero, and a line marks 1.
std::string DrawBars(const std::vector<Bar>& bars, double left, double pixels_for_one) {
  std::string svg;
  for (size_t row = 0; row < bars.size(); ++row) {
    const Bar& bar = bars[row];
    const double value = bar.value.value_or(0);
    absl::StrAppendFormat(
        &svg, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%g\" rx=\"2\" fill=\"%s\"/>\n",
        left, TopOfRow(row), value * pixels_for_one, kBarHeight, value >= 0.995 ? kAhead : kBehind);
    svg += SvgText(left + std::max(value, 1.0) * pixels_for_one + 6, BaselineOfRow(row),
                   bar.value ? absl::StrFormat("%.2f×", value) : "not run", WeightOf(bar));
  }
  const double one = left + pixels_for_one;
  absl::StrAppendFormat(&svg, "<path d=\"M%.1f %.1fV%.1f\" stroke=\"%s\" stroke-width=\"1.5\"/>\n",
                        one, kChartTop - 6, TopOfRow(bars.size()) - 2, kInk);
  return svg + SvgText(one, BaselineOfRow(bars.size()), "1×", R"( text-anchor="middle")");
}

}  // namespace

std::string DrawChart(const SpeedReport& report) {
  const std::vector<Panel> panels = PanelsOf(report);
  double largest = 1;
  for (const Panel& panel : panels) {
    for (const Bar& bar : BarsOf(report, panel)) largest = std::max(largest, bar.value.value_or(0));
  }
  const std::vector<Bar> labels = BarsOf(report, panels.front());
  const double height = TopOfRow(labels.size() + 2);
  std::string svg = absl::StrFormat(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$g\" height=\"%2$g\" "
      "viewBox=\"0 0 %1$g %2$g\" fill=\"%3$s\" font-size=\"13\" "
      "font-family=\"system-ui, Helvetica, Arial, sans-serif\">\n",
      kChartWidth, height, kInk);
  for (size_t row = 0; row < labels.size(); ++row) {
    svg += SvgText(kLabelsWidth - 10, BaselineOfRow(row), labels[row].label,
                   absl::StrCat(R"( text-anchor="end")", WeightOf(labels[row])));
  }
  const double panel_width = (kChartWidth - kLabelsWidth) / static_cast<double>(panels.size());
  double left = kLabelsWidth;
  for (const Panel& panel : panels) {
    absl::StrAppend(&svg, SvgText(left, 22, panel.title, R"( font-size="16" font-weight="700")"),
                    SvgText(left, 42, panel.subtitle),
                    DrawBars(BarsOf(report, panel), left, (panel_width - kValuesWidth) / largest));
    left += panel_width;
  }
  return absl::StrCat(svg,
                      SvgText(kLabelsWidth, BaselineOfRow(labels.size() + 1),
                              report.device + ". Longer is faster."),
                      "</svg>\n");
}

}  // namespace davit::cli
