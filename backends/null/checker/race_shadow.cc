#include "backends/null/checker/race_shadow.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "backends/null/checker/race_order.h"

namespace davit::null::check {

void Sheet::AddPlane() {
  const size_t size = (size_t{planes_} + 1) * cells();
  witnesses_.reserve(size);
  witnesses_.resize(size);
  ++planes_;
}

void Sheet::Clear() {
  witnesses_.clear();
  stamps_.clear();
  planes_ = 0;
  shift_ = kWidestShift;
  mixed_ = false;
}

void Sheet::Forget(uint32_t offset, uint32_t bytes) {
  if (const int shift = std::countr_zero(offset | bytes); shift < shift_) Refine(shift);
  for (uint32_t index = 0; index < planes_; ++index) {
    std::fill_n(plane(index) + (offset >> shift_), bytes >> shift_, 0);
  }
}

uint64_t Sheet::bytes() const {
  return sizeof(Sheet) + witnesses_.capacity() * sizeof(Witness) +
         stamps_.capacity() * sizeof(Stamp);
}

void Sheet::Refine(int shift) {
  const int split = shift_ - shift;
  const size_t size = witnesses_.size() << split;
  witnesses_.reserve(size);
  witnesses_.resize(size);
  for (size_t i = size; i-- > 0;) witnesses_[i] = witnesses_[i >> split];
  shift_ = shift;
}

void Sheet::AddStamp(const Stamp& stamp) {
  if (planes_ == 0) AddPlane();
  mixed_ = mixed_ || (!stamps_.empty() && stamps_.back().group != stamp.group);
  if (stamps_.size() >= most_stamps_) DropUnusedStamps();
  stamps_.push_back(stamp);
  latest_ = stamp.time;
}

void Sheet::DropUnusedStamps() {
  absl::FixedArray<uint32_t, 4 * kFewestStamps> places(stamps_.size() + 1, 0);
  for (const Witness witness : witnesses_) places[witness >> kLocalBits] = 1;
  places[0] = 0;
  uint32_t kept = 0;
  for (size_t i = 0; i < stamps_.size(); ++i) {
    if (places[i + 1] == 0) continue;
    stamps_[kept] = stamps_[i];
    places[i + 1] = ++kept;
  }
  stamps_.resize(kept);
  for (Witness& witness : witnesses_) {
    witness = places[witness >> kLocalBits] << kLocalBits | witness % kMostInvocations;
  }
  most_stamps_ = std::max(kFewestStamps, std::bit_ceil(kept + kept / 2));
}

ShadowPage& RaceShadow::Find(uint64_t number) {
  std::unique_ptr<ShadowPage>& page = pages_[number];
  if (!page) page = std::make_unique<ShadowPage>();
  return *page;
}

void RaceShadow::Forget(uint64_t position, uint64_t bytes) {
  while (bytes > 0) {
    const uint32_t offset = position % Sheet::kBytes;
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(bytes, Sheet::kBytes - offset));
    if (const auto found = pages_.find(position / Sheet::kBytes); found != pages_.end()) {
      for (const std::unique_ptr<Sheet>& sheet : found->second->sheets) {
        if (sheet) sheet->Forget(offset, count);
      }
    }
    position += count;
    bytes -= count;
  }
}

uint64_t RaceShadow::bytes() const {
  uint64_t total = pages_.capacity() * (sizeof(uint64_t) + sizeof(void*));
  for (const auto& [number, page] : pages_) {
    if (!page) continue;
    total += sizeof(ShadowPage);
    for (const std::unique_ptr<Sheet>& sheet : page->sheets) total += sheet ? sheet->bytes() : 0;
  }
  return total;
}

}  // namespace davit::null::check
