#include "conformance/amber/runner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "conformance/amber/expect.h"
#include "conformance/amber/kernel.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"
#include "conformance/outcome.h"
#include "davit/davit.hpp"

namespace davit::amber {
namespace {

using conformance::Outcome;
using conformance::Verdict;

std::optional<std::string> MissingCapability(const Script& script, const DeviceInfo& device,
                                             bool defined, Launching launching) {
  std::vector<std::string> needed;
  if (!script.pipelines.empty()) needed.emplace_back(DAVIT_CAP_SPIRV);
  if (launching == Launching::kIndirect) needed.emplace_back(DAVIT_CAP_INDIRECT_DISPATCH);
  if (defined) needed.emplace_back(DAVIT_CAP_DEFINED_RESULTS);
  needed.insert(needed.end(), script.capabilities.begin(), script.capabilities.end());
  for (const auto& [name, pipeline] : script.pipelines) {
    if (pipeline.subgroup_size != 0 && pipeline.subgroup_size != device.subgroup_size) {
      needed.push_back("subgroup_size_" + std::to_string(pipeline.subgroup_size));
    }
  }
  const auto missing = std::ranges::find_if_not(needed, [&](auto& c) { return device.has(c); });
  return missing == needed.end() ? std::nullopt : std::optional(*missing);
}

// A buffer goes to the device when it is first bound, and is read back when it is looked at.
class Execution {
 public:
  Execution(Script script, Device device, Launching launching)
      : script_(std::move(script)),
        device_(std::move(device)),
        queue_(device_.create_queue()),
        launching_(launching) {}

  Outcome Finish() {
    try {
      CreatePipelines();
      for (const Block& block : script_.blocks) RunBlock(block);
      last_.wait();
      return {};
    } catch (const Error& error) {
      const std::optional<std::string> capability = conformance::CapabilityNamedBy(error);
      if (capability && !device_.has(*capability)) return conformance::SkippedFor(*capability);
      throw CaseError(script_.file, line_, error.what());
    } catch (const std::exception& error) {
      throw CaseError(script_.file, line_, error.what());
    }
  }

 private:
  void CreatePipelines() {
    for (const auto& [name, pipeline] : script_.pipelines) {
      line_ = script_.shaders.at(pipeline.shader).line;
      const Kernel kernel = BuildKernel(script_, pipeline);
      pipelines_.emplace(name, device_.create_pipeline(kernel.program, kernel.options));
    }
  }

  void RunBlock(const Block& block) {
    for (uint32_t round = 0; round < block.repeats; ++round) {
      for (const Command& command : block.commands) {
        line_ = command.line;
        std::visit([this](const auto& action) { Perform(action); }, command.action);
      }
    }
  }

  void Perform(const Run& run) {
    const Pipeline& declared = script_.pipelines.at(run.pipeline);
    const davit::Pipeline& pipeline = pipelines_.at(run.pipeline);
    LaunchPlan launch;
    if (!declared.push_constants.empty()) {
      launch.parameters.bytes = Current(declared.push_constants).bytes;
    }
    launch.parameters.bytes.resize(pipeline.plan().parameter_bytes);
    std::vector<BufferRange> ranges;
    for (const Binding& binding : pipeline.plan().bindings) {
      ranges.push_back(RangeFor(declared, binding));
    }
    if (launching_ == Launching::kIndirect) {
      const davit::Buffer grid = device_.create_buffer(sizeof(run.grid));
      queue_.write(grid, run.grid);
      last_ = queue_.submit(CommandList().dispatch_indirect(pipeline, launch, ranges, grid));
    } else {
      launch.grid = {run.grid[0], run.grid[1], run.grid[2]};
      last_ = queue_.submit(CommandList().dispatch(pipeline, launch, ranges));
    }
  }

  void Perform(const Copy& copy) {
    const Buffer& source = Current(copy.source);
    Buffer& target = script_.buffers.at(copy.target);
    if (!target.bytes.empty() && target.bytes.size() != source.bytes.size()) {
      throw std::runtime_error(Quote(copy.source) + " and " + Quote(copy.target) +
                               " differ in size, so one cannot be copied to the other");
    }
    target.bytes = source.bytes;
    target.width = source.width;
    on_device_.erase(copy.target);
    changed_.erase(copy.target);
  }

  void Perform(const ExpectValues& expect) { Report(Check(expect, Current(expect.buffer))); }
  void Perform(const ExpectColour& expect) { Report(Check(expect, Current(expect.buffer))); }
  void Perform(const ExpectBuffer& expect) {
    Report(Check(expect, Current(expect.buffer), Current(expect.reference)));
  }

  static void Report(const Mismatch& mismatch) {
    if (mismatch) throw std::runtime_error(*mismatch);
  }

  BufferRange RangeFor(const Pipeline& pipeline, const Binding& binding) {
    const auto found = pipeline.bindings.find({binding.set, binding.binding});
    if (found == pipeline.bindings.end() || binding.array_index >= found->second.size()) {
      if (!binding.reads && !binding.writes) return {};
      throw std::runtime_error("the shader uses " + Quote(binding.name) + " at DESCRIPTOR_SET " +
                               std::to_string(binding.set) + " BINDING " +
                               std::to_string(binding.binding) + ", which has no BIND");
    }
    const BoundRange& bound = found->second[binding.array_index];
    const davit::Buffer& buffer = OnDevice(bound.buffer);
    // Even one that is only read: a backend that writes it anyway must be caught.
    changed_.insert(bound.buffer);
    return bound.size ? buffer.range(bound.offset, *bound.size) : buffer.range(bound.offset);
  }

  const davit::Buffer& OnDevice(const std::string& name) {
    if (!on_device_.contains(name)) {
      const Bytes& bytes = script_.buffers.at(name).bytes;
      queue_.write(on_device_.emplace(name, device_.create_buffer(bytes.size())).first->second,
                   bytes);
    }
    return on_device_.at(name);
  }

  const Buffer& Current(const std::string& name) {
    Buffer& buffer = script_.buffers.at(name);
    if (changed_.erase(name) != 0) queue_.read(on_device_.at(name), buffer.bytes);
    return buffer;
  }

  Script script_;
  Device device_;
  Queue queue_;
  Launching launching_;
  Ticket last_;
  size_t line_ = 1;
  std::map<std::string, davit::Pipeline> pipelines_;
  std::map<std::string, davit::Buffer> on_device_;
  std::set<std::string> changed_;  // Buffers whose copy in `script_` may be behind.
};

}  // namespace

Outcome RunCase(const Backend& backend, const std::string& file, std::string_view text,
                bool defined, Launching launching) {
  try {
    Script script = ParseScript(file, text);
    if (const auto missing = MissingCapability(script, backend.device_info(), defined, launching)) {
      return conformance::SkippedFor(*missing);
    }
    return Execution(std::move(script), Device::open(backend), launching).Finish();
  } catch (const std::exception& error) {
    return {Verdict::kFailed, error.what()};
  }
}

}  // namespace davit::amber
