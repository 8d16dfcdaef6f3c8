#include "backends/common/lists.h"

#include <memory>
#include <variant>
#include <vector>

#include "backends/common/command_reader.h"
#include "backends/common/handles.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::backend {
namespace {

void NoteLaunch(DavitListObject& list, size_t index, const Command& command) {
  bool& launches = list.outlines[index].launches;
  if (launches == std::holds_alternative<DispatchCommand>(command)) return;
  launches = !launches;
  if (launches) {
    list.launches.Add();
  } else {
    list.launches.Subtract(1);
  }
}

DavitCommand WithArguments(DavitCommand command, const DavitListUpdate& update) {
  command.launch = update.launch;
  command.bindings = update.bindings;
  command.binding_count = update.binding_count;
  if (update.source != nullptr) command.source = *update.source;
  if (update.target != nullptr) command.target = *update.target;
  return command;
}

}  // namespace

absl::Status PrepareList(DavitDevice device, const DavitListDesc* desc, DavitList* list) {
  CommandReader commands;
  commands.Read(desc->commands, desc->command_count, desc->command_stride);
  auto object = std::make_unique<DavitListObject>();
  for (uint32_t index = 0; index < desc->command_count; ++index) {
    const DavitCommand& command = *ElementAt(desc->commands, desc->command_stride, index);
    object->outlines.push_back({.command = {.kind = command.kind,
                                            .pipeline = command.pipeline,
                                            .pattern_bytes = command.pattern_bytes,
                                            .pattern = command.pattern}});
    NoteLaunch(*object, index, commands.get()[index]);
  }
  DAVIT_ASSIGN_OR_RETURN(object->list, device->device->Prepare(commands.get()));
  *list = object.release();
  return absl::OkStatus();
}

absl::Status UpdateList(DavitList list, const DavitListUpdate* updates, uint32_t count,
                        uint32_t stride) {
  std::vector<DavitCommand> whole(count);
  std::vector<List::Replacement> replacements(count);
  for (uint32_t place = 0; place < count; ++place) {
    const DavitListUpdate& update = *ElementAt(updates, stride, place);
    whole[place] = WithArguments(list->outlines[update.index].command, update);
    replacements[place].index = update.index;
  }
  CommandReader commands;
  commands.Read(whole.data(), count, sizeof(DavitCommand));
  for (uint32_t place = 0; place < count; ++place) {
    replacements[place].command = commands.get()[place];
  }
  DAVIT_RETURN_IF_ERROR(list->list->Update(replacements));
  for (const List::Replacement& each : replacements) NoteLaunch(*list, each.index, each.command);
  return absl::OkStatus();
}

}  // namespace davit::backend
