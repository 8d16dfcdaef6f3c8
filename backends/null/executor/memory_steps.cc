// Loads, stores and atomics. Every one is checked, whatever the IR says of it.
//
// A kernel may race with itself on other threads. Scalars therefore move as relaxed atomics, which
// cost nothing extra, and an index is only ever checked and used from this thread's own registers.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

using ir::Op;

// One subgroup's view of a place.
template <typename T, typename Index>
class Addresses {
 public:
  [[gnu::always_inline]] Addresses(const Place& place, Lanes<Index> index, size_t subgroup)
      : place_(place),
        indices_(index.Of(subgroup)),
        first_lane_(subgroup * kSubgroupSize),
        uniform_index_(index.is_uniform()) {}

  // Calls `visit(lane, address)` for each lane of `active` that passes the check, in rising order.
  template <typename Visit>
  [[gnu::always_inline]] void ForEach(Mask active, Visit visit) const {
    if (active == kAllLanes && place_.lane_stride == 0) {
      // The commonest case, with the least work in its loop.
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
        const uint64_t index = indices_[lane];
        if (index < place_.limit) [[likely]] {
          visit(lane, At(index, 0));
        }
      }
      return;
    }
    for (; active != 0; active &= active - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(active));
      const uint64_t index = indices_[lane];
      if (index < place_.limit) visit(lane, At(index, first_lane_ + lane));
    }
  }

  // The first lane's address, if all lanes are active, pass the check and access neighbours.
  [[gnu::always_inline]] T* Block(Mask active) const {
    if (active != kAllLanes || !place_.in_blocks) return nullptr;
    const bool neighbours =
        uniform_index_ ? place_.lane_stride == sizeof(T)
                       : place_.stride == sizeof(T) && place_.lane_stride == 0 && IndicesCountUp();
    return neighbours && indices_[kSubgroupSize - 1] < place_.limit ? At(indices_[0], first_lane_)
                                                                    : nullptr;
  }

 private:
  [[gnu::always_inline]] T* At(uint64_t index, size_t lane) const {
    return reinterpret_cast<T*>(place_.base + index * place_.stride + lane * place_.lane_stride);
  }

  [[gnu::always_inline]] bool IndicesCountUp() const {
    const Index first = indices_[0];
    const Index last = indices_[kSubgroupSize - 1];
    if (last < first || last - first != kSubgroupSize - 1) return false;
    Index difference = 0;
    for (Index lane = 0; lane < kSubgroupSize; ++lane)
      difference |= (indices_[lane] - lane) ^ first;
    return difference == 0;
  }

  Place place_;
  const Index* indices_;
  size_t first_lane_;
  bool uniform_index_;
};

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
  Splat(value, Lanes<T>(workgroup, step->result).Of(0));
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
                          if (const T* block = addresses.Block(active)) {
                            std::memcpy(result.Of(subgroup), block, sizeof(Subgroup<T>));
                            return;
                          }
                          Subgroup<T> values = {};
                          addresses.ForEach(active, [&](size_t lane, const T* address) {
                            values[lane] = __atomic_load_n(address, __ATOMIC_RELAXED);
                          });
                          std::memcpy(result.Of(subgroup), values, sizeof(values));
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
                             std::memcpy(block, values, sizeof(Subgroup<T>));
                             return;
                           }
                           addresses.ForEach(active, [values](size_t lane, T* address) {
                             __atomic_store_n(address, values[lane], __ATOMIC_RELAXED);
                           });
                         };
  return ForAccesses<T, Index>(step, workgroup, store);
}

// What an atomic leaves in memory.
template <Op kOp, typename T>
T Updated(T before, T value, T expected) {
  const bool below =
      static_cast<std::make_signed_t<T>>(value) < static_cast<std::make_signed_t<T>>(before);
  switch (kOp) {
    case Op::kAtomicAdd:
      return before + value;
    case Op::kAtomicUMin:
      return std::min(before, value);
    case Op::kAtomicUMax:
      return std::max(before, value);
    case Op::kAtomicSMin:
      return below ? value : before;
    case Op::kAtomicSMax:
      return below ? before : value;
    case Op::kAtomicAnd:
      return before & value;
    case Op::kAtomicOr:
      return before | value;
    case Op::kAtomicXor:
      return before ^ value;
    case Op::kAtomicCompareExchange:
      return before == expected ? value : before;
    default:
      return value;
  }
}

// Returns what was there before.
template <Op kOp, bool kShared, typename T>
T Update(T& scalar, T value, T expected) {
  if constexpr (!kShared) {
    const T before = scalar;
    scalar = Updated<kOp>(before, value, expected);
    return before;
  } else if constexpr (kOp == Op::kAtomicAdd) {
    return __atomic_fetch_add(&scalar, value, __ATOMIC_RELAXED);
  } else {
    T before = __atomic_load_n(&scalar, __ATOMIC_RELAXED);
    for (;;) {
      // Not writing an equal value spares the cache line, which others may be spinning on.
      const T after = Updated<kOp>(before, value, expected);
      if (after == before || __atomic_compare_exchange_n(&scalar, &before, after, /*weak=*/true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        return before;
      }
    }
  }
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
        Subgroup<T> before = {};
        addresses.ForEach(active, [&](size_t lane, T* address) {
          before[lane] = Update<kOp, kShared>(*address, values[lane], expecteds[lane]);
        });
        std::memcpy(result.Of(subgroup), before, sizeof(before));
      });
}

// Tries each atomic operation from `kOp` on.
template <Op kOp, typename T, typename Index>
Handler FindAtomic(Op op, bool shared) {
  if constexpr (ir::FormOf(kOp) != ir::Form::kAtomic) {
    return nullptr;
  } else {
    if (op == kOp) return shared ? Atomic<kOp, true, T, Index> : Atomic<kOp, false, T, Index>;
    return FindAtomic<static_cast<Op>(static_cast<int>(kOp) + 1), T, Index>(op, shared);
  }
}

template <std::memory_order kOrder>
const Step* Fence(const Step* step, Workgroup& /*workgroup*/) {
  std::atomic_thread_fence(kOrder);
  return step + 1;
}

}  // namespace

Handler LoadHandler(InstructionSet set, AccessForm form) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) {
      return form.shape == Shape::kUniform ? CompiledFor<LoadUniform<T, Index>>(set)
                                           : CompiledFor<LoadVarying<T, Index>>(set);
    });
  });
}

Handler StoreHandler(InstructionSet set, AccessForm form) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) -> Handler {
      if (form.shape == Shape::kUniform) return StoreUniform<T, Index>;
      return CompiledFor<StoreVarying<T, Index>>(set);
    });
  });
}

Handler AtomicHandler(Op op, AccessForm form, bool shared) {
  if (ir::BitsOf(form.scalar) < 32) return nullptr;
  return ForWordOf(form.scalar, [&]<typename T>(T) {
    return ForWordOf(form.index, [&]<typename Index>(Index) {
      return FindAtomic<Op::kAtomicAdd, T, Index>(op, shared);
    });
  });
}

Handler FenceHandler(bool total) {
  return total ? Fence<std::memory_order_seq_cst> : Fence<std::memory_order_acq_rel>;
}

}  // namespace davit::null
