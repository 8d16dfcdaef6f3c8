#include "hosts/vulkan_icd/work/command_stream.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <string_view>

namespace davit::icd {
namespace {

template <typename T>
bool HaveSameBytes(std::span<const T> one, std::span<const T> other) {
  return one.empty() || std::memcmp(one.data(), other.data(), one.size_bytes()) == 0;
}

uint64_t Mixed(uint64_t hash, uint64_t value) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return std::rotl((hash ^ value) * kOddMultiplier, 29);
}

template <typename T>
uint64_t HashOfBytes(const std::vector<T>& values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace

void CommandStream::Add(Command command, std::span<const DavitBufferRange> ranges,
                        std::span<const std::byte> parameters) {
  command.first_range = ranges_.size();
  command.range_count = ranges.size();
  command.first_parameter = parameters_.size();
  command.parameter_bytes = parameters.size();
  ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
  parameters_.insert(parameters_.end(), parameters.begin(), parameters.end());
  commands_.push_back(command);
}

void CommandStream::AddCopy(const DavitBufferRange& source, const DavitBufferRange& target) {
  Add({.kind = DAVIT_COMMAND_COPY}, std::array{source, target});
}

void CommandStream::AddFill(const DavitBufferRange& target, uint32_t pattern) {
  Add({.kind = DAVIT_COMMAND_FILL, .pattern = pattern}, {&target, 1});
}

void CommandStream::AddTimestamp(const DavitBufferRange& target) {
  Add({.kind = DAVIT_COMMAND_TIMESTAMP}, {&target, 1});
}

void CommandStream::Append(const CommandStream& other, size_t first, size_t count) {
  for (const Command& command : std::span(other.commands_).subspan(first, count)) {
    Add(command, other.RangesOf(command), other.ParametersOf(command));
  }
}

void CommandStream::Clear() {
  commands_.clear();
  ranges_.clear();
  parameters_.clear();
}

DavitCommand CommandStream::Lower(size_t index, DavitLaunchPlan& launch) const {
  const Command& command = commands_[index];
  std::span<const DavitBufferRange> ranges = RangesOf(command);
  DavitCommand lowered = {.size = sizeof(DavitCommand), .kind = command.kind};
  if (command.pipeline == nullptr) {
    lowered.target = ranges.back();
    if (command.kind == DAVIT_COMMAND_COPY) lowered.source = ranges.front();
    if (command.kind == DAVIT_COMMAND_FILL) lowered.pattern_bytes = sizeof(command.pattern);
    lowered.pattern = command.pattern;
    return lowered;
  }
  if (command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT) {
    lowered.source = ranges.back();
    ranges = ranges.first(ranges.size() - 1);
  }
  launch = DAVIT_LAUNCH_PLAN_INIT;
  std::ranges::copy(command.grid, launch.grid);
  launch.parameters = {ParametersOf(command).data(), command.parameter_bytes};
  lowered.pipeline = command.pipeline;
  lowered.launch = &launch;
  lowered.bindings = ranges.data();
  lowered.binding_count = static_cast<uint32_t>(ranges.size());
  return lowered;
}

uint64_t CommandStream::HashShape() const {
  uint64_t hash = 0;
  for (const Command& command : commands_) {
    hash = Mixed(hash, reinterpret_cast<uintptr_t>(command.pipeline));
    hash = Mixed(hash, uint64_t{command.pattern} << 32 | command.kind);
  }
  return hash;
}

uint64_t CommandStream::HashContents() const {
  uint64_t hash = Mixed(Mixed(HashShape(), HashOfBytes(ranges_)), HashOfBytes(parameters_));
  for (const Command& command : commands_) {
    for (const uint32_t groups : command.grid) hash = Mixed(hash, groups);
  }
  return hash;
}

bool CommandStream::HasShapeOf(const CommandStream& other) const {
  return std::ranges::equal(commands_, other.commands_, [](const Command& a, const Command& b) {
    return a.kind == b.kind && a.pipeline == b.pipeline && a.pattern == b.pattern;
  });
}

bool CommandStream::HasArgumentsOf(const CommandStream& other, size_t index) const {
  const Command& mine = commands_[index];
  const Command& theirs = other.commands_[index];
  return mine.grid == theirs.grid && HaveSameBytes(RangesOf(mine), other.RangesOf(theirs)) &&
         HaveSameBytes(ParametersOf(mine), other.ParametersOf(theirs));
}

bool CommandStream::Uses(DavitBuffer buffer) const {
  return std::ranges::find(ranges_, buffer, &DavitBufferRange::buffer) != ranges_.end();
}

bool CommandStream::Uses(DavitPipeline pipeline) const {
  return std::ranges::find(commands_, pipeline, &Command::pipeline) != commands_.end();
}

std::span<const DavitCommand> LoweredCommands::Of(const CommandStream& stream) {
  commands_.resize(stream.size());
  launches_.resize(stream.size());
  for (size_t index = 0; index < stream.size(); ++index) {
    commands_[index] = stream.Lower(index, launches_[index]);
  }
  return commands_;
}

}  // namespace davit::icd
