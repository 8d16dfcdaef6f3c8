#include "backends/null/checker/ptx/extents.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "native/executor/code.h"

namespace davit::null::check {
namespace {

constexpr uint64_t kNearEnough = 4096;

Space SpaceNear(uint64_t address) {
  const auto is_near = [&](uint64_t window) {
    return address - (window - native::kWindowBytes) < 3 * native::kWindowBytes;
  };
  if (is_near(native::kSharedWindow)) return Space::kWorkgroup;
  return is_near(native::kLocalWindow) ? Space::kPrivate : Space::kBuffer;
}

Extent ExtentOf(const PtxVariable& variable, const native::GridLaunch& launch,
                std::span<const std::span<std::byte>> buffers) {
  const uint64_t offset = variable.offset;
  switch (variable.home) {
    case PtxVariable::Home::kBinding: {
      const std::span<std::byte> range = buffers[offset];
      return {range.empty() ? 0 : reinterpret_cast<uint64_t>(range.data()), range.size()};
    }
    case PtxVariable::Home::kGlobal:
      return {launch.data.address + offset, variable.bytes};
    case PtxVariable::Home::kConstant:
      return {launch.data.address + offset, variable.bytes, Space::kConstant};
    case PtxVariable::Home::kShared:
      return {native::kSharedWindow + offset, variable.bytes, Space::kWorkgroup};
    case PtxVariable::Home::kDynamicShared:
      return {native::kSharedWindow + offset, launch.dynamic_shared_bytes, Space::kWorkgroup};
    case PtxVariable::Home::kFrame:
      break;
  }
  return {native::kLocalWindow + offset, variable.bytes, Space::kPrivate};
}

// Rounded down, also before the start.
int64_t IndexAt(uint64_t offset, uint64_t element_bytes) {
  const bool is_before = offset > INT64_MAX;
  return static_cast<int64_t>(is_before ? ~(~offset / element_bytes) : offset / element_bytes);
}

}  // namespace

Extents::Extents(const PtxVariables& variables, const native::GridLaunch& launch,
                 std::span<const std::span<std::byte>> buffers)
    : variables_(variables.all()),
      extents_(kFirstVariable),
      strides_(variables_.size()),
      row_bytes_(variables_.size()) {
  for (uint32_t index = 0; index < variables_.size(); ++index) {
    extents_.emplace_back(ExtentOf(variables_[index], launch, buffers)).variable = index;
  }
}

Tag Extents::Intern(const Extent& extent) {
  Tag& recent = recent_[extent.start / sizeof(uint64_t) % recent_.size()];
  if (recent != kUntagged && extents_[recent] == extent) return recent;
  const auto [found, is_new] = interned_.try_emplace(
      std::tuple(extent.start, extent.bytes, extent.variable, extent.whole), extents_.size());
  if (is_new) extents_.push_back(extent);
  recent = found->second;
  return recent;
}

Tag Extents::OfVariable(uint32_t variable, uint64_t frame) {
  Extent extent = extents_[kFirstVariable + variable];
  if (frame == 0 || extent.space != Space::kPrivate) return kFirstVariable + variable;
  extent.start += frame;
  return Intern(extent);
}

Tag Extents::OfAllocation(uint64_t address, uint64_t bytes) { return Intern({address, bytes}); }

Tag Extents::OfRow(Tag array, uint64_t start, uint64_t bytes) {
  const Extent whole = extents_[array];
  // A binding's shape is for the code that takes it to choose.
  if (whole.variable == native::kNoIndex || whole.whole != kUntagged ||
      variables_[whole.variable].home == PtxVariable::Home::kBinding ||
      !whole.Holds(start, bytes) || (start - whole.start) % bytes != 0) {
    return array;
  }
  return Intern({start, bytes, whole.space, whole.variable, array});
}

Tag Extents::Nearest(uint64_t address) const {
  uint64_t least = kNearEnough;
  Tag nearest = kUntagged;
  for (uint32_t index = 0; index < variables_.size(); ++index) {
    const Extent& extent = extents_[kFirstVariable + index];
    const uint64_t distance = extent.Holds(address, 1) ? 0
                              : address < extent.start ? extent.start - address + 1
                                                       : address - extent.start - extent.bytes + 1;
    if (variables_[index].routine != 0 || distance >= least) continue;
    least = distance;
    nearest = kFirstVariable + index;
  }
  return nearest;
}

void Extents::NoteStride(Tag tag, uint32_t bytes) {
  const Extent& extent = extents_[tag];
  if (extent.variable == native::kNoIndex) return;
  uint32_t& least = strides_[extent.variable];
  if ((least != 0 && bytes >= least) || extent.bytes % bytes != 0) return;
  least = bytes;
  ++shapes_;
}

void Extents::NoteRow(Tag tag, uint32_t bytes, uint32_t row_bytes) {
  const Extent& extent = extents_[tag];
  if (extent.variable == native::kNoIndex || row_bytes_[extent.variable] == row_bytes) return;
  if (extent.bytes % row_bytes != 0) return;
  if (variables_[extent.variable].home == PtxVariable::Home::kBinding) return;
  if (ElementBytes(tag) != bytes) return;
  row_bytes_[extent.variable] = row_bytes;
  ++shapes_;
}

uint64_t Extents::ElementBytes(Tag tag) const {
  const uint32_t variable = extents_[tag].variable;
  if (variable == native::kNoIndex) return 0;
  const uint64_t declared = variables_[variable].element_bytes;
  return declared != 0 ? declared : strides_[variable];
}

Element Extents::Describe(Tag tag, uint64_t address, uint64_t bytes, uint64_t scalar_bytes) const {
  if (!IsExtent(tag)) return {.space = SpaceNear(address)};
  const Extent& extent = extents_[tag];
  Element element = {.space = extent.space};
  const bool is_allocated = extent.variable == native::kNoIndex;
  element.variable =
      is_allocated ? absl::StrCat("malloc(", extent.bytes, ")") : variables_[extent.variable].name;
  uint64_t size = ElementBytes(tag);
  if (size == 0) size = scalar_bytes != 0 ? scalar_bytes : std::max<uint64_t>(bytes, 1);
  const bool is_inside = extent.Holds(address, bytes);
  const bool is_scalar = !is_allocated && variables_[extent.variable].bytes == size;
  if (is_inside && is_scalar) return element;
  const uint64_t offset = address - extent.start;
  element.index = IndexAt(!is_inside && offset < extent.bytes ? extent.bytes : offset, size);
  element.length = extent.bytes / size;
  if (extent.whole != kUntagged) {
    const uint64_t row = (extent.start - extents_[extent.whole].start) / extent.bytes;
    element.spelled = absl::StrCat(element.variable, "[", row, "][", *element.index, "]");
  } else if (const uint32_t row = is_allocated ? 0 : row_bytes_[extent.variable];
             is_inside && row != 0) {
    element.spelled =
        absl::StrCat(element.variable, "[", offset / row, "][", offset % row / size, "]");
  }
  return element;
}

}  // namespace davit::null::check
