#include "base/build_id.h"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/checked.h"

namespace davit {
namespace {

using Segment = ElfW(Phdr);

struct LoadedObject {
  absl::string_view BytesOf(const Segment& segment) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    return {reinterpret_cast<const char*>(base + segment.p_vaddr), segment.p_filesz};
  }

  uintptr_t base = 0;
  absl::Span<const Segment> segments;
};

LoadedObject ObjectHolding(const void* address) {
  struct Search {
    uintptr_t address;
    LoadedObject found;
  } search = {.address = reinterpret_cast<uintptr_t>(address)};
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* context) {
    Search& state = *static_cast<Search*>(context);
    const LoadedObject object = {info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
    const auto holds = [&](const Segment& segment) {
      return segment.p_type == PT_LOAD &&
             state.address - object.base - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(object.segments, holds)) return 0;
    state.found = object;
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

// Empty if there is none.
absl::string_view BuildIdAmong(absl::string_view notes, uint64_t alignment) {
  ElfW(Nhdr) note = {};
  while (notes.size() >= sizeof(note)) {
    std::memcpy(&note, notes.data(), sizeof(note));
    const uint64_t start = RoundUp(sizeof(note) + note.n_namesz, alignment);
    if (start + note.n_descsz > notes.size()) break;
    const absl::string_view owner = notes.substr(sizeof(note), note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && owner == absl::string_view("GNU\0", 4)) {
      return notes.substr(start, note.n_descsz);
    }
    notes.remove_prefix(std::min(notes.size(), RoundUp(start + note.n_descsz, alignment)));
  }
  return {};
}

}  // namespace

Fingerprint BuildIdAt(const void* address) {
  const LoadedObject object = ObjectHolding(address);
  for (const Segment& segment : object.segments) {
    if (segment.p_type != PT_NOTE) continue;
    const absl::string_view id =
        BuildIdAmong(object.BytesOf(segment), segment.p_align == 8 ? 8 : 4);
    if (!id.empty()) return FingerprintOf(id.data(), id.size());
  }
  Fingerprinter contents;
  for (const Segment& segment : object.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    // Stripping rewrites the file's header.
    const absl::string_view bytes = object.BytesOf(segment);
    contents.Add(absl::ClippedSubstr(bytes, segment.p_offset == 0 ? sizeof(ElfW(Ehdr)) : 0));
  }
  return contents.Finish();
}

const Fingerprint& OwnBuildId() {
  static const Fingerprint kId = BuildIdAt(reinterpret_cast<const void*>(&ObjectHolding));
  return kId;
}

}  // namespace davit
