#include "driver_api/layer/translation.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/status.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {
namespace {

// Plain data, so that it can still be read by a host's destructors as its thread or process ends.
struct SpareStorage {
  TranslationStorage* storage;
  bool thread_is_ending;
};
thread_local SpareStorage spare = {};

struct SpareStorageReaper {
  ~SpareStorageReaper() {
    const std::unique_ptr<TranslationStorage> last(std::exchange(spare.storage, nullptr));
    spare.thread_is_ending = true;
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
  if (spare.storage == nullptr && !spare.thread_is_ending) spare.storage = storage_.release();
}

Object* Translation::Hold(Kind kind, const void* handle) {
  // A list mostly repeats a few objects, and looking back costs less than two atomic operations.
  constexpr size_t kLookBack = 8;
  std::vector<TranslationStorage::Held>& held = storage_->held;
  for (size_t index = held.size() - std::min(held.size(), kLookBack); index < held.size();
       ++index) {
    if (held[index].handle == handle && held[index].kind == kind) return held[index].object;
  }
  // Room first: a reference must not be lost to a failed allocation.
  held.push_back({handle, nullptr, kind});
  return held.back().object = Handles::Acquire(kind, handle);
}

absl::Status Translation::Translate(DavitBufferRange& range) {
  if (range.buffer == nullptr && range.offset == 0 && range.size == 0) return absl::OkStatus();
  const Buffer* buffer = Find<Buffer>(range.buffer);
  if (buffer == nullptr) return Refusal<Buffer>(range.buffer, "buffer");
  const uint64_t bytes = buffer->info.bytes;
  if (range.offset > bytes || range.size > bytes - range.offset) {
    return Invalid("a range of %d bytes at offset %d does not fit its buffer of %d bytes",
                   range.size, range.offset, bytes);
  }
  range.buffer = buffer->inner.get();
  return absl::OkStatus();
}

absl::Status Translation::TranslateBindings(absl::Span<const DavitBinding* const> bindings,
                                            const DavitBufferRange* given) {
  for (const DavitBinding* binding : bindings) {
    DavitBufferRange& range = storage_->ranges.emplace_back(*given++);
    if (const absl::Status status = Translate(range); !status.ok())
      return At(Describe(*binding), status);
    if (range.offset == 0) continue;
    for (const uint32_t alignment : {binding->alignment, device_.info.min_binding_alignment}) {
      if (range.offset % alignment != 0) {
        return Invalid("%s must be aligned to %d bytes, but its offset is %d", Describe(*binding),
                       alignment, range.offset);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace davit::driver
