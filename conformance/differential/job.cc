#include "conformance/differential/job.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ios>
#include <sstream>
#include <string>
#include <vector>

#include "davit/davit.hpp"

namespace davit::differential {
namespace {

Pipeline PipelineFor(const Settings& settings, const Program& program, Device& device) {
  PipelineOptions options{.unchecked = settings.unchecked && device.has(DAVIT_CAP_UNCHECKED)};
  for (const Constant& constant : program.constants()) {
    options.constants.emplace_back(
        constant.id, Scalar::from_bits(constant.scalar_type, settings.constants.at(constant.id)));
  }
  return device.create_pipeline(program, options);
}

}  // namespace

Program Compile(const Job& job) {
  return Program::from_source(job.source, "generated.comp",
                              {.spirv_version = job.settings.spirv_version});
}

Results Execute(const Job& job, const Program& program, Device& device) {
  const Settings& settings = job.settings;
  const Pipeline pipeline = PipelineFor(settings, program, device);
  Queue queue = device.create_queue();
  std::vector<Buffer> buffers;
  Results results;
  for (const BoundBuffer& bound : job.buffers) {
    buffers.push_back(device.create_buffer(bound.words.size() * sizeof(uint32_t)));
    queue.write(buffers.back(), bound.words);
    results.emplace_back(bound.words.size());
  }
  std::vector<BufferRange> ranges;
  for (const Binding& binding : pipeline.plan().bindings) {
    const auto bound = std::ranges::find(job.buffers, binding.binding, &BoundBuffer::binding);
    ranges.push_back(buffers.at(bound - job.buffers.begin()).range(bound->offset, bound->bytes));
  }
  LaunchPlan launch;
  launch.parameters.bytes.resize(sizeof(settings.parameters));
  std::memcpy(launch.parameters.bytes.data(), &settings.parameters, sizeof(settings.parameters));
  launch.parameters.bytes.resize(pipeline.plan().parameter_bytes);
  if (settings.indirect) {
    const Buffer grid = device.create_buffer(sizeof(settings.grid));
    queue.write(grid, settings.grid);
    queue.submit(CommandList().dispatch_indirect(pipeline, launch, ranges, grid)).wait();
  } else {
    launch.grid = {settings.grid[0], settings.grid[1], settings.grid[2]};
    queue.submit(CommandList().dispatch(pipeline, launch, ranges)).wait();
  }
  for (size_t i = 0; i < buffers.size(); ++i) queue.read(buffers[i], results[i]);
  return results;
}

std::string FirstDifference(const Job& job, const Results& first, const Results& second) {
  for (size_t i = 0; i < job.buffers.size(); ++i) {
    const auto [left, right] = std::ranges::mismatch(first.at(i), second.at(i));
    if (left == first[i].end()) continue;
    std::ostringstream text;
    text << '"' << job.buffers[i].name << "\" at byte " << 4 * (left - first[i].begin()) << ": "
         << std::hex << "0x" << *left << " against 0x" << *right;
    return text.str();
  }
  return {};
}

}  // namespace davit::differential
