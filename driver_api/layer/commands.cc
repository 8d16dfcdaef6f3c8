#include "driver_api/layer/commands.h"

#include <array>
#include <cstdint>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/launch.h"
#include "driver_api/layer/list.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/rounds.h"

namespace davit::driver {
namespace {

enum CommandField : uint8_t {
  kKernelFields = 1,
  kPatternFields = 2,
  kSourceField = 4,
  kTargetField = 8,
  kListField = 16,
};

bool IsSet(const DavitBufferRange& range) {
  return range.buffer != nullptr || (range.offset | range.size) != 0;
}

absl::Status CheckKindAndFields(const DavitCommand& command) {
  static constexpr std::array<uint32_t, 6> kFieldsByKind = {kKernelFields,
                                                            kKernelFields | kSourceField,
                                                            kSourceField | kTargetField,
                                                            kPatternFields | kTargetField,
                                                            kTargetField,
                                                            kListField};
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
  if ((unused & kListField) != 0 && command.list != nullptr) stray = "list";
  return stray == nullptr ? absl::OkStatus()
                          : Invalid("its kind takes no %s; leave that zero", stray);
}

absl::Status TranslateIndirectGrid(DavitBufferRange& source, Translation& translation) {
  constexpr uint64_t kGridBytes = 3 * sizeof(uint32_t);
  if (!translation.device().has_indirect_dispatch) {
    return translation.device().Require(DAVIT_CAP_INDIRECT_DISPATCH, "an indirect dispatch");
  }
  uint64_t start = 0;
  DAVIT_RETURN_IF_ERROR(translation.Translate(source, start));
  if (source.size < kGridBytes || start % sizeof(uint32_t) != 0) {
    return Invalid("an indirect grid takes 12 bytes at a multiple of 4, not %d bytes at offset %s",
                   source.size, DescribeOffset(source, start));
  }
  source.size = kGridBytes;
  return absl::OkStatus();
}

// Appends its launch and its ranges to the storage.
absl::Status TranslateDispatch(DavitCommand& command, Translation& translation) {
  const Pipeline* pipeline = translation.Find<Pipeline>(command.pipeline);
  if (pipeline == nullptr) return translation.Refusal<Pipeline>(command.pipeline, "pipeline");
  command.pipeline = pipeline->inner.get();
  const bool indirect = command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT;
  if (indirect) DAVIT_RETURN_IF_ERROR(TranslateIndirectGrid(command.source, translation));
  TranslationStorage& storage = translation.storage();
  DavitLaunchPlan& launch = storage.launches.emplace_back();
  DAVIT_RETURN_IF_ERROR(ResolveLaunch(*pipeline, command.launch,
                                      indirect ? Grid::kIndirect : Grid::kFromLaunch, launch));
  command.launch = &launch;
  if (command.binding_count != pipeline->buffers.size()) {
    return Invalid("%s: the plan has %s, but the command binds %d", pipeline->name,
                   Counted(pipeline->buffers.size(), "binding"), command.binding_count);
  }
  DAVIT_RETURN_IF_ERROR(
      CheckArray(command.bindings, command.binding_count, "DavitCommand.bindings"));
  DAVIT_RETURN_IF_ERROR(translation.TranslateBindings(pipeline->buffers, command.bindings));
  if (!ActsBetweenRounds(launch)) return absl::OkStatus();
  return CheckRoundRanges(*pipeline, launch,
                          absl::MakeConstSpan(storage.ranges).last(command.binding_count),
                          command.source);
}

absl::Status TranslateCopy(DavitCommand& command, Reach reach, Translation& translation) {
  DavitBufferRange& source = command.source;
  DavitBufferRange& target = command.target;
  uint64_t source_start = 0;
  uint64_t target_start = 0;
  DAVIT_RETURN_IF_ERROR(
      At("the copy's source", translation.Translate(source, source_start, reach)));
  DAVIT_RETURN_IF_ERROR(
      At("the copy's target", translation.Translate(target, target_start, reach)));
  if (source.size != target.size) {
    return Invalid("the copy's source has %d bytes, but its target has %d", source.size,
                   target.size);
  }
  if (Overlap(source, target)) {
    return Invalid("the copy's source and target overlap: %d bytes at offsets %d and %d",
                   source.size, source.offset, target.offset);
  }
  return absl::OkStatus();
}

absl::Status TranslateFill(DavitCommand& command, Translation& translation) {
  const uint32_t width = command.pattern_bytes;
  if (width != 1 && width != 2 && width != 4)
    return Invalid("a fill's pattern has 1, 2 or 4 bytes, not %d", width);
  DavitBufferRange& target = command.target;
  uint64_t start = 0;
  DAVIT_RETURN_IF_ERROR(translation.Translate(target, start));
  if (((start | target.size) & (width - 1)) != 0) {
    return Invalid(
        "a fill with a %d-byte pattern needs an offset and a size that are multiples of that, not "
        "%s and %d",
        width, DescribeOffset(target, start), target.size);
  }
  command.pattern &= (uint64_t{1} << 8 * width) - 1;
  return absl::OkStatus();
}

absl::Status TranslateTimestamp(DavitCommand& command, Translation& translation) {
  if (!translation.device().has_timestamps)
    return translation.device().Require(DAVIT_CAP_TIMESTAMPS, "a timestamp");
  DavitBufferRange& target = command.target;
  uint64_t start = 0;
  DAVIT_RETURN_IF_ERROR(translation.Translate(target, start));
  if (target.size != sizeof(uint64_t) || start % sizeof(uint64_t) != 0) {
    return Invalid("a timestamp takes 8 bytes at a multiple of 8, not %d bytes at offset %s",
                   target.size, DescribeOffset(target, start));
  }
  return absl::OkStatus();
}

// Any kind but a replay. `reach` is that of a copy.
absl::Status TranslateCommand(DavitCommand& command, Reach reach, Translation& translation) {
  switch (command.kind) {
    case DAVIT_COMMAND_COPY:
      return TranslateCopy(command, reach, translation);
    case DAVIT_COMMAND_FILL:
      return TranslateFill(command, translation);
    case DAVIT_COMMAND_TIMESTAMP:
      return TranslateTimestamp(command, translation);
    default:
      return TranslateDispatch(command, translation);
  }
}

// Of a translated command other than a replay.
bool DoesNothing(const DavitCommand& command) {
  if (command.launch == nullptr) return command.target.size == 0;
  return command.kind == DAVIT_COMMAND_DISPATCH && RunsNothing(*command.launch);
}

absl::Status AddReplay(DavitCommand& command, Translation& translation) {
  List* list = translation.Find<List>(command.list);
  if (list == nullptr) return translation.Refusal<List>(command.list, "list");
  TranslationStorage& storage = translation.storage();
  if (list->inner.get() != nullptr) {
    command.list = list->inner.get();
    storage.commands.push_back(command);
    return absl::OkStatus();
  }
  const std::shared_ptr<const List::Entries> entries = list->Snapshot();
  storage.owned.push_back(entries);
  for (const std::shared_ptr<const ListEntry>& entry : *entries) {
    const DavitCommand& each = entry->command();
    if (DoesNothing(each)) continue;
    storage.commands.push_back(each);
    if (each.launch == nullptr) continue;
    storage.launches.push_back(*each.launch);
    storage.ranges.insert(storage.ranges.end(), each.bindings, each.bindings + each.binding_count);
  }
  return absl::OkStatus();
}

// Appends the command, unless it does nothing.
absl::Status AddCommand(const DavitSubmission& submission, uint32_t index,
                        Translation& translation) {
  DavitCommand command;
  DAVIT_RETURN_IF_ERROR(
      ReadElement(submission.commands, submission.command_stride, index, "DavitCommand", command));
  DAVIT_RETURN_IF_ERROR(CheckKindAndFields(command));
  if (command.kind == DAVIT_COMMAND_REPLAY) return AddReplay(command, translation);
  DAVIT_RETURN_IF_ERROR(TranslateCommand(command, Reach::kPeers, translation));
  TranslationStorage& storage = translation.storage();
  if (!DoesNothing(command)) {
    storage.commands.push_back(command);
  } else if (command.launch != nullptr) {
    storage.launches.pop_back();
    storage.ranges.resize(storage.ranges.size() - command.binding_count);
  }
  return absl::OkStatus();
}

// Once the storage has stopped moving.
void LinkCommands(TranslationStorage& storage) {
  const DavitLaunchPlan* launch = storage.launches.data();
  const DavitBufferRange* ranges = storage.ranges.data();
  for (DavitCommand& command : storage.commands) {
    if (command.launch == nullptr) continue;
    command.launch = launch++;
    command.bindings = ranges;
    ranges += command.binding_count;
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
  LinkCommands(translation.storage());
  return absl::OkStatus();
}

absl::Status TranslateListCommand(DavitCommand command, Translation& translation) {
  DAVIT_RETURN_IF_ERROR(CheckKindAndFields(command));
  if (command.kind == DAVIT_COMMAND_REPLAY) {
    return Invalid("a prepared list cannot replay another; submit the two together");
  }
  DAVIT_RETURN_IF_ERROR(TranslateCommand(command, Reach::kOwnDevice, translation));
  translation.storage().commands.push_back(command);
  LinkCommands(translation.storage());
  return absl::OkStatus();
}

}  // namespace davit::driver
