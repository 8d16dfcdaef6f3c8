#include "driver_api/layer/list.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/commands.h"

namespace davit::driver {
namespace {

// All that the command's kind takes.
DavitListUpdate WholeUpdate(uint32_t index, const DavitCommand& command) {
  const bool has_source =
      command.kind == DAVIT_COMMAND_COPY || command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT;
  return {.size = sizeof(DavitListUpdate),
          .index = index,
          .launch = command.launch,
          .bindings = command.bindings,
          .binding_count = command.binding_count,
          .source = has_source ? &command.source : nullptr,
          .target = command.launch == nullptr ? &command.target : nullptr};
}

// What a command keeps may outlive its handles, but what an update names may not.
absl::Status CheckLive(const DavitBufferRange* ranges, uint32_t count) {
  if (ranges == nullptr) return absl::OkStatus();
  for (const DavitBufferRange& range : absl::MakeConstSpan(ranges, count)) {
    if (range.buffer == nullptr) continue;
    DAVIT_ACQUIRE(Buffer, buffer, range.buffer);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ListEntry>> ListEntry::Create(Device& device,
                                                                   const DavitCommand& given) {
  auto entry = std::make_shared<ListEntry>(device);
  DAVIT_RETURN_IF_ERROR(entry->Fill(given, /*former=*/nullptr));
  return entry;
}

absl::StatusOr<std::shared_ptr<const ListEntry>> ListEntry::Updated(
    const DavitListUpdate& update) const {
  DAVIT_RETURN_IF_ERROR(CheckReserved(update.reserved, "DavitListUpdate"));
  DAVIT_RETURN_IF_ERROR(
      CheckArray(update.bindings, update.binding_count, "DavitListUpdate.bindings"));
  DavitCommand merged = given_;
  if (update.launch != nullptr) merged.launch = update.launch;
  if (update.bindings != nullptr) {
    merged.bindings = update.bindings;
    merged.binding_count = update.binding_count;
  }
  if (update.source != nullptr) merged.source = *update.source;
  if (update.target != nullptr) merged.target = *update.target;
  auto entry = std::make_shared<ListEntry>(translation_.device());
  DAVIT_RETURN_IF_ERROR(entry->Fill(merged, this));
  DAVIT_RETURN_IF_ERROR(CheckLive(update.bindings, update.binding_count));
  DAVIT_RETURN_IF_ERROR(CheckLive(update.source, 1));
  DAVIT_RETURN_IF_ERROR(CheckLive(update.target, 1));
  return entry;
}

const Pipeline* ListEntry::pipeline() const {
  for (const TranslationStorage::Held& held : translation_.storage().held) {
    if (held.kind == Kind::kPipeline) return static_cast<const Pipeline*>(held.object);
  }
  return nullptr;
}

absl::Status ListEntry::Fill(const DavitCommand& given, const ListEntry* former) {
  translation_.BorrowFrom(former == nullptr ? nullptr : &former->translation_);
  DAVIT_RETURN_IF_ERROR(TranslateListCommand(given, translation_));
  translation_.BorrowFrom(nullptr);
  translation_.CopyBorrowed();
  given_ = given;
  if (given.launch == nullptr) return absl::OkStatus();
  given_bindings_.assign(given.bindings, given.bindings + given.binding_count);
  given_.bindings = given_bindings_.data();
  given_.launch = command().launch;  // Resolving it again changes nothing.
  return absl::OkStatus();
}

List::List(Device& parent, Entries entries, std::string name)
    : device(parent),
      label(std::move(name)),
      entries_(std::make_shared<Entries>(std::move(entries))),
      inner(parent.plugin.list_destroy) {}

std::shared_ptr<const List::Entries> List::Snapshot() {
  const absl::MutexLock lock(&mutex_);
  lent_ = true;
  return entries_;
}

absl::Status List::Update(absl::Span<const DavitListUpdate> updates) {
  // Holds the new entries, and in the end the old ones, which go after the lock is released.
  std::map<uint32_t, std::shared_ptr<const ListEntry>> changed;
  const absl::MutexLock lock(&mutex_);
  for (const DavitListUpdate& update : updates) {
    if (update.index >= entries_->size()) {
      return Invalid("there is no command %d to update; the list has %s, numbered from 0",
                     update.index, Counted(entries_->size(), "command"));
    }
    auto& entry = changed.try_emplace(update.index, (*entries_)[update.index]).first->second;
    auto updated = entry->Updated(update);
    if (!updated.ok()) return At(absl::StrCat("command ", update.index), updated.status());
    entry = *std::move(updated);
  }
  if (lent_) entries_ = std::make_shared<Entries>(*entries_);
  lent_ = false;
  if (inner.get() != nullptr && !changed.empty()) {
    std::vector<DavitListUpdate> whole;
    whole.reserve(changed.size());
    for (const auto& [index, entry] : changed)
      whole.push_back(WholeUpdate(index, entry->command()));
    DAVIT_RETURN_IF_ERROR(device->Note(device->plugin.list_update(
        inner.get(), whole.data(), static_cast<uint32_t>(whole.size()), sizeof(DavitListUpdate))));
  }
  for (auto& [index, entry] : changed) (*entries_)[index].swap(entry);
  return absl::OkStatus();
}

}  // namespace davit::driver
