#include "tools/davit/json.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

#include "davit/davit.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/speed/goals.h"
#include "tools/davit/bench/speed/results.h"
#include "tools/davit/devices.h"
#include "tools/davit/kernel.h"
#include "tools/davit/signature.h"

namespace davit::cli {
namespace {

using Json = nlohmann::ordered_json;

// Names and paths need not be valid UTF-8.
void Print(const Json& json, int indent = 2) {
  std::cout << json.dump(indent, ' ', false, Json::error_handler_t::replace) << '\n';
}

template <typename Number>
Json ToJson(std::optional<Number> number) {
  return number ? Json(*number) : Json();
}

Json ShapesToJson(std::span<const MatrixShape> shapes) {
  Json all = Json::array();
  for (const MatrixShape& shape : shapes) {
    all.push_back({{"m", shape.m},
                   {"n", shape.n},
                   {"k", shape.k},
                   {"a_type", name_of(shape.a_type)},
                   {"b_type", name_of(shape.b_type)},
                   {"c_type", name_of(shape.c_type)},
                   {"result_type", name_of(shape.result_type)},
                   {"saturating", shape.saturating}});
  }
  return all;
}

Json ToJson(const DeviceInfo& device) {
  return {{"ordinal", device.ordinal},
          {"name", device.name},
          {"kind", DeviceKindName(device.kind)},
          {"architecture", device.architecture},
          {"driver", device.driver},
          {"uuid", device.uuid},
          {"pci_address", device.pci_address},
          {"compute_units", device.compute_units},
          {"memory_bytes", device.memory_bytes},
          {"max_buffer_bytes", device.max_buffer_bytes},
          {"max_shared_bytes", device.max_shared_bytes},
          {"max_grid", device.max_grid},
          {"max_workgroup_size", device.max_workgroup_size},
          {"max_workgroup_invocations", device.max_workgroup_invocations},
          {"max_parameter_bytes", device.max_parameter_bytes},
          {"max_bindings", device.max_bindings},
          {"subgroup_size", device.subgroup_size},
          {"min_binding_alignment", device.min_binding_alignment},
          {"max_queue_priority", device.max_queue_priority},
          {"ptx_target", device.ptx_target},
          {"timestamp_period_ns", device.timestamp_period_ns},
          {"attributes", device.attributes},
          {"capabilities", device.capabilities},
          {"matrix_shapes", ShapesToJson(device.matrix_shapes)}};
}

Json ToJson(const DeviceSurvey& device) {
  Json json = ToJson(device.info);
  if (device.budget) {
    json["budget"] = {{"total_bytes", device.budget->total_bytes},
                      {"available_bytes", device.budget->available_bytes}};
  } else if (!device.budget_problem.empty()) {
    json["budget"] = {{"reason", device.budget_problem}};
  }
  return json;
}

Json ToJson(const Binding& binding) {
  return {{"name", binding.name},
          {"aliases", binding.aliases},
          {"set", binding.set},
          {"binding", binding.binding},
          {"array_index", binding.array_index},
          {"role", name_of(binding.role)},
          {"reads", binding.reads},
          {"writes", binding.writes},
          {"input_index", ToJson(binding.input_index)},
          {"output_index", ToJson(binding.output_index)},
          {"type", name_of(binding.scalar_type)},
          {"fixed_bytes", binding.fixed_bytes},
          {"element_size", binding.element_size},
          {"alignment", binding.alignment},
          {"origin", binding.origin}};
}

Json ToJson(const Parameter& parameter) {
  return {{"name", parameter.name},
          {"type", name_of(parameter.scalar_type)},
          {"count", parameter.count},
          {"offset", parameter.offset},
          {"stride", parameter.stride}};
}

Json ToJson(const Constant& constant) {
  const std::string text = constant.default_value().to_string();
  Json value = Json::accept(text) ? Json::parse(text) : Json(text);  // JSON has no "inf".
  if (constant.scalar_type == ScalarType::kBool) value = constant.default_bits != 0;
  return {{"name", constant.name},
          {"id", constant.id},
          {"type", name_of(constant.scalar_type)},
          {"default", value}};
}

Json ToJson(const Variable& variable) {
  return {{"name", variable.name}, {"bytes", variable.bytes}, {"constant", variable.is_constant}};
}

Json ToJson(const RankedCandidate& candidate) {
  return {{"flags", candidate.flags},
          {"seconds", candidate.seconds},
          {"speed_ratio", candidate.speed_ratio ? Json(*candidate.speed_ratio) : Json()},
          {"runs", candidate.runs},
          {"default", candidate.is_default}};
}

Json ToJson(const RejectedCandidate& candidate) {
  return {{"flags", candidate.flags}, {"reason", candidate.reason}};
}

Json ToJson(const Finding& finding) {
  return {{"lint", finding.lint},
          {"level", name_of(finding.level)},
          {"origin", finding.origin},
          {"message", finding.message}};
}

Json ToJson(const Measurement& row) {
  Json json = {{"name", row.name}, {"work", row.work}, {"baseline", row.baseline}};
  if (!row.missing.empty()) json["missing"] = row.missing;
  json["samples"] = row.samples;
  json["seconds"] = row.seconds;
  json["baseline_seconds"] = row.baseline_seconds ? Json(*row.baseline_seconds) : Json();
  json["speed_ratio"] = row.baseline_seconds ? Json(*row.baseline_seconds / row.seconds) : Json();
  json["time_ratio"] = row.baseline_seconds ? Json(row.seconds / *row.baseline_seconds) : Json();
  if (row.amount.unit != nullptr) {
    json["rate"] = row.amount.value / row.seconds;
    json["rate_unit"] = row.amount.unit;
  }
  json["target"] = row.target ? Json{{"time_ratio", row.target->time_ratio},
                                     {"plus_seconds", row.target->plus_seconds}}
                              : Json();
  json["target_met"] = ToJson(row.MeetsTarget());
  return json;
}

Json ToJson(const FailedRow& row) { return {{"name", row.name}, {"reason", row.reason}}; }

Json ToJson(const Goal& goal) {
  Json json = {{"name", goal.name}, {"summary", goal.summary}, {"value", ToJson(goal.value)}};
  if (goal.bound != Goal::Bound::kNone) {
    json[goal.bound == Goal::Bound::kAtLeast ? "at_least" : "at_most"] = goal.target;
  }
  json["met"] = ToJson(goal.IsMet());
  if (!goal.missing.empty()) json["missing"] = goal.missing;
  return json;
}

Json ToJson(const Timing& timing) {
  if (timing.state == Timing::State::kMeasured) {
    return {{"seconds", timing.seconds}, {"spread", timing.spread}, {"samples", timing.samples}};
  }
  return {{timing.state == Timing::State::kFailed ? "failed" : "absent", timing.reason}};
}

Json ToJson(const SpeedReport& report, const KernelResult& kernel) {
  Json columns = Json::object();
  for (const Column column : kColumns) {
    const Timing& timing = kernel[column];
    if (!timing.Seconds() && timing.reason.empty()) continue;
    Json& json = columns[ColumnName(column)] = ToJson(timing);
    if (timing.Seconds()) json["share_of_ceiling"] = ToJson(report.Share(kernel, timing.seconds));
  }
  constexpr std::array kCeilings = {"bandwidth", "float32", "tensor"};
  return {{"name", kernel.name},
          {"size", kernel.description},
          {"ceiling", kCeilings[static_cast<size_t>(kernel.ceiling)]},
          {"work", kernel.work},
          {"launches", kernel.launches},
          {"columns", columns},
          {"against_nvcc", ToJson(kernel.AgainstNvcc())},
          {"against_vulkan", ToJson(kernel.AgainstVulkan())},
          {"cost_of_checks", ToJson(kernel.CostOfChecks())},
          {"gain_of_two_threads", ToJson(kernel.GainOfTwoThreads())}};
}

Json ToJson(const FirstResult& kernel) {
  const auto race = [&](Timing FirstResultTiming::* part, std::optional<double> speed) {
    return Json{{"davit", ToJson(kernel.davit.*part)},
                {"vulkan", ToJson(kernel.vulkan.*part)},
                {"speed_ratio", ToJson(speed)}};
  };
  return {{"name", kernel.name},
          {"from_start", race(&FirstResultTiming::from_start, kernel.SpeedFromStart())},
          {"once_open", race(&FirstResultTiming::once_open, kernel.SpeedOnceOpen())}};
}

Json ToJson(const CompileRace& race) {
  const auto side = [](const std::optional<CompileTiming>& timing) {
    if (!timing) return Json();
    return Json{{"seconds", timing->seconds},
                {"driver_seconds", ToJson(timing->driver_seconds)},
                {"deferred_seconds", timing->deferred_seconds}};
  };
  return {{"davit", side(race.davit)},
          {"vulkan", side(race.vulkan)},
          {"time_ratio", ToJson(race.TimeRatio())}};
}

Json ToJson(const CompileResult& kernel) {
  return {{"name", kernel.name}, {"first", ToJson(kernel.first)}, {"later", ToJson(kernel.later)}};
}

template <typename Range>
Json ToJsonArray(const Range& items) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(ToJson(item));
  return array;
}

Json ToJson(const SpeedReport& report) {
  Json results = Json::array();
  for (const KernelResult& kernel : report.kernels) results.push_back(ToJson(report, kernel));
  return {{"vulkan_device", report.vulkan_device.empty() ? Json() : Json(report.vulkan_device)},
          {"copy_bytes_per_second", ToJson(report.copy_bytes_per_second)},
          {"float32_operations_per_second", ToJson(report.float32_operations_per_second)},
          {"results", results},
          {"goals", ToJsonArray(GoalsOf(report))}};
}

Json ToJson(const FirstResultReport& report) {
  return {{"results", ToJsonArray(report.kernels)}, {"goals", ToJsonArray(GoalsOf(report))}};
}

Json ToJson(const CompileReport& report) {
  return {{"results", ToJsonArray(report.kernels)}, {"goals", ToJsonArray(GoalsOf(report))}};
}

}  // namespace

