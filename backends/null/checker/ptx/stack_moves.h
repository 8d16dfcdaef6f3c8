// Loads and stores at one local address in every lane, with nothing checked.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_STACK_MOVES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_STACK_MOVES_H_

#include <cstdint>
#include <cstring>

#include "backends/null/checker/ptx/step_facts.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"
#include "native/executor/role.h"

namespace davit::null::check {

// It is at least native::kArgumentsAddress if a generic address leads anywhere but to the stack.
inline uint64_t LocalAddressOf(const native::Step& step, const native::Warp& warp, uint32_t lane) {
  const uint64_t address = warp.Read(step.source())[lane] + step.immediate;
  return step.access.space == native::Space::kGeneric ? address - native::kLocalWindow
                                                      : address % native::kWindowBytes;
}

template <typename T>
void LoadFromStacks(native::Warp& warp, native::Slot slot, LaneMask lanes, uint64_t offset) {
  native::SetLanes(warp.Write(slot), lanes, [&warp, offset](uint32_t lane) {
    T value;
    std::memcpy(&value, warp.stacks[lane].memory.data() + offset, sizeof(T));
    return static_cast<uint64_t>(value);
  });
}

template <typename T>
void StoreInStacks(native::Warp& warp, native::Slot slot, LaneMask lanes, uint64_t offset) {
  const native::Row& values = warp.Read(slot);
  native::ForLanes(lanes, [&warp, &values, offset](uint32_t lane) {
    const auto value = static_cast<T>(values[lane]);
    std::memcpy(warp.stacks[lane].memory.data() + offset, &value, sizeof(T));
  });
}

// These two are for a step with a private_element.
inline void LoadElement(const StepFacts& facts, native::Warp& warp, native::Slot slot,
                        LaneMask lanes, uint64_t offset) {
  const auto load = facts.private_element == 8 ? LoadFromStacks<uint64_t>
                    : facts.is_signed          ? LoadFromStacks<int32_t>
                                               : LoadFromStacks<uint32_t>;
  load(warp, slot, lanes, offset);
}

inline void MoveInStacks(const native::Step& step, const StepFacts& facts, native::Warp& warp,
                         LaneMask lanes, uint64_t offset) {
  const uint64_t element = facts.private_element;
  if (step.role == native::Role::kLoad) {
    for (uint32_t i = 0; i < step.results; ++i) {
      LoadElement(facts, warp, step.result(i), lanes, offset + i * element);
    }
    return;
  }
  const auto store = element == 8 ? StoreInStacks<uint64_t> : StoreInStacks<uint32_t>;
  for (uint32_t i = 0; i + 1 < step.sources; ++i) {
    store(warp, step.source(1 + i), lanes, offset + i * element);
  }
}

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_STACK_MOVES_H_
