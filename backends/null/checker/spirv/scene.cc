#include "backends/null/checker/spirv/scene.h"

#include <algorithm>
#include <array>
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

// The subscripts that lead to the site's scalar at this offset into its object.
absl::InlinedVector<int64_t, 4> IndicesAt(const CheckSite& site, uint64_t offset) {
  const std::vector<Path::Subscript>& subscripts = site.path->subscripts;
  offset -= std::min(offset, site.part_offset);
  absl::InlinedVector<int64_t, 4> indices;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const Path::Subscript& subscript = subscripts[i];
    if (subscript.into == Path::Subscript::Into::kBuffers) {
      indices.push_back(site.buffer);
      continue;
    }
    offset -= std::min(offset, subscript.offset);
    const uint64_t stride = std::max<uint64_t>(subscript.stride, 1);
    // In a row-major matrix, the second subscript has the longer stride.
    const uint64_t next = i + 1 < subscripts.size() ? subscripts[i + 1].stride : 0;
    const bool is_column = subscript.into == Path::Subscript::Into::kComponents && next > stride;
    const uint64_t index = (is_column ? offset % next : offset) / stride;
    indices.push_back(static_cast<int64_t>(index));
    offset -= index * stride;
  }
  return indices;
}

// `indices` has all of the path's. Empty if the variable has no name.
std::string SpellScalar(const CheckSite& site, std::span<const int64_t> indices) {
  const Path& path = *site.path;
  if (path.Start().empty()) return "";
  std::string text;
  for (size_t i = 0; i < indices.size(); ++i) {
    absl::StrAppend(&text, path.subscripts[i].before, "[", indices[i], "]");
  }
  return absl::StrCat(text, path.rest, site.part);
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
  has_swaps = std::ranges::count(sites, ir::Op::kAtomicCompareExchange, &CheckSite::update) != 0;
}

Scene::Scene(const CheckedKernel& kernel, const Launch& launch)
    : kernel_(kernel),
      addresses_(launch.addresses),
      ranges_(kernel.declarations.objects.size()),
      workgroups_in_turn_(launch.cooperative ? 0
                                             : launch.grid[0] * launch.grid[1] * launch.grid[2]) {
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

void Scene::NoteSubscript(SiteId site, uint64_t address, uint64_t subscript) {
  const Path& path = *kernel_.sites[site].path;
  const uint64_t start = address - subscript * path.subscripts[path.Outermost().value_or(0)].stride;
  bases_.resize(kernel_.sites.size());
  std::optional<Base>& base = bases_[site];
  base = Base{.address = start, .varies = base && (base->varies || base->address != start)};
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
  element.is_length_declared = last.length.has_value();
  if (!last.length && site.path->is_placed && last.stride != 0) {
    const uint64_t size = RangeOf(site).size;
    element.length = (size - std::min(size, last.offset)) / last.stride;
  }
  return element;
}

// The whole way to the scalar is spelled, but a component of a vector is no element of its own.
Element Scene::AtOffset(const CheckSite& site, uint64_t offset) const {
  const Path& path = *site.path;
  const absl::InlinedVector<int64_t, 4> indices = IndicesAt(site, offset);
  size_t count = 0;
  for (const Path::Subscript& subscript : path.subscripts) {
    if (subscript.into == Path::Subscript::Into::kComponents &&
        (path.Outermost() || subscript.stride != site.bytes)) {
      break;
    }
    ++count;
  }
  Element element = {.space = SpaceOf(site), .variable = path.Start()};
  if (count != 0) {
    element = Subscripted(site, std::span(indices).first(count));
    element.index = FlatIndex(path, std::span(indices).first(count));
  }
  element.spelled = SpellScalar(site, indices);
  return element;
}

// An address tells its subscript only if the site has kept to one array.
Element Scene::AtAddress(SiteId number, uint64_t address) const {
  const CheckSite& site = kernel_.sites[number];
  const Path& path = *site.path;
  Element element = {.variable = path.Start()};
  const std::optional<Base> base = bases_.empty() ? std::nullopt : bases_[number];
  if (base && !base->varies) {
    const int64_t stride = std::max<int64_t>(static_cast<int64_t>(path.subscripts[0].stride), 1);
    const std::array index = {static_cast<int64_t>(address - base->address) / stride};
    element.index = index[0];
    if (path.subscripts.size() == 1) element.spelled = SpellScalar(site, index);
    return element;
  }
  for (const HeldRange& held : held_) {
    if (!held.Covers(address, 1)) continue;
    const std::string name = path.subscripts.empty() ? SpellScalar(site, {}) : path.Start();
    element.spelled = absl::StrCat(name, name.empty() ? "" : " at ", "byte ", address - held.start);
  }
  return element;
}

Element Scene::ElementAt(SiteId number, Space space, uint64_t position) const {
  const CheckSite& site = kernel_.sites[number];
  if (site.path == nullptr) return {.space = space};
  if (IsAddressed(site)) return AtAddress(number, position);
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
    Element element = ElementAt(static_cast<SiteId>(&site - kernel_.sites.data()), SpaceOf(site),
                                range.start + offset);
    if (IsAddressed(site) && !FindBuffer(index, 1)) element.stray_address = offset;
    return element;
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
    if (!buffer) {
      element.stray_address = offset;
      return element;
    }
    room = DivideRoundingUp(buffer->start + buffer->size - first, stride) * stride;
  } else if (!path.is_placed) {
    return element;
  }
  element.length = std::min(subscript.length.value_or(UINT64_MAX), room / stride);
  element.is_length_declared = element.length == subscript.length;
  return element;
}

}  // namespace davit::null::check