void PrintBackendsJson(std::span<const BackendSurvey> backends) {
  Json array = Json::array();
  for (const BackendSurvey& backend : backends) {
    array.push_back({{"name", backend.name},
                     {"path", backend.path},
                     {"version", backend.version},
                     {"available", backend.problem.empty()},
                     {"reason", backend.problem.empty() ? Json() : Json(backend.problem)},
                     {"devices", ToJsonArray(backend.devices)}});
  }
  Print({{"backends", array}});
}

void PrintPlanJson(const Kernel& kernel) {
  const Program& program = kernel.program;
  const BindingPlan& plan = kernel.plan;
  Json json = {{"kernel", program.name()},
               {"entry_points", program.entry_points()},
               {"workgroup_size", plan.workgroup_size},
               {"workgroup_size_ids", ToJsonArray(plan.workgroup_size_ids)},
               {"bindings", ToJsonArray(plan.bindings)},
               {"parameter_bytes", plan.parameter_bytes},
               {"parameters", ToJsonArray(plan.parameters)},
               {"constants", ToJsonArray(program.constants())}};
  if (program.is_native()) {
    for (size_t i = 0; i < plan.bindings.size(); ++i) {
      json["bindings"][i]["guessed"] = IsGuessed(kernel, plan.bindings[i]);
    }
    for (size_t i = 0; i < plan.parameters.size(); ++i) {
      json["parameters"][i]["position"] = plan.parameters[i].position;
    }
    json["variables"] = ToJsonArray(VariablesOf(kernel));
  }
  Print(json);
}

