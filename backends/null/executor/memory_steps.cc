// Loads, stores and atomics. Every one is checked, whatever the IR says of it.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "backends/null/executor/addresses.h"
#include "backends/null/executor/atomic_update.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

using ir::Op;

// Calls `visit(subgroup, active, addresses)` for each subgroup that has an active lane.
template <typename T, typename Index, typename Visit>
[[gnu::always_inline]] inline const Step* ForAccesses(const Step* step, Workgroup& workgroup,
                                                      Visit visit) {
  const Place place = workgroup.places[step->detail];
  const Lanes<Index> index(workgroup, step->operands[0]);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active != 0) visit(subgroup, active, Addresses<T, Index>(place, index, subgroup));
  }
  return step + 1;
}

// Null if the check fails.
template <typename T, typename Index>
[[gnu::always_inline]] inline T* UniformAddress(const Step* step, const Workgroup& workgroup) {
  const Place& place = workgroup.places[step->detail];
  const uint64_t index = *Lanes<Index>(workgroup, step->operands[0]).Of(0);
  return index < place.limit ? reinterpret_cast<T*>(place.base + index * place.stride) : nullptr;
}

template <typename T, typename Index>
const Step* LoadUniform(const Step* step, Workgroup& workgroup) {
  const T* address = UniformAddress<T, Index>(step, workgroup);
  const T value = address == nullptr ? T{0} : __atomic_load_n(address, __ATOMIC_RELAXED);
  *Lanes<T>(workgroup, step->result).Of(0) = value;
  return step + 1;
}

template <typename T, typename Index>
const Step* StoreUniform(const Step* step, Workgroup& workgroup) {
  if (T* address = UniformAddress<T, Index>(step, workgroup)) {
    __atomic_store_n(address, *Lanes<T>(workgroup, step->operands[1]).Of(0), __ATOMIC_RELAXED);
  }
  return step + 1;
}

template <typename T, typename Index>
const Step* LoadVarying(const Step* step, Workgroup& workgroup) {
  const Lanes<T> result(workgroup, step->result);
  const auto load = [result](size_t subgroup, Mask active, Addresses<T, Index> addresses)
                        __attribute__((always_inline)) {
                          T* values = result.Of(subgroup);
                          if (const T* block = addresses.Block(active)) {
                            std::memcpy(values, block, kSubgroupSize * sizeof(T));
                          } else {
                            addresses.LoadEach(active, values);
                          }
                        };
  return ForAccesses<T, Index>(step, workgroup, load);
}

template <typename T, typename Index>
const Step* StoreVarying(const Step* step, Workgroup& workgroup) {
  const Lanes<T> value(workgroup, step->operands[1]);
  const auto store = [value](size_t subgroup, Mask active, Addresses<T, Index> addresses)
                         __attribute__((always_inline)) {
                           const T* values = value.Of(subgroup);
                           if (T* block = addresses.Block(active)) {
                             std::memcpy(block, values, kSubgroupSize * sizeof(T));
                           } else {
                             addresses.StoreEach(active, values);
                           }
                         };
  return ForAccesses<T, Index>(step, workgroup, store);
}

template <Op kOp, bool kShared, typename T, typename Index>
const Step* Atomic(const Step* step, Workgroup& workgroup) {
  const Lanes<T> result(workgroup, step->result);
  const Lanes<T> value(workgroup, step->operands[1]);
  const Lanes<T> expected(workgroup, step->operands[kOp == Op::kAtomicCompareExchange ? 2 : 1]);
  return ForAccesses<T, Index>(
      step, workgroup, [=](size_t subgroup, Mask active, Addresses<T, Index> addresses) {
        const T* values = value.Of(subgroup);
        const T* expecteds = expected.Of(subgroup);
        T* before = result.Of(subgroup);
        addresses.ForEach(
            active,
            [=](size_t lane, T* address) {
              before[lane] = Update<kOp, kShared>(*address, values[lane], expecteds[lane]);
            },
            [=](size_t lane) { before[lane] = 0; });
      });
}

template <std::memory_order kOrder>
const Step* Fence(const Step* step, Workgroup& /*workgroup*/) {
  std::atomic_thread_fence(kOrder);
  return step + 1;
}

}  // namespace

Handler LoadHandler(AccessForm form) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) -> Handler {
      return form.shape == Shape::kUniform ? LoadUniform<T, Index> : LoadVarying<T, Index>;
    });
  });
}

Handler StoreHandler(AccessForm form) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) -> Handler {
      return form.shape == Shape::kUniform ? StoreUniform<T, Index> : StoreVarying<T, Index>;
    });
  });
}

Handler AtomicHandler(Op op, AccessForm form, bool shared) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) {
      return ForAtomic<Handler, T>(op, [&]<Op kOp>() -> Handler {
        return shared ? Atomic<kOp, true, T, Index> : Atomic<kOp, false, T, Index>;
      });
    });
  });
}

Handler FenceHandler(bool total) {
  return total ? Fence<std::memory_order_seq_cst> : Fence<std::memory_order_acq_rel>;
}

}  // namespace davit::null
