#include "backends/null/executor/memory_map.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/base/config.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/ir.h"

namespace davit::null {
namespace {

// A block that races with another thread gives some mix of old and new bytes, which harms nothing;
// but ThreadSanitizer would report the kernel's race as the host's.
#ifdef ABSL_HAVE_THREAD_SANITIZER
constexpr bool kBuffersMoveInBlocks = false;
#else
constexpr bool kBuffersMoveInBlocks = true;
#endif

}  // namespace

MemoryMap::MemoryMap(const ir::Module& module, const ir::Effects& effects, uint32_t lanes)
    : lanes_(lanes) {
  const ir::Layout own = ir::LayOut(module, effects, ir::Space::kPrivate);
  const ir::Layout shared = ir::LayOut(module, effects, ir::Space::kWorkgroup);
  // Workgroup memory comes last, because the launch may add to it.
  const uint64_t private_bytes = SaturatingMultiply(own.static_bytes, lanes);
  static_bytes_ = SaturatingAdd(private_bytes, shared.static_bytes);
  homes_.reserve(module.objects.size());
  for (size_t index = 0; index < module.objects.size(); ++index) {
    const ir::Object& object = module.objects[index];
    homes_.push_back({.object = object,
                      .offset = object.space == ir::Space::kPrivate
                                    ? own.offsets[index] * lanes
                                    : private_bytes + shared.offsets[index]});
  }
}

uint32_t MemoryMap::AddPlace(const ir::Access& access, uint32_t scalar_bytes, uint64_t skip) {
  Home& home = homes_[access.object];
  if (home.scalar_bytes == 0) home.scalar_bytes = scalar_bytes;
  home.interleaved = home.interleaved && home.scalar_bytes == scalar_bytes &&
                     access.stride % scalar_bytes == 0 && access.offset % scalar_bytes == 0;
  const uint64_t offset = SaturatingAdd(access.offset, skip);
  // An extent always covers its scalars, but the host's safety does not rest on that.
  sites_.push_back({.object = access.object,
                    .scoped = access.scope != ir::Scope::kNone,
                    .stride = access.stride,
                    .offset = offset,
                    .extent = std::max(access.extent, SaturatingAdd(offset, scalar_bytes))});
  return static_cast<uint32_t>(sites_.size() - 1);
}

uint64_t MemoryMap::LocalBytes(uint64_t dynamic_shared_bytes) const {
  return SaturatingAdd(static_bytes_, dynamic_shared_bytes);
}

void MemoryMap::Bind(const Memory& memory, Place* places, uint64_t* sizes) const {
  for (const Home& home : homes_) *sizes++ = RangeOf(home, memory).size();
  for (const Site& site : sites_) *places++ = PlaceOf(site, memory);
}

std::span<std::byte> MemoryMap::RangeOf(const Home& home, const Memory& memory) {
  const ir::Object& object = home.object;
  switch (object.space) {
    case ir::Space::kBuffer:
      return object.slot < memory.buffers.size() ? memory.buffers[object.slot]
                                                 : std::span<std::byte>();
    case ir::Space::kParameters:
      return memory.parameters.first(
          std::min<uint64_t>(object.size.value_or(UINT64_MAX), memory.parameters.size()));
    case ir::Space::kTable:
      // No step writes a table.
      return {reinterpret_cast<std::byte*>(const_cast<uint8_t*>(object.data.data())),
              object.data.size()};
    case ir::Space::kWorkgroup:
      return {memory.local + home.offset, object.size.value_or(memory.dynamic_shared_bytes)};
    case ir::Space::kAddressed:  // Has no places; see address_book.h.
      return {};
    case ir::Space::kPrivate:
      break;
  }
  return {memory.local + home.offset, object.size.value_or(0)};
}

Place MemoryMap::PlaceOf(const Site& site, const Memory& memory) const {
  const Home& home = homes_[site.object];
  const std::span<std::byte> range = RangeOf(home, memory);
  const uint64_t limit = ir::IndexLimit(range.size(), site.stride, site.extent);
  if (limit == 0) return {};
  Place place = {
      .base = range.data() + site.offset, .limit = limit, .stride = site.stride, .in_blocks = true};
  if (home.object.space == ir::Space::kBuffer) {
    place.in_blocks = kBuffersMoveInBlocks && !site.scoped;
  } else if (home.object.space == ir::Space::kPrivate && home.interleaved) {
    place.base = range.data() + site.offset * lanes_;
    place.stride *= lanes_;
    place.lane_stride = home.scalar_bytes;
  } else if (home.object.space == ir::Space::kPrivate) {
    place.lane_stride = RoundUp(range.size(), 16);
  }
  const uint64_t copies = home.object.space == ir::Space::kPrivate ? lanes_ : 1;
  place.has_short_offsets = place.in_blocks && RoundUp(range.size(), 16) <= UINT32_MAX / copies;
  return place;
}

}  // namespace davit::null
