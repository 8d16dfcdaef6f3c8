#include "backends/null/checker/spirv/scene.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "compiler/analysis/effects.h"

namespace davit::null::check {

using compiler::CheckSite;
using compiler::Path;

namespace {

// An array of arrays counts as one, row by row.
int64_t FlatIndex(const Path& path, std::span<const int64_t> indices) {
  uint64_t flat = 0;
  for (size_t i = 0; i < indices.size(); ++i) {
    const Path::Subscript& subscript = path.subscripts[i];
    const bool is_row = i > 0 && subscript.before.empty() &&
                        path.subscripts[i - 1].into != Path::Subscript::Into::kBuffers;
    flat = (is_row ? flat * subscript.length.value_or(0) : 0) + static_cast<uint64_t>(indices[i]);
  }
  return static_cast<int64_t>(flat);
}

}  // namespace

Space SpaceOf(const CheckSite& site) {
  if (ir::IsDeviceMemory(site.space)) return Space::kBuffer;
  if (site.space == ir::Space::kWorkgroup) return Space::kWorkgroup;
  return site.space == ir::Space::kPrivate ? Space::kPrivate : Space::kConstant;
}

CheckedKernel::CheckedKernel(const ir::Module& module, std::vector<CheckSite> its_sites)
    : declarations(module), sites(std::move(its_sites)) {
  for (const ir::ObjectUse& use : ir::FindEffects(module).objects) {
    accessed.push_back(use.accessed());
  }
  has_flags = std::ranges::any_of(sites, [](const CheckSite& site) {
    return site.is_volatile ||
           (site.kind != CheckSite::Kind::kFence && site.scope != CheckSite::Scope::kNone);
  });
}

Scene::Scene(const CheckedKernel& kernel, const Launch& launch)
    : kernel_(kernel), addresses_(launch.addresses), ranges_(kernel.declarations.objects.size()) {
  std::vector<bool> placed(ranges_.size());
  for (const CheckSite& site : kernel.sites) {
    if (site.bytes == 0 || placed[site.access.object]) continue;
    placed[site.access.object] = true;
    const ir::Object& object = ObjectOf(site);
    Range& range = ranges_[site.access.object];
    if (site.space == ir::Space::kBuffer && object.slot < launch.buffers.size()) {
      const std::span<std::byte> bytes = launch.buffers[object.slot];
      range = {.start = reinterpret_cast<uintptr_t>(bytes.data()), .size = bytes.size()};
    } else if (site.space == ir::Space::kWorkgroup) {
      range = {.start = workgroup_bytes_,
               .size = object.size.value_or(launch.dynamic_shared_bytes)};
      workgroup_bytes_ = RoundUp(SaturatingAdd(workgroup_bytes_, range.size), 16);
    } else if (site.space == ir::Space::kPrivate) {
      range.size = object.size.value_or(0);
    }
  }
}

std::optional<Scene::Range> Scene::FindBuffer(uint64_t address, uint64_t bytes) {
  for (const HeldRange& held : held_) {
    if (held.Covers(address, bytes)) return Range{held.start, held.size};
  }
  std::optional<HeldRange> found;
  if (addresses_ != nullptr) found = addresses_->Find(address, bytes);
  if (!found) return std::nullopt;
  const HeldRange& held = held_.emplace_back(*std::move(found));
  return Range{held.start, held.size};
}

SiteName Scene::NameOf(SiteId site) const {
  const ir::Location location = kernel_.sites[site].location;
  return {.file = kernel_.declarations.files[location.file],
          .line = location.line,
          .instruction = *kernel_.sites[site].instruction};
}

Element Scene::Subscripted(const CheckSite& site, std::span<const int64_t> indices) const {
  const std::vector<Path::Subscript>& subscripts = site.path->subscripts;
  Element element = {.space = SpaceOf(site), .index = indices.back()};
  for (size_t i = 0; i < indices.size() && !subscripts[0].before.empty(); ++i) {
    element.variable += subscripts[i].before;
    absl::StrAppend(&element.spelled, subscripts[i].before, "[", indices[i], "]");
  }
  const Path::Subscript& last = subscripts[indices.size() - 1];
  element.length = last.length;
  if (!last.length && site.path->is_placed && last.stride != 0) {
    const uint64_t size = RangeOf(site).size;
    element.length = (size - std::min(size, last.offset)) / last.stride;
  }
  return element;
}

// A component of a vector is no element of its own.
Element Scene::AtOffset(const CheckSite& site, uint64_t offset) const {
  const Path& path = *site.path;
  absl::InlinedVector<int64_t, 4> indices;
  for (const Path::Subscript& subscript : path.subscripts) {
    if (subscript.into == Path::Subscript::Into::kBuffers) {
      indices.push_back(site.buffer);
      continue;
    }
    const bool in_array = path.Outermost().has_value();
    if (subscript.into == Path::Subscript::Into::kComponents &&
        (in_array || subscript.stride != site.bytes)) {
      break;
    }
    offset -= std::min(offset, subscript.offset);
    const uint64_t stride = std::max<uint64_t>(subscript.stride, 1);
    indices.push_back(static_cast<int64_t>(offset / stride));
    offset %= stride;
  }
  if (indices.empty()) return {.space = SpaceOf(site), .variable = path.Start()};
  Element element = Subscripted(site, indices);
  element.index = FlatIndex(path, indices);
  return element;
}

Element Scene::ElementAt(SiteId number, Space space, uint64_t position) const {
  const CheckSite& site = kernel_.sites[number];
  if (site.path == nullptr) return {.space = space};
  if (IsAddressed(site)) return {.space = space, .variable = site.path->Start()};
  const Range& range = RangeOf(site);
  if (site.path->is_placed) return AtOffset(site, position - range.start);
  return {.space = space,
          .variable = ObjectOf(site).name,
          .index = static_cast<int64_t>((position - range.start) / site.bytes),
          .length = range.size / site.bytes};
}

Element Scene::Outside(const CheckSite& site, uint64_t index, int64_t outermost) {
  const uint64_t offset = index * site.access.stride + site.access.offset;
  const Path& path = *site.path;
  const std::optional<size_t> position = path.Outermost();
  const Range& range = RangeOf(site);
  if (!position || (!site.has_outermost && !path.is_placed)) {
    return ElementAt(static_cast<SiteId>(&site - kernel_.sites.data()), SpaceOf(site),
                     range.start + offset);
  }
  const Path::Subscript& subscript = path.subscripts[*position];
  const uint64_t stride = std::max<uint64_t>(subscript.stride, 1);
  if (!site.has_outermost) outermost = static_cast<int64_t>((offset - subscript.offset) / stride);
  absl::InlinedVector<int64_t, 2> indices(*position, site.buffer);
  indices.push_back(outermost);
  Element element = Subscripted(site, indices);
  uint64_t room = range.size - std::min(range.size, subscript.offset);
  if (IsAddressed(site)) {
    const uint64_t first = offset - static_cast<uint64_t>(outermost) * stride;
    const std::optional<Range> buffer = FindBuffer(first, 1);
    if (!buffer) return element;
    room = DivideRoundingUp(buffer->start + buffer->size - first, stride) * stride;
  } else if (!path.is_placed) {
    return element;
  }
  element.length = std::min(subscript.length.value_or(UINT64_MAX), room / stride);
  return element;
}

}  // namespace davit::null::check
