// Loads, stores and atomics. Every one is checked, whatever the IR says of it.
//
// A kernel may race with itself on other threads. Scalars therefore move as relaxed atomics, which
// cost nothing extra, and an index is only ever checked and used from this thread's own registers.

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/atomic_update.h"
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

  // For each lane of `active` in rising order, calls `inside(lane, address)` if it passes the check
  // and else `outside(lane)`.
  template <typename Inside, typename Outside>
  [[gnu::always_inline]] void ForEach(Mask active, Inside inside, Outside outside) const {
    const auto visit = [&](size_t lane, size_t copy) __attribute__((always_inline)) {
      const uint64_t index = indices_[lane];
      if (index < place_.limit) [[likely]] {
        inside(lane, At(index, copy));
      } else {
        outside(lane);
      }
    };
    if (active == kAllLanes && place_.lane_stride == 0) {
      // The commonest case, with the least work in its loop.
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kSubgroupSize; ++lane) visit(lane, 0);
      return;
    }
    for (; active != 0; active &= active - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(active));
      visit(lane, first_lane_ + lane);
    }
  }

  // The first lane's address, if all lanes are active, pass the check and access neighbours.
  [[gnu::always_inline]] T* Block(Mask active) const {
    if (active != kAllLanes || !place_.in_blocks) return nullptr;
    const bool whole = uniform_index_ ? place_.lane_stride == sizeof(T) && *indices_ < place_.limit
                                      : IsDense() && AreRuns<kSubgroupSize, 1>();
    return whole ? At(indices_[0], first_lane_) : nullptr;
  }

  // Loads every lane, if each row of a workgroup with several axes reads either neighbours or one
  // scalar, as it does of a tile. Otherwise does nothing.
  [[gnu::always_inline]] bool LoadRows(Mask active, T* values) const {
    constexpr size_t kRowLanes = 8;
    if (active != kAllLanes || !place_.in_blocks || place_.lane_stride != 0) return false;
    if (AreRuns<kRowLanes, 0>()) {
      for (size_t row = 0; row < kSubgroupSize; row += kRowLanes) {
        const T value = *At(indices_[row], 0);
        for (size_t lane = 0; lane < kRowLanes; ++lane) values[row + lane] = value;
      }
      return true;
    }
    if (!IsDense() || !AreRuns<kRowLanes, 1>()) return false;
    for (size_t row = 0; row < kSubgroupSize; row += kRowLanes) {
      CopyLanes<T, kRowLanes>(At(indices_[row], 0), values + row);
    }
    return true;
  }

 private:
  [[gnu::always_inline]] T* At(uint64_t index, size_t lane) const {
    return reinterpret_cast<T*>(place_.base + index * place_.stride + lane * place_.lane_stride);
  }

  bool IsDense() const { return place_.stride == sizeof(T) && place_.lane_stride == 0; }

  // Whether the indices of each `kLength` lanes rise by `kStep`, and all pass the check.
  template <size_t kLength, Index kStep>
  [[gnu::always_inline]] bool AreRuns() const {
    for (size_t run = 0; run < kSubgroupSize; run += kLength) {
      const Index first = indices_[run];
      const Index last = indices_[run + kLength - 1];
      if (last - first != kStep * (kLength - 1) || last < first || last >= place_.limit)
        return false;
    }
    Index difference = 0;
    for (size_t run = 0; run < kSubgroupSize; run += kLength) {
#pragma GCC unroll 1  // Or GCC unrolls it before it can be vectorised.
      for (size_t lane = 0; lane < kLength; ++lane) {
        difference |= (indices_[run + lane] - static_cast<Index>(kStep * lane)) ^ indices_[run];
      }
    }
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
  const auto load = [result](size_t subgroup, Mask active,
                             Addresses<T, Index> addresses) __attribute__((always_inline)) {
    T* values = result.Of(subgroup);
    if (const T* block = addresses.Block(active)) return CopyLanes(block, values);
    if (addresses.LoadRows(active, values)) return;
    addresses.ForEach(
        active,
        [=](size_t lane, const T* from) { values[lane] = __atomic_load_n(from, __ATOMIC_RELAXED); },
        [=](size_t lane) { values[lane] = 0; });
  };
  return ForAccesses<T, Index>(step, workgroup, load);
}

template <typename T, typename Index>
const Step* StoreVarying(const Step* step, Workgroup& workgroup) {
  const Lanes<T> value(workgroup, step->operands[1]);
  const auto store = [value](size_t subgroup, Mask active,
                             Addresses<T, Index> addresses) __attribute__((always_inline)) {
    const T* values = value.Of(subgroup);
    if (T* block = addresses.Block(active)) return CopyLanes(values, block);
    addresses.ForEach(
        active, [=](size_t lane, T* to) { __atomic_store_n(to, values[lane], __ATOMIC_RELAXED); },
        [](size_t /*lane*/) {});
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
