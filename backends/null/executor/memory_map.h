// Where each access of a kernel goes, once a launch has bound its objects.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_MEMORY_MAP_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_MEMORY_MAP_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/null/executor/step.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/ir.h"

namespace davit::null {

// What one launch gives a kernel. Each range is aligned to the widest scalar accessed in it.
struct Memory {
  std::span<const std::span<std::byte>> buffers;  // By slot. A slot past the end is empty.
  std::span<std::byte> parameters;
  uint64_t dynamic_shared_bytes = 0;
  // MemoryMap::LocalBytes() for the workgroup and private objects, and then kLocalSlackBytes.
  std::byte* local = nullptr;
};

class MemoryMap {
 public:
  MemoryMap(const ir::Module& module, const ir::Effects& effects, uint32_t lanes);

  // Returns the number of the place for the scalar that starts `skip` bytes into an access.
  uint32_t AddPlace(const ir::Access& access, uint32_t scalar_bytes, uint64_t skip);

  size_t place_count() const { return sites_.size(); }
  size_t object_count() const { return homes_.size(); }
  // Saturates.
  uint64_t LocalBytes(uint64_t dynamic_shared_bytes) const;

  // Writes every place, and the size of every object.
  void Bind(const Memory& memory, Place* places, uint64_t* sizes) const;

 private:
  struct Home {
    ir::Object object;
    uint64_t offset = 0;  // In Memory::local.
    // A private object whose scalars are all one width keeps each for all lanes side by side, so
    // that lanes which use the same index access one block. Otherwise each lane's copy is whole.
    uint32_t scalar_bytes = 0;
    bool interleaved = true;
  };

  struct Site {
    uint32_t object = 0;
    bool scoped = false;
    uint64_t stride = 0;
    uint64_t offset = 0;
    uint64_t extent = 0;
  };

  static std::span<std::byte> RangeOf(const Home& home, const Memory& memory);
  Place PlaceOf(const Site& site, const Memory& memory) const;

  uint32_t lanes_;
  uint64_t static_bytes_ = 0;
  std::vector<Home> homes_;
  std::vector<Site> sites_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_MEMORY_MAP_H_
