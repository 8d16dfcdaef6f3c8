#include "driver_api/layer/translation.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {
namespace {

// Plain data, so that it can still be read by a host's destructors as its thread or process ends.
struct SpareStorage {
  TranslationStorage* storage;
  // A list or a task may end on a thread that has never made a translation.
  bool has_reaper;
};
thread_local SpareStorage spare = {};

struct SpareStorageReaper {
  SpareStorageReaper() { spare.has_reaper = true; }
  ~SpareStorageReaper() {
    const std::unique_ptr<TranslationStorage> last(std::exchange(spare.storage, nullptr));
    spare.has_reaper = false;
  }
};

// A plugin may itself be a host, so the thread's storage is taken and not shared.
std::unique_ptr<TranslationStorage> TakeStorage() {
  if (spare.storage != nullptr) [[likely]] {
    return std::unique_ptr<TranslationStorage>(std::exchange(spare.storage, nullptr));
  }
  thread_local const SpareStorageReaper reaper;
  return std::make_unique<TranslationStorage>();
}

}  // namespace

std::string DescribeOffset(const DavitBufferRange& range, uint64_t start) {
  if (start == range.offset) return absl::StrCat(start);
  return absl::StrFormat("%d from the imported address 0x%x", range.offset, start - range.offset);
}

Translation::Translation(Device& device) : device_(device), storage_(TakeStorage()) {}

Translation::~Translation() {
  for (const TranslationStorage::Held& held : storage_->held) {
    if (held.object != nullptr) Handles::Release(*held.object);
  }
  storage_->held.clear();
  storage_->commands.clear();
  storage_->items.clear();
  storage_->pipelines.clear();
  storage_->launches.clear();
  storage_->ranges.clear();
  storage_->waits.clear();
  storage_->outputs.clear();
  storage_->owned.clear();
  if (spare.storage == nullptr && spare.has_reaper) spare.storage = storage_.release();
}

Object* Translation::FindHeld(Kind kind, const void* handle) const {
  for (const TranslationStorage::Held& held : absl::MakeSpan(storage_->held).last(kLookBack)) {
    if (held.handle == handle && held.kind == kind) return held.object;
  }
  return nullptr;
}

Object* Translation::Borrow(Kind kind, const void* handle) const {
  for (const TranslationStorage::Held& lent : lender_->storage_->held) {
    if (lent.handle != handle || lent.kind != kind || lent.object == nullptr) continue;
    Handles::Retain(*lent.object);
    return lent.object;
  }
  return nullptr;
}

bool Translation::IsPeer(const Device& other) const {
  return device_.has_peers && other.has_peers && other.backend.get() == device_.backend.get() &&
         other.Health().ok();
}

absl::Status Translation::WhyNoPeer(const Device& other, const char* noun) const {
  if (!device_.has_peers || !other.has_peers) {
    return Invalid("the %s belongs to another device, and one of the two lacks \"%s\"", noun,
                   DAVIT_CAP_PEERS);
  }
  if (other.backend.get() != device_.backend.get()) {
    return Invalid(
        "the %s belongs to another device, of another backend handle; open both from one", noun);
  }
  // Not as aborted, which would say that this device is lost.
  return absl::FailedPreconditionError(
      absl::StrCat("the ", noun, " belongs to a lost device: ", other.Health().message()));
}

void Translation::CopyBorrowed() {
  const auto keep = [this]<typename T>(const T* data, size_t count) -> const T* {
    if (count == 0) return nullptr;
    auto copy = std::make_shared<const std::vector<T>>(data, data + count);
    storage_->owned.push_back(copy);
    return copy->data();
  };
  for (DavitLaunchPlan& launch : storage_->launches) {
    launch.parameters.data =
        keep(static_cast<const std::byte*>(launch.parameters.data), launch.parameters.size);
    launch.feedback = keep(launch.feedback, launch.feedback_count);
  }
  for (DavitDispatch& item : storage_->items) {
    item.inputs = keep(item.inputs, item.input_count);
    item.outputs = keep(item.outputs, item.output_count);
    if (item.label != nullptr) item.label = keep(item.label, std::strlen(item.label) + 1);
  }
}

absl::Status Translation::Translate(DavitBufferRange& range, uint64_t& start, Reach reach) {
  start = 0;
  if (range.buffer == nullptr && range.offset == 0 && range.size == 0) return absl::OkStatus();
  const Buffer* buffer = Find<Buffer>(range.buffer, reach);
  if (buffer == nullptr) return Refusal<Buffer>(range.buffer, "buffer", reach);
  const uint64_t bytes = buffer->info.bytes;
  if (range.offset > bytes || range.size > bytes - range.offset) {
    return Invalid("a range of %d bytes at offset %d does not fit its buffer of %d bytes",
                   range.size, range.offset, bytes);
  }
  start = buffer->imported + range.offset;
  range.buffer = buffer->inner.get();
  return absl::OkStatus();
}

absl::Status Translation::TranslateBindings(absl::Span<const DavitBinding* const> bindings,
                                            const DavitBufferRange* given) {
  for (const DavitBinding* binding : bindings) {
    DavitBufferRange& range = storage_->ranges.emplace_back(*given++);
    uint64_t start = 0;
    if (const absl::Status status = Translate(range, start); !status.ok())
      return At(Describe(*binding), status);
    if (start == 0) continue;
    for (const uint32_t alignment : {binding->alignment, device_.info.min_binding_alignment}) {
      if (start % alignment != 0) {
        return Invalid("%s must be aligned to %d bytes, but its offset is %s", Describe(*binding),
                       alignment, DescribeOffset(range, start));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
