// Recorded commands, in a form that is cheap to copy and to compare.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_STREAM_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_STREAM_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "davit/abi.h"

namespace davit::icd {

class CommandStream {
 public:
  struct Command {
    uint32_t kind = 0;  // DavitCommandKind.
    uint32_t pattern = 0;
    DavitPipeline pipeline = nullptr;
    bool robust = false;  // Whether the pipeline may stray from its buffers.
    std::array<uint32_t, 3> grid{};
    // A dispatch's bindings, then the source, then the target, of those that the kind has.
    size_t first_range = 0;
    size_t range_count = 0;
    size_t first_parameter = 0;
    size_t parameter_bytes = 0;
  };

  // Fills the places in `command`.
  void Add(Command command, std::span<const DavitBufferRange> ranges,
           std::span<const std::byte> parameters = {});
  void AddCopy(const DavitBufferRange& source, const DavitBufferRange& target);
  void AddFill(const DavitBufferRange& target, uint32_t pattern);
  void AddTimestamp(const DavitBufferRange& target);
  void Append(const CommandStream& other, size_t first, size_t count);
  void Clear();

  size_t size() const { return commands_.size(); }
  const Command& operator[](size_t index) const { return commands_[index]; }
  // Points into the stream, and to `launch`, which it fills.
  DavitCommand Lower(size_t index, DavitLaunchPlan& launch) const;

  // A stream's shape is what a prepared list cannot change: its kinds, pipelines and fill values.
  uint64_t HashShape() const;
  uint64_t HashContents() const;
  bool HasShapeOf(const CommandStream& other) const;
  // Of one command, in streams of one shape.
  bool HasArgumentsOf(const CommandStream& other, size_t index) const;

  bool Uses(DavitBuffer buffer) const;
  bool Uses(DavitPipeline pipeline) const;

 private:
  std::span<const DavitBufferRange> RangesOf(const Command& command) const {
    return std::span(ranges_).subspan(command.first_range, command.range_count);
  }
  std::span<const std::byte> ParametersOf(const Command& command) const {
    return std::span(parameters_).subspan(command.first_parameter, command.parameter_bytes);
  }

  std::vector<Command> commands_;
  std::vector<DavitBufferRange> ranges_;
  std::vector<std::byte> parameters_;
};

// A stream as Davit takes it. Kept between submissions, so that they allocate nothing.
class LoweredCommands {
 public:
  // The result lives until `stream` or this changes.
  std::span<const DavitCommand> Of(const CommandStream& stream);

 private:
  std::vector<DavitCommand> commands_;
  std::vector<DavitLaunchPlan> launches_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_STREAM_H_
