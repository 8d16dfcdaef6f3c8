#include "backends/null/executor/allocation.h"

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace davit::null {
namespace {

// Below this the heap reuses freed memory, which is faster than faulting in new pages.
constexpr uint64_t kSmallestMapping = 16 << 20;

}  // namespace

std::optional<Allocation> Allocation::CreateUncleared(uint64_t size) {
  static const bool clears = [] {
    const char* setting = std::getenv("DAVIT_NULL_CLEAR_SCRATCH");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  return Create(size, clears);
}

std::optional<Allocation> Allocation::Create(uint64_t size, bool clear) {
  if (size < kSmallestMapping) {
    size_t room = size + kAlignment;
    void* start = clear ? std::calloc(1, room) : std::malloc(room);
    if (start == nullptr) return std::nullopt;
    Block block(start, {.mapped_bytes = 0});
    std::align(kAlignment, size, start, room);
    return Allocation(std::move(block), {static_cast<std::byte*>(start), size});
  }
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return std::nullopt;
  // Only a hint, for fewer page faults.
  madvise(start, size, MADV_HUGEPAGE);
  return Allocation(Block(start, {.mapped_bytes = size}), {static_cast<std::byte*>(start), size});
}

Allocation::Allocation(Block block, std::span<std::byte> bytes)
    : block_(std::move(block)), bytes_(bytes) {}

void Allocation::Release::operator()(void* block) const {
  if (mapped_bytes == 0) {
    std::free(block);
  } else {
    munmap(block, mapped_bytes);
  }
}

}  // namespace davit::null
