#include "backends/null/executor/address_steps.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/address_book.h"
#include "backends/null/executor/atomic_update.h"
#include "backends/null/executor/instruction_set.h"

namespace davit::null {
namespace {

template <typename T>
T* ScalarAt(const Step* step, Workgroup& workgroup, uint64_t address) {
  return reinterpret_cast<T*>(workgroup.reach->Resolve(step->detail, address, sizeof(T)));
}

template <typename T>
const Step* LoadOnceByAddress(const Step* step, Workgroup& workgroup) {
  const T* scalar =
      ScalarAt<T>(step, workgroup, *Lanes<uint64_t>(workgroup, step->operands[0]).Of(0));
  if (scalar == nullptr) return nullptr;
  *Lanes<T>(workgroup, step->result).Of(0) = __atomic_load_n(scalar, __ATOMIC_RELAXED);
  return step + 1;
}

template <ir::Op kOp, typename T>
const Step* AccessByAddress(const Step* step, Workgroup& workgroup) {
  const Lanes<uint64_t> address(workgroup, step->operands[0]);
  const Lanes<T> value(workgroup, step->operands[1]);
  const Lanes<T> expected(workgroup, step->operands[kOp == ir::Op::kAtomicCompareExchange ? 2 : 1]);
  const Lanes<T> result(workgroup, step->result);
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    for (Mask active = workgroup.active[subgroup]; active != 0; active &= active - 1) {
      const int lane = std::countr_zero(active);
      T* scalar = ScalarAt<T>(step, workgroup, address.Of(subgroup)[lane]);
      if (scalar == nullptr) return nullptr;
      if constexpr (kOp == ir::Op::kLoad) {
        result.Of(subgroup)[lane] = __atomic_load_n(scalar, __ATOMIC_RELAXED);
      } else if constexpr (kOp == ir::Op::kStore) {
        __atomic_store_n(scalar, value.Of(subgroup)[lane], __ATOMIC_RELAXED);
      } else {
        result.Of(subgroup)[lane] = Update<kOp, /*kShared=*/true>(*scalar, value.Of(subgroup)[lane],
                                                                  expected.Of(subgroup)[lane]);
      }
    }
  }
  return step + 1;
}

}  // namespace

AddressSite SiteOf(const ir::Module& module, const ir::Instruction& access, uint32_t part) {
  const ir::Type type = module.AccessType(access);
  const uint32_t promised = part == 0 ? std::bit_floor(uint32_t{access.access.alignment}) : 0;
  return {.op = access.op,
          .offset = access.access.offset + uint64_t{part} * ir::BytesOf(type),
          .alignment = std::max(promised, ir::BytesOf(type)),
          .origin = module.Describe(access.location)};
}

Handler AddressHandler(ir::Op op, AccessForm form) {
  return ForWidthOf(form.scalar, [&]<typename T>(T) -> Handler {
    if (op == ir::Op::kStore) return AccessByAddress<ir::Op::kStore, T>;
    if (op == ir::Op::kLoad) {
      return form.shape == Shape::kUniform ? LoadOnceByAddress<T>
                                           : AccessByAddress<ir::Op::kLoad, T>;
    }
    return ForAtomic<Handler, T>(op,
                                 []<ir::Op kOp>() -> Handler { return AccessByAddress<kOp, T>; });
  });
}

const Step* EndIfFailed(const Step* step, Workgroup& workgroup) {
  return workgroup.reach->failed() ? nullptr : step + 1;
}

}  // namespace davit::null