void PrintReportJson(const Program& program, std::span<const EntryReport> reports,
                     uint64_t dynamic_shared_bytes) {
  Json all = Json::array();
  for (const auto& [entry, report] : reports) {
    all.push_back({{"kernel", program.name()},
                   {"architecture", report.architecture},
                   {"registers", report.registers},
                   {"static_shared_bytes", report.static_shared_bytes},
                   {"dynamic_shared_bytes", dynamic_shared_bytes},
                   {"local_bytes", report.local_bytes},
                   {"spill_store_bytes", report.spill_store_bytes},
                   {"spill_load_bytes", report.spill_load_bytes},
                   {"occupancy", report.occupancy},
                   {"occupancy_limit", report.occupancy_limit},
                   {"workgroup_invocations", report.workgroup_invocations},
                   {"workgroups_per_compute_unit", report.workgroups_per_compute_unit},
                   {"findings", ToJsonArray(report.findings)}});
    if (reports.size() > 1) all.back()["entry_point"] = entry;
  }
  Print(all.size() == 1 ? all.front() : all);
}

void PrintTuningJson(const Device& device, const Tuning& tuning) {
  Print({{"backend", device.backend().info().name},
         {"device", device.info().name},
         {"candidates", tuning.candidates},
         {"tried", tuning.tried()},
         {"best", tuning.ranking.front().flags},
         {"ranking", ToJsonArray(tuning.ranking)},
         {"set_aside", ToJsonArray(tuning.set_aside)}});
}

void PrintCacheJson(const DiskCacheInfo& info) {
  Print({{"folder", info.folder.empty() ? Json() : Json(info.folder.string())},
         {"entries", info.entries},
         {"bytes", info.bytes},
         {"budget_bytes", info.budget_bytes}});
}

void PrintCountersJson(const Counters& counters) {
  Json object = {{"output_cache_hits", 0}, {"pipeline_compiles", 0}};
  for (const auto& [name, value] : counters) object[name] = value;
  for (const auto& [name, value] : program_counters()) object[name] = value;
  Print(object, -1);
}

void PrintBenchJson(const Device& device, const BenchReport& report) {
  Print({{"version", version()},
         {"backend", device.backend().info().name},
         {"device", ToJson(device.info())},
         {"kernels", report.kernels ? ToJson(*report.kernels) : Json()},
         {"compile", report.compiles ? ToJson(*report.compiles) : Json()},
         {"first_result", report.first_results ? ToJson(*report.first_results) : Json()},
         {"results", ToJsonArray(report.rows)},
         {"failures", ToJsonArray(report.failures)}});
}

}  // namespace davit::cli
