#include "native/executor/addressing.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "native/executor/heap.h"
#include "native/executor/observer.h"

namespace davit::native {
namespace {

// How far from an allocation an address may be for a message to name it.
constexpr uint64_t kNearby = uint64_t{1} << 20;

bool Covers(const KnownRegion& region, uint64_t address, uint64_t bytes) {
  const uint64_t offset = address - region.address;
  return offset < region.bytes && bytes <= region.bytes - offset;
}

bool IsAligned(const Access& access, uint64_t address) {
  return (address & (access.alignment - 1)) == 0;
}

uint64_t ToGeneric(const GridState& grid, Space space, uint64_t address) {
  const auto narrow = static_cast<uint32_t>(address);
  if (space == Space::kShared) return kSharedWindow + narrow;
  if (space == Space::kLocal || space == Space::kParam) return kLocalWindow + narrow;
  return space == Space::kConst ? grid.launch.data.address + narrow : address;
}

bool IsInData(const GridState& grid, uint64_t address) {
  return address - grid.launch.data.address < grid.code.program->data_bytes();
}

// The offset in the heap, for an address there.
std::optional<uint64_t> HeapOffset(const GridState& grid, uint64_t address) {
  const std::optional<uint64_t> start = grid.code.program->heap_offset();
  const uint64_t offset = address - grid.launch.data.address;
  if (!start || !IsInData(grid, address) || offset < *start) return std::nullopt;
  return offset - *start;
}

KnownRegion SharedRegion(const Block& block) {
  const GridState& grid = block.grid;
  return {kSharedWindow + grid.shared_start, grid.shared_end - grid.shared_start,
          block.shared + grid.shared_start, true};
}

KnownRegion StackRegion(Warp& warp, uint32_t lane) {
  std::vector<std::byte>& memory = warp.stacks[lane].memory;
  return {kLocalWindow, memory.size(), memory.data(), true};
}

KnownRegion ArgumentRegion(GridState& grid) {
  return {kLocalWindow + kArgumentsAddress, grid.arguments.size(), grid.arguments.data(), false};
}

KnownRegion VariableRegion(const GridState& grid, const LinkedProgram::Static& found) {
  const Allocation& data = grid.launch.data;
  return {data.address + found.offset, found.variable->bytes, data.bytes.data() + found.offset,
          found.variable->space != Space::kConst};
}

KnownRegion AskHost(const GridState& grid, uint64_t address, uint64_t bytes) {
  if (grid.launch.memory == nullptr) return {};
  const std::optional<Allocation> found = grid.launch.memory->Find(address, bytes);
  if (!found) return {};
  return {found->address, found->bytes.size(), found->bytes.data(), true};
}

// Memory that stays for the whole launch. It need not cover the access.
KnownRegion LastingRegion(Block& block, uint64_t address, uint64_t bytes) {
  GridState& grid = block.grid;
  if (IsInSpace(grid, Space::kParam, address)) return ArgumentRegion(grid);
  if (IsInData(grid, address)) {
    const auto* found = grid.code.program->VariableBefore(address - grid.launch.data.address);
    return found == nullptr ? KnownRegion{} : VariableRegion(grid, *found);
  }
  if (grid.launch.cooperative && address - kWorkspaceAddress < kWindowBytes) {
    return {kWorkspaceAddress, sizeof(grid.workspace),
            reinterpret_cast<std::byte*>(grid.workspace.data()), true};
  }
  RegionCache& cache = block.regions;
  for (const KnownRegion& region : cache.recent) {
    if (Covers(region, address, bytes)) return region;
  }
  const KnownRegion region = AskHost(grid, address, bytes);
  if (region.bytes != 0) cache.recent[cache.oldest++ % cache.recent.size()] = region;
  return region;
}

KnownRegion& RememberedRegion(Warp& warp) {
  auto& by_step = warp.block.regions.by_step;
  return by_step[warp.path.step % by_step.size()];
}

KnownRegion FindRegion(Warp& warp, uint32_t lane, const Access& access, uint64_t address) {
  const GridState& grid = warp.block.grid;
  if (access.space != Space::kGlobal) {
    if (address - kSharedWindow < kWindowBytes) return SharedRegion(warp.block);
    if (address - kLocalWindow < kArgumentsAddress) return StackRegion(warp, lane);
  }
  if (const std::optional<uint64_t> offset = HeapOffset(grid, address)) {
    std::byte* const place = grid.launch.data.bytes.data() + (address - grid.launch.data.address);
    if (!Heap(place - *offset).Holds(*offset, access.bytes)) return {};
    return {address, access.bytes, place, true};
  }
  return RememberedRegion(warp) = LastingRegion(warp.block, address, access.bytes);
}

std::string Outside(const KnownRegion& region, uint64_t address, absl::string_view name) {
  const uint64_t end = region.address + region.bytes;
  if (address < region.address) {
    return absl::StrCat("is ", region.address - address, " bytes before ", name);
  }
  if (address < end) return absl::StrCat("runs past the end of ", name);
  if (address == end) return absl::StrCat("is just past the end of ", name);
  return absl::StrCat("is ", address - end, " bytes past the end of ", name);
}

std::string OutsideAllocations(const Block& block, uint64_t address) {
  KnownRegion nearest;
  uint64_t least = kNearby;
  const auto consider = [&](const KnownRegion& region) {
    const uint64_t end = region.address + region.bytes;
    const uint64_t distance =
        address < region.address ? region.address - address : address - std::min(address, end);
    if (region.bytes == 0 || distance > least) return;
    if (distance == least && region.bytes <= nearest.bytes) return;
    nearest = region;
    least = distance;
  };
  for (const KnownRegion& region : block.regions.recent) consider(region);
  // The steps grow with the distance, so only a small allocation that is far off is missed.
  for (uint64_t back = 0; back <= std::min(address, kNearby); back += 1 + back / 64) {
    consider(AskHost(block.grid, address - back, 1));
  }
  if (nearest.bytes == 0) {
    return address < kDataAlignment ? "is through a null pointer" : "is outside every allocation";
  }
  return Outside(nearest, address,
                 absl::StrCat("the allocation of ", nearest.bytes, " bytes at 0x",
                              absl::Hex(nearest.address)));
}

std::string WhyUnreachable(Warp& warp, uint32_t lane, const Access& access, uint64_t address) {
  GridState& grid = warp.block.grid;
  const auto outside = [&](const KnownRegion& region, absl::string_view whose,
                           absl::string_view what) {
    return Outside(region, address, absl::StrCat(whose, region.bytes, " bytes of ", what));
  };
  // Nearest to a window, since an index may have taken the address out of it.
  const auto is_near = [&](uint64_t window) {
    return address - (window - kWindowBytes) < 3 * kWindowBytes;
  };
  if (IsInSpace(grid, Space::kParam, address) && address - kLocalWindow < 2 * kArgumentsAddress) {
    return outside(ArgumentRegion(grid), "the kernel's ", "parameters");
  }
  if (is_near(kSharedWindow) || is_near(kLocalWindow)) {
    if (access.space == Space::kGlobal) return "is not in global memory";
    // A 32-bit address that has gone below zero.
    if (access.space != Space::kGeneric && address % kWindowBytes > INT32_MAX) {
      address -= kWindowBytes;
    }
    return is_near(kSharedWindow)
               ? outside(SharedRegion(warp.block), "the block's ", "shared memory")
               : outside(StackRegion(warp, lane), "the thread's ", "local memory");
  }
  if (HeapOffset(grid, address)) return "is outside what malloc has given, or has been freed";
  const uint64_t offset = address - grid.launch.data.address;
  const auto* found = grid.code.program->VariableBefore(offset);
  if (found != nullptr && offset < grid.code.program->data_bytes() + kDataAlignment) {
    return outside(VariableRegion(grid, *found), "the ",
                   absl::StrCat("`", found->variable->name, "`"));
  }
  if (access.space == Space::kConst || IsInData(grid, address)) return "is outside every variable";
  return OutsideAllocations(warp.block, address);
}

void RefuseAccess(Warp& warp, uint32_t lane, const Access& access, uint64_t address,
                  Fault::Kind kind, absl::string_view why) {
  constexpr std::array<absl::string_view, 3> kKinds = {"a load", "a store", "an atomic operation"};
  std::string place = absl::StrCat("0x", absl::Hex(address));
  if (address - kSharedWindow < kWindowBytes) {
    place = absl::StrCat("shared address 0x", absl::Hex(address - kSharedWindow));
  } else if (address - kLocalWindow < kArgumentsAddress) {
    place = absl::StrCat("local address 0x", absl::Hex(address - kLocalWindow));
  }
  warp.Fail(lane, kind,
            absl::StrCat(kKinds[static_cast<size_t>(access.kind)], " of ", access.bytes,
                         access.bytes == 1 ? " byte at " : " bytes at ", place, " ", why));
}

bool LocateObserved(const Step& step, Warp& warp, LaneMask lanes, HostPlaces& places) {
  Row addresses = warp.Read(step.source());
  for (uint64_t& address : addresses) address += step.immediate;
  return warp.observer->Reach(warp, step.access, lanes, addresses, places);
}

}  // namespace

bool IsInSpace(const GridState& grid, Space space, uint64_t generic) {
  const bool is_shared = generic - kSharedWindow < kWindowBytes;
  const bool is_local = generic - kLocalWindow < kArgumentsAddress;
  if (space == Space::kShared) return is_shared;
  if (space == Space::kLocal) return is_local;
  if (space == Space::kParam) return !is_local && generic - kLocalWindow < kWindowBytes;
  const bool is_constant = generic - grid.launch.data.address < grid.code.program->constant_bytes();
  return space == Space::kConst ? is_constant : !is_shared && !is_local && !is_constant;
}

Resolved Resolve(Warp& warp, uint32_t lane, const Access& access, uint64_t address) {
  address = ToGeneric(warp.block.grid, access.space, address);
  const KnownRegion region = FindRegion(warp, lane, access, address);
  if (!Covers(region, address, access.bytes)) return {address};
  const bool is_local_atomic =
      access.kind == Access::Kind::kAtomic && region.address == kLocalWindow;
  return {address, region.host + (address - region.address),
          IsAligned(access, address) && !is_local_atomic &&
              (access.kind == Access::Kind::kLoad || region.is_writable)};
}

bool ResolveTogether(Warp& warp, const Access& access, LaneMask lanes, const Row& addresses,
                     Spread& spread) {
  const GridState& grid = warp.block.grid;
  const uint64_t first = ToGeneric(grid, access.space, addresses[FirstLane(lanes)]);
  if (first - kLocalWindow < kWindowBytes || HeapOffset(grid, first)) return false;
  const uint64_t window = ToGeneric(grid, access.space, 0);
  const uint64_t width = ToGeneric(grid, access.space, UINT64_MAX) - window;
  uint64_t lowest = first;
  uint64_t highest = first;
  uint64_t bits = 0;
  ForLanes(lanes, [&](uint32_t lane) {
    const uint64_t address = (addresses[lane] & width) + window;
    spread.generic[lane] = address;
    lowest = std::min(lowest, address);
    highest = std::max(highest, address);
    bits |= address;
  });
  const KnownRegion region = FindRegion(warp, FirstLane(lanes), access, first);
  if (!Covers(region, lowest, access.bytes) || !Covers(region, highest, access.bytes) ||
      !IsAligned(access, bits) || (access.kind != Access::Kind::kLoad && !region.is_writable) ||
      lowest - kSharedWindow < kReservedSharedBytes) {
    return false;
  }
  spread.lowest = lowest;
  spread.highest = highest;
  spread.host = region.host + (lowest - region.address);
  return true;
}

void Refuse(Warp& warp, uint32_t lane, const Access& access, const Resolved& resolved) {
  const uint64_t address = resolved.generic;
  const auto refuse = [&](absl::string_view why) {
    RefuseAccess(warp, lane, access, address, Fault::Kind::kIllegalAddress, why);
  };
  if (!IsAligned(access, address)) {
    return RefuseAccess(
        warp, lane, access, address, Fault::Kind::kMisaligned,
        absl::StrCat("is misaligned; it needs a multiple of ", uint32_t{access.alignment}));
  }
  if (resolved.host == nullptr) return refuse(WhyUnreachable(warp, lane, access, address));
  if (IsInSpace(warp.block.grid, Space::kLocal, address)) {
    return refuse("is in local memory, which has no atomic operations");
  }
  refuse(IsInData(warp.block.grid, address)
             ? "is in constant memory, which a kernel may only read"
             : "is in the kernel's parameters, which it may only read");
}

std::byte* LocateOne(Warp& warp, uint32_t lane, const Access& access, uint64_t address) {
  if (warp.observer != nullptr) [[unlikely]] {
    Row addresses;
    addresses[lane] = address;
    HostPlaces places;
    const bool is_found = warp.observer->Reach(warp, access, LaneBit(lane), addresses, places);
    return is_found ? places[lane] : nullptr;
  }
  const Resolved resolved = Resolve(warp, lane, access, address);
  if (resolved.is_allowed) return resolved.host;
  Refuse(warp, lane, access, resolved);
  return nullptr;
}

bool Locate(const Step& step, Warp& warp, LaneMask lanes, HostPlaces& places) {
  if (warp.observer != nullptr) [[unlikely]] {
    return LocateObserved(step, warp, lanes, places);
  }
  const Access access = step.access;
  const uint64_t* const bases = warp.Read(step.source()).data();
  const uint64_t offset = step.immediate;
  const uint64_t window = ToGeneric(warp.block.grid, access.space, 0);
  const bool is_wide = access.space == Space::kGlobal || access.space == Space::kGeneric;
  const uint64_t width = is_wide ? UINT64_MAX : UINT32_MAX;
  const uint64_t misalignment = access.alignment - 1;
  const bool is_private = window == kLocalWindow && access.kind != Access::Kind::kAtomic;
  const KnownRegion& remembered = RememberedRegion(warp);
  KnownRegion region = access.space == Space::kShared ? SharedRegion(warp.block) : remembered;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t address = ((bases[lane] + offset) & width) + window;
    if (is_private) region = StackRegion(warp, lane);
    if (Covers(region, address, access.bytes) && (address & misalignment) == 0 &&
        (region.is_writable || access.kind == Access::Kind::kLoad)) [[likely]] {
      places[lane] = region.host + (address - region.address);
      continue;
    }
    places[lane] = LocateOne(warp, lane, access, bases[lane] + offset);
    if (places[lane] == nullptr) return false;
    const bool is_shared = access.space != Space::kGlobal && address - kSharedWindow < kWindowBytes;
    region = is_shared ? SharedRegion(warp.block) : remembered;
  }
  return true;
}

}  // namespace davit::native
