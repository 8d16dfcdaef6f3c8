#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/imports.h"
#include "driver_api/layer/list.h"
#include "driver_api/layer/objects.h"
#include "driver_api/trace/span.h"

namespace davit::driver {
namespace {

absl::StatusOr<std::shared_ptr<const ListEntry>> EntryAt(Device& device, const DavitListDesc& desc,
                                                         uint32_t index) {
  DavitCommand command;
  DAVIT_RETURN_IF_ERROR(
      ReadElement(desc.commands, desc.command_stride, index, "DavitCommand", command));
  return ListEntry::Create(device, command);
}

}  // namespace

absl::Status PrepareList(DavitDevice handle, const DavitListDesc* given, DavitList* result) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  DavitListDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitListDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckReserved(desc.reserved, "DavitListDesc"));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.commands, desc.command_count, "DavitListDesc.commands"));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`list`"));
  if (trace::Span* span = trace::Span::Current()) {
    span->NameSubject(OrEmpty(desc.label));
    span->details().Add("commands", desc.command_count);
  }
  List::Entries entries;
  std::vector<DavitCommand> commands;
  for (uint32_t index = 0; index < desc.command_count; ++index) {
    auto entry = EntryAt(*device, desc, index);
    if (!entry.ok()) return At(absl::StrCat("command ", index), entry.status());
    commands.push_back(entries.emplace_back(*std::move(entry))->command());
  }
  auto list = std::make_unique<List>(*device, std::move(entries), std::string(OrEmpty(desc.label)));
  if (device->has_graphs) {
    desc.commands = commands.data();
    desc.command_stride = sizeof(DavitCommand);
    DAVIT_RETURN_IF_ERROR(device->Note(
        device->plugin.list_prepare(device->inner.get(), &desc, list->inner.receive())));
  }
  return Publish(std::move(list), result);
}

absl::Status UpdateList(DavitList handle, const DavitListUpdate* given, uint32_t count,
                        uint32_t stride) {
  DAVIT_ACQUIRE(List, list, handle);
  DAVIT_RETURN_IF_ERROR(list->device->Health());
  DAVIT_RETURN_IF_ERROR(CheckArray(given, count, "`updates`"));
  if (trace::Span* span = trace::Span::Current()) {
    span->NameSubject(list->label);
    span->details().Add("updates", count);
  }
  absl::InlinedVector<DavitListUpdate, 4> updates;
  for (uint32_t index = 0; index < count; ++index) {
    DAVIT_RETURN_IF_ERROR(
        ReadElement(given, stride, index, "DavitListUpdate", updates.emplace_back()));
  }
  return list->Update(updates);
}

absl::Status DestroyList(DavitList handle) {
  const ReleasesAtEnd releases;
  return Handles::Close(Kind::kList, handle);
}

}  // namespace davit::driver
