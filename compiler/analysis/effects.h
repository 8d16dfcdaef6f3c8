// What a kernel does to its memory objects.

#ifndef DAVIT_COMPILER_ANALYSIS_EFFECTS_H_
#define DAVIT_COMPILER_ANALYSIS_EFFECTS_H_

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.h"

namespace davit::ir {

struct ObjectUse {
  bool read = false;
  bool written = false;
  bool measured = false;  // Its size is asked for.
  bool atomic = false;    // Accessed by an atomic, or with a scope.
  bool in_loop = false;
  uint32_t alignment = 1;  // The widest scalar that is accessed.
  Location first_use;

  bool accessed() const { return read || written; }
};

struct Effects {
  std::vector<ObjectUse> objects;  // As Module::objects.
  // Absent a data race, the outputs follow from the inputs, whatever the schedule, and the
  // kernel does nothing else.
  bool deterministic = true;
  // Through device addresses, which may lead into any buffer.
  bool uses_addresses = false;
  bool writes_addresses = false;
};

Effects FindEffects(const Module& module);

// By object: whether it is a buffer that nothing changes while the kernel runs. One that is read
// with a scope may be changed from outside.
std::vector<bool> FindReadOnlyBuffers(const Module& module, const Effects& effects,
                                      bool buffers_disjoint);

// Where the accessed objects of one space go, if they are packed into one block of memory.
struct Layout {
  std::vector<uint64_t> offsets;  // As Module::objects; each a multiple of 16.
  // Without the object that a launch sizes, which starts here.
  uint64_t static_bytes = 0;
};

Layout LayOut(const Module& module, const Effects& effects, Space space);

// By object: the buffers whose loads may move up past anything, and be reused. Beside the read-only
// ones, they are those that are loaded only before the kernel writes to device memory or orders it.
// Whatever changes one of those, even through another binding, is later or a data race.
std::vector<bool> FindSteadyBuffers(const Module& module, bool buffers_disjoint);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_EFFECTS_H_
