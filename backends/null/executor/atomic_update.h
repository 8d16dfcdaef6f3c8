// What each atomic does to one scalar.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ATOMIC_UPDATE_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ATOMIC_UPDATE_H_

#include <algorithm>
#include <bit>
#include <type_traits>

#include "compiler/ir/op.h"
#include "compiler/ir/scalar.h"

namespace davit::null {

// T is the unsigned integer that has the float's bits.
template <ir::Op kOp, typename T>
T UpdatedFloat(T before, T value) {
  using Float = std::conditional_t<sizeof(T) == 2, ir::Half,
                                   std::conditional_t<sizeof(T) == 4, float, double>>;
  using Computed = ir::scalar::Computed<Float>;
  const Computed left = std::bit_cast<Float>(before);
  const Computed right = std::bit_cast<Float>(value);
  Computed after = left + right;
  if (kOp == ir::Op::kAtomicFMin) after = ir::scalar::Minimum<Computed>(left, right);
  if (kOp == ir::Op::kAtomicFMax) after = ir::scalar::Maximum<Computed>(left, right);
  return std::bit_cast<T>(static_cast<Float>(after));
}

// What an atomic leaves in memory.
template <ir::Op kOp, typename T>
T Updated(T before, T value, T expected) {
  using ir::Op;
  const bool below = ir::scalar::AsSigned(value) < ir::scalar::AsSigned(before);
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
    case Op::kAtomicExchange:
      return value;
    default:
      return UpdatedFloat<kOp>(before, value);
  }
}

// Returns what was there before. `kShared` says that other threads can reach it.
template <ir::Op kOp, bool kShared, typename T>
T Update(T& scalar, T value, T expected) {
  if constexpr (!kShared) {
    const T before = scalar;
    scalar = Updated<kOp>(before, value, expected);
    return before;
  } else if constexpr (kOp == ir::Op::kAtomicAdd) {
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

// Whether there is such an atomic on scalars of that size. Those of 16 bits are only for halves.
constexpr bool HasAtomic(ir::Op op, size_t bytes) {
  return bytes >= 4 || (bytes == 2 && (ir::IsFloatAtomic(op) || op == ir::Op::kAtomicExchange));
}

// Gives `choose.operator()<op>()`, or null if there is no such atomic.
template <typename Result, typename T, ir::Op kOp = ir::Op::kAtomicAdd, typename Choose>
Result ForAtomic(ir::Op op, Choose choose) {
  if constexpr (ir::FormOf(kOp) != ir::Form::kAtomic) {
    return nullptr;
  } else {
    if constexpr (HasAtomic(kOp, sizeof(T))) {
      if (op == kOp) return choose.template operator()<kOp>();
    }
    return ForAtomic<Result, T, static_cast<ir::Op>(static_cast<int>(kOp) + 1)>(op, choose);
  }
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ATOMIC_UPDATE_H_
