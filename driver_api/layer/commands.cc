#include "driver_api/layer/commands.h"

#include <array>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/launch.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {
namespace {

enum CommandField : uint8_t {
  kKernelFields = 1,
  kPatternFields = 2,
  kSourceField = 4,
  kTargetField = 8
};

bool IsSet(const DavitBufferRange& range) {
  return range.buffer != nullptr || (range.offset | range.size) != 0;
}

absl::Status CheckKindAndFields(const DavitCommand& command) {
  constexpr std::array<uint32_t, 5> kFieldsByKind = {kKernelFields, kKernelFields | kSourceField,
                                                     kSourceField | kTargetField,
                                                     kPatternFields | kTargetField, kTargetField};
  if (command.kind - 1 >= kFieldsByKind.size())
    return Invalid("its kind is %d, which is no DavitCommandKind", command.kind);
  const uint32_t unused = ~kFieldsByKind[command.kind - 1];
  const char* stray = nullptr;
  if ((unused & kKernelFields) != 0 &&
      (command.pipeline != nullptr || command.launch != nullptr || command.bindings != nullptr ||
       command.binding_count != 0)) {
    stray = "pipeline, launch and bindings";
  }
  if ((unused & kPatternFields) != 0 && (command.pattern | command.pattern_bytes) != 0)
    stray = "pattern";
  if ((unused & kSourceField) != 0 && IsSet(command.source)) stray = "source";
  if ((unused & kTargetField) != 0 && IsSet(command.target)) stray = "target";
  return stray == nullptr ? absl::OkStatus()
                          : Invalid("its kind takes no %s; leave that zero", stray);
}

absl::Status TranslateIndirectGrid(DavitBufferRange& source, Translation& translation) {
  constexpr uint64_t kGridBytes = 3 * sizeof(uint32_t);
  if (!translation.device().has_indirect_dispatch) {
    return translation.device().Require(DAVIT_CAP_INDIRECT_DISPATCH, "an indirect dispatch");
  }
  DAVIT_RETURN_IF_ERROR(translation.Translate(source));
  if (source.size < kGridBytes || source.offset % sizeof(uint32_t) != 0) {
    return Invalid("an indirect grid takes 12 bytes at a multiple of 4, not %d bytes at offset %d",
                   source.size, source.offset);
  }
  source.size = kGridBytes;
  return absl::OkStatus();
}

// Each of these appends the command, unless it does nothing.

absl::Status AddDispatch(DavitCommand& command, Translation& translation) {
  const Pipeline* pipeline = translation.Find<Pipeline>(command.pipeline);
  if (pipeline == nullptr) return translation.Refusal<Pipeline>(command.pipeline, "pipeline");
  command.pipeline = pipeline->inner.get();
  const bool indirect = command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT;
  if (indirect) DAVIT_RETURN_IF_ERROR(TranslateIndirectGrid(command.source, translation));
  TranslationStorage& storage = translation.storage();
  DavitLaunchPlan& launch = storage.launches.emplace_back();
  DAVIT_RETURN_IF_ERROR(ResolveLaunch(*pipeline, command.launch,
                                      indirect ? Grid::kIndirect : Grid::kFromLaunch, launch));
  if (command.binding_count != pipeline->buffers.size()) {
    return Invalid("%s: the plan has %s, but the command binds %d", pipeline->name,
                   Counted(pipeline->buffers.size(), "binding"), command.binding_count);
  }
  DAVIT_RETURN_IF_ERROR(
      CheckArray(command.bindings, command.binding_count, "DavitCommand.bindings"));
  DAVIT_RETURN_IF_ERROR(translation.TranslateBindings(pipeline->buffers, command.bindings));
  if (!indirect && RunsNothing(launch)) {
    storage.launches.pop_back();
    storage.ranges.resize(storage.ranges.size() - command.binding_count);
  } else {
    storage.commands.push_back(command);
  }
  return absl::OkStatus();
}

absl::Status AddCopy(DavitCommand& command, Translation& translation) {
  DavitBufferRange& source = command.source;
  DavitBufferRange& target = command.target;
  const bool one_buffer = source.buffer == target.buffer;
  DAVIT_RETURN_IF_ERROR(At("the copy's source", translation.Translate(source)));
  DAVIT_RETURN_IF_ERROR(At("the copy's target", translation.Translate(target)));
  if (source.size != target.size) {
    return Invalid("the copy's source has %d bytes, but its target has %d", source.size,
                   target.size);
  }
  if (one_buffer && source.offset < target.offset + target.size &&
      target.offset < source.offset + source.size) {
    return Invalid("the copy's source and target overlap: %d bytes at offsets %d and %d",
                   source.size, source.offset, target.offset);
  }
  if (target.size != 0) translation.storage().commands.push_back(command);
  return absl::OkStatus();
}

absl::Status AddFill(DavitCommand& command, Translation& translation) {
  const uint32_t width = command.pattern_bytes;
  if (width != 1 && width != 2 && width != 4)
    return Invalid("a fill's pattern has 1, 2 or 4 bytes, not %d", width);
  DavitBufferRange& target = command.target;
  DAVIT_RETURN_IF_ERROR(translation.Translate(target));
  if (((target.offset | target.size) & (width - 1)) != 0) {
    return Invalid(
        "a fill with a %d-byte pattern needs an offset and a size that are multiples of that, not "
        "%d and %d",
        width, target.offset, target.size);
  }
  command.pattern &= (uint64_t{1} << 8 * width) - 1;
  if (target.size != 0) translation.storage().commands.push_back(command);
  return absl::OkStatus();
}

absl::Status AddTimestamp(DavitCommand& command, Translation& translation) {
  if (!translation.device().has_timestamps)
    return translation.device().Require(DAVIT_CAP_TIMESTAMPS, "a timestamp");
  DavitBufferRange& target = command.target;
  DAVIT_RETURN_IF_ERROR(translation.Translate(target));
  if (target.size != sizeof(uint64_t) || target.offset % sizeof(uint64_t) != 0) {
    return Invalid("a timestamp takes 8 bytes at a multiple of 8, not %d bytes at offset %d",
                   target.size, target.offset);
  }
  translation.storage().commands.push_back(command);
  return absl::OkStatus();
}

absl::Status AddCommand(const DavitSubmission& submission, uint32_t index,
                        Translation& translation) {
  DavitCommand command;
  DAVIT_RETURN_IF_ERROR(
      ReadElement(submission.commands, submission.command_stride, index, "DavitCommand", command));
  DAVIT_RETURN_IF_ERROR(CheckKindAndFields(command));
  switch (command.kind) {
    case DAVIT_COMMAND_COPY:
      return AddCopy(command, translation);
    case DAVIT_COMMAND_FILL:
      return AddFill(command, translation);
    case DAVIT_COMMAND_TIMESTAMP:
      return AddTimestamp(command, translation);
    default:
      return AddDispatch(command, translation);
  }
}

}  // namespace

absl::Status TranslateCommands(const DavitSubmission& submission, Translation& translation) {
  DAVIT_RETURN_IF_ERROR(
      CheckArray(submission.commands, submission.command_count, "DavitSubmission.commands"));
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    if (const absl::Status status = AddCommand(submission, index, translation); !status.ok()) {
      return At(absl::StrCat("command ", index), status);
    }
  }
  // Only now has the storage stopped moving.
  TranslationStorage& storage = translation.storage();
  const DavitLaunchPlan* launch = storage.launches.data();
  const DavitBufferRange* ranges = storage.ranges.data();
  for (DavitCommand& command : storage.commands) {
    if (command.launch == nullptr) continue;
    command.launch = launch++;
    command.bindings = ranges;
    ranges += command.binding_count;
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
